"""glibc returns large temporaries to the system, and faulting them back in costs more than the
arithmetic. It stops once it has seen a block of their size freed."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
KEPT_BYTES = 30_000_000


def keep_freed_memory() -> None:
    """Only for processes that are ours, the command line and helpers: it cannot be undone."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, KEPT_BYTES)
        libc.mallopt(M_TRIM_THRESHOLD, 2 * KEPT_BYTES)
