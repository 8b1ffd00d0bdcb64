"""Keeping the C allocator from returning a gradient's scratch memory after every step."""

import ctypes
import platform
from functools import cache

_TOP_PAD, _MMAP_THRESHOLD = -2, -3  # the options' numbers in malloc.h


@cache
def keep_scratch_memory() -> None:
    """Let glibc hold on to 64 MB a thread, for the rest of the process.

    Otherwise it unmaps a large model's temporary arrays and maps them again at each gradient.
    Sampling Bradley-Terry, this saves 28% of the CPU time at 200,000 entries and 60% at 400,000,
    and nothing up to 100,000. It saves a quarter of an `mle` and its SDs for 600 items.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_TOP_PAD, 64 << 20)
        mallopt(_MMAP_THRESHOLD, 32 << 20)
