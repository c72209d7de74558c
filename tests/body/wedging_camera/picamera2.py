"""A camera for the worker that prints, and blocks, heeding no time-out, while the file $LOOSE_RIBBON exists."""

import os
import threading
from pathlib import Path
from unittest.mock import MagicMock

from PIL import Image

os.write(1, b"noise at import\n")


def capture_request(**_):
    os.write(1, b"noise in a call\n")
    if Path(os.environ["LOOSE_RIBBON"]).exists():
        threading.Event().wait()
    return MagicMock(make_image=lambda stream: Image.new("RGB", (640, 480), "teal"))


Picamera2 = MagicMock()
Picamera2.return_value.sensor_resolution = (640, 480)
Picamera2.return_value.capture_request = capture_request
