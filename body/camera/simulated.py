"""The simulated camera. It returns the posted picture if any, else the camera source, else a drawn desk."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from body.camera.picture import Photo, photo_from_file, to_photo
from body.errors import BadCommand, DriverError
from body.part_settings import CameraSettings
from workers import Worker, WorkerError, WorkerFailed

if TYPE_CHECKING:
    from PIL.Image import Image

log = logging.getLogger(__name__)

PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff"}
VIDEO_STEP_SECONDS = 1.0
REMEDY = "point --camera-source at a folder of pictures or a video"
SCENE_SECONDS = 60.0


class SceneDecoder:
    """Runs in a worker, since a posted picture is an upload and may crash its decoder."""

    def __init__(self) -> None:
        with suppress(ImportError):  # It comes with the `media` extra.
            import pi_heif

            pi_heif.register_heif_opener()

    def decode(self, picture: bytes, settings: CameraSettings) -> Photo:
        return photo_from_file(picture, settings, is_an_upload=True)


class SimulatedCamera:
    def __init__(self, settings: CameraSettings, source: Path | None) -> None:
        self._settings = settings
        self._source = source.expanduser().absolute() if source else None
        self._posted: Photo | None = None
        self._last_name = ""
        self._frames: Iterator[Image] = iter(())
        self._decoder = Worker("scene", "body.camera.simulated:SceneDecoder", idle_seconds=SCENE_SECONDS)

    def show(self, picture: bytes) -> None:
        try:
            self._posted = self._decoder.call("decode", picture, self._settings, deadline=SCENE_SECONDS)
        except WorkerFailed as error:
            raise BadCommand(str(error)) from None
        except WorkerError as error:
            raise BadCommand(f"That picture cannot be read: {error}.") from None

    def check(self) -> None:
        if self._source is None or self._posted:
            return
        if not self._source.exists():
            raise DriverError(f"{self._source} does not exist; {REMEDY}")
        if self._source.is_dir() and not _picture_names(self._source):
            raise DriverError(f"{self._source} holds no pictures; {REMEDY}")

    def capture(self) -> Photo:
        if self._posted:
            return self._posted
        if self._source is None:
            return self._desk
        if self._source.is_dir():
            return self._next_picture(self._source, _picture_names(self._source))
        self.check()
        if self._source.suffix.lower() in PICTURE_SUFFIXES:
            return self._next_picture(self._source.parent, [self._source.name])
        return self._next_frame(self._source)

    def close(self) -> None:
        self._decoder.stop()
        self._frames = iter(())

    @cached_property
    def _desk(self) -> Photo:
        from body.camera.default_scene import draw_desk

        return to_photo(draw_desk(), self._settings, simulated=True)

    def _next_picture(self, folder: Path, names: list[str]) -> Photo:
        # Going by name, not by count, keeps the order while pictures are added and removed.
        for name in sorted(names, key=lambda name: (name <= self._last_name, name)):
            try:
                capture = photo_from_file((folder / name).read_bytes(), self._settings)
            except (BadCommand, OSError):
                log.warning("The simulated camera skips %s, which is not a readable picture.", name)
                continue
            self._last_name = name
            return capture
        raise DriverError(f"{self._source} holds no readable pictures; {REMEDY}")

    def _next_frame(self, video: Path) -> Photo:
        frame = next(self._frames, None)
        if frame is None:
            self._frames = _video_frames(video)
            frame = next(self._frames, None)
        if frame is None:
            raise DriverError(f"{video} has no frames; {REMEDY}")
        return to_photo(frame, self._settings, simulated=True)


def _picture_names(folder: Path) -> list[str]:
    names = (path.name for path in folder.iterdir() if path.suffix.lower() in PICTURE_SUFFIXES)
    return [name for name in names if not name.startswith(".")]


def _video_frames(video: Path) -> Iterator["Image"]:
    try:
        import av
    except ImportError as error:
        raise DriverError("reading a video needs the av package; run `pip install av`") from error
    try:
        with av.open(str(video)) as container:
            due = None
            for frame in container.decode(video=0):
                if due is None or frame.time is None or round(frame.time - due, 3) >= 0:
                    due = (frame.time or 0.0) + VIDEO_STEP_SECONDS
                    yield frame.to_image().rotate(frame.rotation, expand=True)
    except (av.FFmpegError, IndexError) as error:
        raise DriverError(f"{video} cannot be read as a video ({error}); {REMEDY}") from error
