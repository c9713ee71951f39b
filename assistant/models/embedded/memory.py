"""Giving back memory that mistral.rs holds but does not use. It is possible on Linux alone."""

import ctypes
import mmap
import sys
from pathlib import Path


def release_unused() -> None:
    """Once loaded, weights are held twice: in the engine's layout, and as the mapped file, which is not read again."""
    if sys.platform != "linux":
        return
    libc = ctypes.CDLL(None)
    for line in Path("/proc/self/maps").read_text(errors="replace").splitlines():
        span, permissions, *_ = line.split()
        start, end = (int(address, 16) for address in span.split("-"))
        if permissions.startswith("r--") and " /" in line and ".so" not in line and end - start > 50_000_000:
            libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)
    if hasattr(libc, "malloc_trim"):
        libc.malloc_trim(0)
