"""Sound and video files, through FFmpeg: when they were made, their key frames and their speech."""

import contextlib
from datetime import datetime
from pathlib import Path
from typing import Any

import av

from memory.errors import Unreadable
from memory.readers.formats import format_of
from memory.readers.recordings import speech, video
from memory.readers.result import ResultBuilder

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
        if format_of(extension).type == "video" and container.streams.video:
            video.add_key_frames(container, builder)
    if has_sound:
        with _open(path, extension) as container:
            speech.transcribe(container, builder)
    elif not builder.result.frames:
        raise Unreadable("it has no sound or picture that can be decoded")


def _open(path: Path, extension: str) -> Any:
    # The demuxer is named, so that FFmpeg never takes a file for a playlist and opens what that lists.
    return av.open(str(path.absolute()), format=format_of(extension).decoder, metadata_errors="ignore")


def _made_at(fields: dict[str, str]) -> datetime | None:
    for name in DATE_FIELDS:
        with contextlib.suppress(ValueError):
            if (moment := datetime.fromisoformat(fields.get(name, ""))).year >= EARLIEST_YEAR:
                return moment
    return None
