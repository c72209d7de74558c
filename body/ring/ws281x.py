"""WS2812 pixels on SPI, through rpi-ws281x, which crashes the interpreter unless it is used in just this order."""

import atexit
import contextlib
import os
import re
from pathlib import Path

from body.errors import DriverError, missing_library
from body.part_settings import RING_PIN, RingSettings
from body.ring.colors import Frame

STRIP_TYPES = {
    "grb": "WS2811_STRIP_GRB",
    "rgb": "WS2811_STRIP_RGB",
    "grbw": "SK6812_STRIP_GRBW",
    "rgbw": "SK6812_STRIP_RGBW",
}
SPI, GPIO_MEMORY = Path("/dev/spidev0.0"), Path("/dev/gpiomem")
SPI_SETUP = -13
DIAGNOSES = {
    -3: "rpi-ws281x does not know this board; it needs a Raspberry Pi 4 or older, and a new revision a newer library",
    -5: "/dev/gpiomem cannot be opened; put the user in the gpio group",
    SPI_SETUP: "SPI cannot be set up; make sure that nothing else uses SPI0",
    -14: "an SPI transfer failed; make sure that nothing else uses SPI0",
}


class Ws281xRing:
    def __init__(self, settings: RingSettings) -> None:
        try:
            from rpi_ws281x import PixelStrip, ws
        except ImportError as error:
            raise missing_library("rpi-ws281x", error) from error
        self._strip = PixelStrip(settings.pixels, RING_PIN, strip_type=getattr(ws, STRIP_TYPES[settings.color_order]))
        # After a failed begin() the library's exit hook segfaults, so only close() cleans up.
        atexit.unregister(self._strip._cleanup)
        try:
            self._strip.begin()
        except RuntimeError as error:
            ws.delete_ws2811_t(self._strip._leds)  # or every retry would leak one
            _close_spi()
            raise _diagnose(error) from error

    def show(self, frame: Frame) -> None:
        for pixel, (red, green, blue) in enumerate(frame):
            self._strip.setPixelColorRGB(pixel, red, green, blue)
        try:
            self._strip.show()
        except RuntimeError as error:
            raise _diagnose(error) from error

    def close(self) -> None:
        self._strip._cleanup()


def _diagnose(error: RuntimeError) -> DriverError:
    code = re.search(r"code (-\d+)", str(error))
    known = DIAGNOSES.get(int(code[1])) if code else None
    if code and int(code[1]) == SPI_SETUP:
        known = _unusable_file() or known
    return DriverError(known or f"{error}; check that SPI is on and that the user is in the spi and gpio groups")


def _unusable_file() -> str | None:
    """The library gives one code for both of the files that it opens."""
    if not SPI.exists():
        return "SPI is off; add dtparam=spi=on to /boot/firmware/config.txt, and reboot"
    for path, group in ((SPI, "spi"), (GPIO_MEMORY, "gpio")):
        try:
            os.close(os.open(path, os.O_RDWR))
        except OSError as error:
            return f"{path} cannot be opened ({error.strerror}); put the user in the {group} group"
    return None


def _close_spi() -> None:
    """A failed begin() leaves it open. The library's own clean-up would then close descriptor 0 as well."""
    for link in list(Path("/proc/self/fd").iterdir()):
        with contextlib.suppress(OSError):
            if link.readlink() == SPI:
                os.close(int(link.name))
