"""Takes one picture at a time, and lights the ring meanwhile."""

import threading
from collections.abc import Callable
from typing import Protocol

from body.camera.picture import Photo
from body.errors import PartUnavailable
from body.part import Part, PartContext
from body.part_settings import CameraSettings
from body.ring.moods import Mood
from body.ring.part import Layer

IN_USE = Mood(color="#ffffff")
AFTERGLOW_SECONDS = 0.4  # so that even the quickest capture is seen
BUSY_WAIT_SECONDS = 20.0
RECHECK_SECONDS = 300.0


class CameraDriver(Protocol):
    def check(self) -> None:
        """Raises if there is no camera, without taking a picture."""

    def capture(self) -> Photo:
        """Returns or raises within a deadline."""

    def close(self) -> None:
        """May be called from any thread, and cuts short a capture that is under way."""


class Camera(Part[CameraSettings]):
    def __init__(self, context: PartContext[CameraSettings], open_driver: Callable[[], CameraDriver]) -> None:
        super().__init__(context)
        self.loop = self._add_loop(self._check_until_found)
        self._driver = open_driver()
        self._lock = threading.Lock()
        self._found = False

    def capture(self, *, flash: bool = True) -> Photo:
        """Tries afresh even if the last capture failed. Without `flash`, the caller shows that the camera is on."""
        self._health.require_enabled()
        if not self._lock.acquire(timeout=BUSY_WAIT_SECONDS):
            raise PartUnavailable("The camera is still busy with earlier captures; try again in a moment.")
        try:
            if flash:
                self._body.show(Layer.CAMERA, IN_USE)
            capture = self._driver.capture()
        except Exception as error:
            raise self._health.fail(error) from error
        else:
            self._found = True
            self._health.succeed()
            return capture
        finally:
            if flash:
                self._body.show(Layer.CAMERA, IN_USE, AFTERGLOW_SECONDS)
            self._lock.release()

    def close(self) -> None:
        self._driver.close()

    def _check_until_found(self) -> float | None:
        # Once found, the camera is not checked again: only a picture proves recovery, and none is taken unasked.
        with self._lock:
            if self._found:
                return None
            try:
                self._driver.check()
            except Exception as error:  # noqa: BLE001 - whatever a hardware library raises becomes the part's state
                if not self.loop.stopping:
                    self._health.fail(error)
                return RECHECK_SECONDS
            self._found = True
            self._health.succeed()
            return None
