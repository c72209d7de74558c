"""Enough of libcamera for the real picamera2 to load and find no camera."""

import sys
from unittest.mock import MagicMock

library = MagicMock()
for name in ("Transform", "ColorSpace", "Size", "Rectangle"):
    setattr(library, name, type(name, (), {"__init__": lambda *_, **__: None}))
for name in ("Sycc", "Smpte170m", "Rec709", "Raw"):
    setattr(library.ColorSpace, name, MagicMock())
library.CameraManager.singleton.return_value.cameras = []

sys.modules.update({"libcamera": library, "kms": MagicMock(), "pykms": MagicMock(), "prctl": MagicMock()})
