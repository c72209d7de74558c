"""Keeps the daemon's memory near what it uses, and the collector's pauses short."""

import ctypes
import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from workers.heap import return_free_memory
from workers.loop import Loop

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8
# By default glibc gives threads heaps of their own, each of which stays as large as its largest search was. The
# thresholds are just above what the picture model allocates and frees in each layer, so that it is not slowed.
MALLOC_OPTIONS = {M_ARENA_MAX: 1, M_MMAP_THRESHOLD: 3 << 20, M_TRIM_THRESHOLD: 12 << 20}
TRIM_SECONDS = 1.0


@contextmanager
def tuned() -> Iterator[None]:
    """Enter it after the imports and before the first thread."""
    # What the imports made lives as long as the process, and each full collection would stop every thread to walk it.
    gc.freeze()
    gc.enable()
    with suppress(AttributeError, OSError, TypeError):  # other C libraries have no such call
        for option in MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(*option)
    trimming = Loop("trimmer", _trim)
    trimming.start()
    try:
        yield
    finally:
        trimming.stop()


def _trim() -> float:
    return_free_memory()
    return TRIM_SECONDS
