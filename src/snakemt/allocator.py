"""The process's memory: its peak, and tuning for processes that are all this package's own."""

import ctypes
import platform
import resource
import sys


def peak_resident_mb() -> int:
    peak = max(
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return peak * (1 if sys.platform == "darwin" else 1024) // 10**6


def keep_freed_memory() -> None:
    """Stop glibc from returning each large array to the system, to fault it in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 32 << 20)
        libc.mallopt(trim_threshold, 1 << 30)
