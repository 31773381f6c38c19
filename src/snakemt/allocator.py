"""Tuning of the C allocator, for processes that are all this package's own."""

import ctypes
import platform


def keep_freed_memory() -> None:
    """Stop glibc from returning each large array to the system, to fault it in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 32 << 20)
        libc.mallopt(trim_threshold, 1 << 30)
