"""Sound and video files, through FFmpeg: when they were made, their key frames and their speech."""

import contextlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import av

from memory.errors import Unreadable
from memory.readers import formats
from memory.readers.recordings import speech, video
from memory.readers.result import ResultBuilder

# Named, so that FFmpeg never takes a file for a playlist and opens what that lists.
DEMUXERS = {
    **dict.fromkeys(("mp4", "mov", "m4a"), "mov"),
    **dict.fromkeys(("webm", "weba", "mkv"), "matroska"),
    **dict.fromkeys(("ogg", "opus", "ogv"), "ogg"),
}
# Apple's has the local offset. Devices whose clock is unset write 1904 or 1970.
DATE_FIELDS = ("com.apple.quicktime.creationdate", "creation_time")
EARLIEST_YEAR = 1980


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    with _open(path, extension) as container:
        has_sound = bool(container.streams.audio)
        fields = {name.lower(): value for name, value in container.metadata.items()}
        if has_sound and extension in ("ogg", "opus"):
            fields |= {name.lower(): value for name, value in container.streams.audio[0].metadata.items()}
        builder.set_title(fields.get("title"))
        builder.result.taken_at = _made_at(fields)
        if extension in formats.VIDEO and container.streams.video:
            video.add_key_frames(container, builder)
    if has_sound:
        with _open(path, extension) as container:
            speech.transcribe(container, builder)
    elif not builder.result.frames:
        raise Unreadable("it has no sound or picture that can be decoded")


@contextlib.contextmanager
def _open(path: Path, extension: str) -> Iterator[Any]:
    with av.open(
        str(path.absolute()), format=DEMUXERS.get(extension, extension), metadata_errors="ignore"
    ) as container:
        yield container


def _made_at(fields: dict[str, str]) -> datetime | None:
    for name in DATE_FIELDS:
        with contextlib.suppress(ValueError):
            if (moment := datetime.fromisoformat(fields.get(name, ""))).year >= EARLIEST_YEAR:
                return moment
    return None
