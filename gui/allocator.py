"""Makes glibc give large arrays back to the system, so that a long day's work leaves memory flat.

Left alone, it raises its thresholds to the largest array yet freed, and then keeps up to 64 MiB for each thread.
"""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
LARGE_ARRAY = 4 << 20  # from here NumPy asks for large pages, which must not end up in the heap


def give_back_large_arrays() -> None:
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(M_MMAP_THRESHOLD, LARGE_ARRAY)
        set_option(M_TRIM_THRESHOLD, 2 * LARGE_ARRAY)
