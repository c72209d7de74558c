"""The one large model that the worker holds: OCR's, Whisper or a detector, never two."""

import gc
from collections.abc import Callable
from typing import Any

from workers.heap import return_free_memory

_loaded: dict[str, Any] = {}


def model(name: str, load: Callable[[], Any]) -> Any:
    """Loads the model once, or a folder of photos would load it again for each photo."""
    if name not in _loaded:
        _loaded.clear()
        gc.collect()
        return_free_memory()
        _loaded[name] = load()
    return _loaded[name]
