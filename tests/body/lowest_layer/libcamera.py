"""Enough of libcamera for the real picamera2 to load, and find no camera unless a test adds one."""

import sys
from collections import namedtuple
from unittest.mock import MagicMock

library = MagicMock()
library._libcamera, library.PixelFormat = library, str
for name in ("Transform", "ColorSpace"):
    setattr(library, name, type(name, (), {"__init__": lambda *_, **__: None, "__getattr__": lambda *_: 0}))
for name, fields in {"Size": "width height", "Rectangle": "x y width height"}.items():
    setattr(library, name, type(name, (namedtuple(name, fields),), {"to_tuple": lambda self: tuple(self)}))
for name in ("Sycc", "Smpte170m", "Rec709", "Raw"):
    setattr(library.ColorSpace, name, library.ColorSpace)
for name in ("YcbcrEncoding", "Range"):
    setattr(library.ColorSpace, name, MagicMock())
library.CameraManager.singleton.return_value.cameras = []

sys.modules.update({"libcamera": library, "kms": MagicMock(), "pykms": MagicMock(), "prctl": MagicMock()})
