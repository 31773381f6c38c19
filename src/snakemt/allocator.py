"""The process's memory: its peak, and tuning for processes that are all this package's own."""

import atexit
import ctypes
import gc
import platform
import resource
import sys


def peak_resident_mb() -> int:
    peak = max(
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return peak * (1 if sys.platform == "darwin" else 1024) // 10**6


def skip_last_collection() -> None:
    atexit.register(gc.freeze)  # a last search of large libraries for garbage takes 0.2 s


def tune_memory() -> None:
    skip_last_collection()
    if platform.libc_ver()[0] == "glibc":
        # It would return each large array to the system, only to fault it in again.
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 32 << 20)
        libc.mallopt(trim_threshold, 1 << 30)
