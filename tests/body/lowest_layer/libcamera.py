"""Enough of libcamera for the real picamera2 to load, and find no camera unless a test adds one."""

import sys
from collections import namedtuple
from unittest.mock import MagicMock

library = MagicMock()
library._libcamera, library.PixelFormat = library, str
for name in ("Transform", "ColorSpace"):
    plain = {"__init__": lambda *_, **__: None, "__getattr__": lambda *_: 0, "__str__": lambda _: ""}
    setattr(library, name, type(name, (), plain))
library.Size, library.Rectangle = namedtuple("Size", "width height"), namedtuple("Rectangle", "x y width height")
for name in ("Sycc", "Smpte170m", "Rec709", "Raw"):
    setattr(library.ColorSpace, name, library.ColorSpace)
for name in ("YcbcrEncoding", "Range"):
    setattr(library.ColorSpace, name, MagicMock())
library.CameraManager.singleton.return_value.cameras = []

sys.modules.update({"libcamera": library, "kms": MagicMock(), "pykms": MagicMock(), "prctl": MagicMock()})
