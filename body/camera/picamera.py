"""A Pi camera through picamera2, in a worker: a loose ribbon can block the library for good."""

import contextlib
import math
import time
from typing import Any

from body.camera.picture import Photo, to_photo
from body.errors import DriverError, missing_library
from body.part_settings import CameraSettings
from workers import Worker, WorkerError, WorkerTimeout

START_DEADLINE_SECONDS = 20.0
ENCODE_SECONDS = 4.0
FOCUS_SECONDS = 2.5
WHOLE_FIELD = 0.99  # A binned mode may leave out a few rows.
RIBBON = "switch the Pi off, reseat the ribbon cable at both ends, and try `rpicam-hello --list-cameras`"
NO_FRAME = f"no frame came, which usually means a loose cable; {RIBBON}"


class PiCameraDriver:
    def __init__(self, settings: CameraSettings) -> None:
        self._deadline = settings.settle_seconds + FOCUS_SECONDS + settings.timeout_seconds + ENCODE_SECONDS
        self._worker = Worker(
            "camera",
            "body.camera.picamera:Picamera",
            settings,
            idle_seconds=settings.idle_seconds,
            environment={"LIBCAMERA_LOG_LEVELS": "*:WARN"},
        )

    def check(self) -> None:
        self._call("check", START_DEADLINE_SECONDS)

    def capture(self) -> Photo:
        if self._worker.pid is None:
            self.check()  # the slow import gets a deadline of its own
        capture: Photo = self._call("capture", self._deadline)
        return capture

    def close(self) -> None:
        self._worker.close()

    def _call(self, method: str, deadline: float) -> Any:
        try:
            return self._worker.call(method, deadline=deadline)
        except WorkerTimeout as error:
            raise DriverError(NO_FRAME) from error
        except WorkerError:
            self._worker.stop()  # libcamera keeps its list of cameras and half-opened ones, so start afresh
            raise


class Picamera:
    """Runs in the worker. The camera stays open between captures, but its sensor runs only during one."""

    def __init__(self, settings: CameraSettings) -> None:
        try:
            from picamera2 import Picamera2
        except ImportError as error:
            raise missing_library("picamera2", error, apt="python3-picamera2") from error
        except ValueError as error:
            raise DriverError(
                f"picamera2 does not fit this numpy ({error}); run `pip install 'simplejpeg>=1.9'`"
            ) from error
        self._library = Picamera2
        self._settings = settings
        self._camera: Any = None

    def check(self) -> None:
        if not self._library.global_camera_info():
            raise DriverError(f"no camera was found; check that the user is in the video group, or else {RIBBON}")

    def capture(self) -> Photo:
        if self._camera is None:
            self._open()
        camera = self._camera
        camera.start()
        time.sleep(self._settings.settle_seconds)  # for exposure and white balance
        if self._settings.autofocus and "AfMode" in camera.camera_controls:
            try:
                camera.autofocus_cycle(wait=FOCUS_SECONDS)
            except TimeoutError:
                camera.cancel_all_and_flush()  # a blurred picture is better than none
        # Waiting for a frame that was exposed after the call needs its exposure time, which a USB camera does not give.
        is_pi_sensor = "ColorFilterArrangement" in camera.camera_properties
        try:
            request = camera.capture_request(wait=self._settings.timeout_seconds, flush=is_pi_sensor)
        except TimeoutError as error:
            raise DriverError(NO_FRAME) from error
        try:
            image = request.make_image("main")
        finally:
            request.release()
        camera.stop()
        return to_photo(image, self._settings, simulated=False)

    def close(self) -> None:
        if self._camera is not None:
            with contextlib.suppress(RuntimeError):
                self._camera.cancel_all_and_flush()  # or closing waits behind a job that timed out
                self._camera.close()

    def _open(self) -> None:
        try:
            self._camera = self._library()
        except PermissionError as error:
            raise DriverError(f"it may not be opened ({error}); put the user in the video group") from error
        except (IndexError, RuntimeError) as error:
            raise DriverError(
                f"it cannot be opened ({error.__cause__ or error}); close any other program that uses it"
            ) from error
        size = self._size()
        self._camera.configure(self._camera.create_still_configuration(main={"size": size}, sensor=self._mode(size)))

    def _mode(self, size: tuple[int, int]) -> dict[str, Any]:
        """The smallest sensor mode that is large enough and sees the whole field. picamera2 goes by size alone."""
        modes = []
        # Listing them configures each in turn, for which a large sensor may lack the memory. A USB camera has none.
        with contextlib.suppress(KeyError, OSError, RuntimeError):
            modes = [mode for mode in self._camera.sensor_modes if "crop_limits" in mode]
        widest = max((math.prod(mode["crop_limits"][2:]) for mode in modes), default=0)
        usable = [
            mode
            for mode in modes
            if math.prod(mode["crop_limits"][2:]) >= WHOLE_FIELD * widest
            and all(side >= needed for side, needed in zip(mode["size"], size, strict=True))
        ]
        if not usable:
            return {"output_size": self._camera.sensor_resolution}
        best = min(usable, key=lambda mode: (math.prod(mode["size"]), -mode["bit_depth"]))
        return {"output_size": best["size"], "bit_depth": best["bit_depth"]}

    def _size(self) -> tuple[int, int]:
        """The largest even size of the sensor's own shape that fits, so that nothing is cropped or enlarged."""
        width, height = self._camera.sensor_resolution
        box = (self._settings.width, self._settings.height)
        max_width, max_height = reversed(box) if self._settings.rotation in (90, 270) else box
        scale = min(1.0, max_width / width, max_height / height)
        return round(width * scale) // 2 * 2, round(height * scale) // 2 * 2
