"""The one large model that the worker holds: OCR's or Whisper, never both."""

import gc
from collections.abc import Callable
from typing import Any

from workers.heap import return_free_memory

_held: dict[str, Any] = {}


def model(name: str, load: Callable[[], Any]) -> Any:
    """Kept for the next file of its kind, since a folder of photos would otherwise load it for each."""
    if name not in _held:
        _held.clear()
        gc.collect()
        return_free_memory()
        _held[name] = load()
    return _held[name]
