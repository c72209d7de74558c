"""Giving freed memory back to the system."""

import ctypes
from contextlib import suppress


def return_free_memory() -> None:
    """glibc would keep the tens of megabytes that loading a model or reading a picture has just freed."""
    with suppress(AttributeError, OSError, TypeError):  # other C libraries have no such call
        ctypes.CDLL(None).malloc_trim(0)
