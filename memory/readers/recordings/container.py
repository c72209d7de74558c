"""Sound and video files, through FFmpeg: when they were made, their key frames and their speech."""

from pathlib import Path
from typing import Any

import av

from memory.errors import Unreadable
from memory.readers.formats import format_of
from memory.readers.metadata_dates import first_date
from memory.readers.recordings import speech, video
from memory.readers.result import ResultBuilder

# Apple's has the local offset. Devices whose clock is unset write 1904 or 1970.
DATE_FIELDS = ("com.apple.quicktime.creationdate", "creation_time", "date_recorded", "date", "tdor")
EARLIEST_YEAR = 1980


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    with _open(path, extension) as container:
        has_sound = bool(container.streams.audio)
        fields = {name.lower(): value for name, value in container.metadata.items()}
        if has_sound and extension in ("ogg", "opus"):
            fields |= {name.lower(): value for name, value in container.streams.audio[0].metadata.items()}
        builder.set_title(fields.get("title"))
        builder.result.taken_at = first_date(_dates(fields), EARLIEST_YEAR)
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


def _dates(fields: dict[str, str]) -> list[str | None]:
    # A field recorder's Broadcast WAV has the day in one field and the time in another.
    broadcast = (
        [f"{fields['date']} {fields.get('creation_time', '')}"] if {"date", "time_reference"} <= set(fields) else []
    )
    return [*broadcast, *map(fields.get, DATE_FIELDS)]
