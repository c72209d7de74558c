"""A stored memory, and the table of its types."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any

LOCAL_TIME = "%a %Y-%m-%d %H:%M"


@dataclass(frozen=True)
class RecordType:
    first_job: str | None = None  # what is queued for an ingested file of this type; see store/jobs.py
    is_file: bool = False
    has_frames: bool = False  # it is found by what it shows
    is_event: bool = False  # repeats fold into one line with a count
    is_recalled: bool = True  # a prompt may bring it back unasked


RECORD_TYPES = {
    "image": RecordType("preview", is_file=True, has_frames=True),
    "video": RecordType("preview", is_file=True, has_frames=True),
    "audio": RecordType("listen", is_file=True),
    "document": RecordType("read", is_file=True),
    "file": RecordType(is_file=True),
    "note": RecordType(),
    "message": RecordType(),
    "observation": RecordType(),
    "summary": RecordType(),
    "touch": RecordType(is_event=True, is_recalled=False),
    "climate": RecordType(is_event=True, is_recalled=False),
    "speech": RecordType(is_recalled=False),
    "mood": RecordType(is_event=True, is_recalled=False),
    "reminder": RecordType(),
}
FILE_TYPES = tuple(name for name, row in RECORD_TYPES.items() if row.is_file)
FRAME_TYPES = tuple(name for name, row in RECORD_TYPES.items() if row.has_frames)
EVENT_TYPES = tuple(name for name, row in RECORD_TYPES.items() if row.is_event)


@dataclass(frozen=True)
class Record:
    id: str
    type: str
    source: str
    source_detail: str | None
    timestamp: datetime
    stored_at: datetime
    description: str
    extracted_text: str | None
    tags: list[str]
    filename: str | None
    original_path: str | None
    asset_path: str | None
    project: str | None
    session: str | None
    speaker: str | None
    lat: float | None
    lon: float | None
    place: str | None
    ref: str | None
    pinned: bool
    embedded: bool
    simulated: bool
    time_uncertain: bool
    details: dict[str, Any]
    superseded_by: str | None
    generated: list[str]
    problem: str | None
    kind: str | None = None
    done: bool = False
    objects: list[dict[str, Any]] = field(default_factory=list)
    date_from: str | None = None  # of an ingested file; see store/file_dates.py

    def to_json(self) -> dict[str, Any]:
        # `timestamp` keeps the offset that it was given with; `stored_at` is always in the owner's zone.
        return {each.name: getattr(self, each.name) for each in fields(self)} | {
            "timestamp": self.timestamp.isoformat(),
            "stored_at": self.stored_at.isoformat(),
            "local_time": self.timestamp.astimezone(self.stored_at.tzinfo).strftime(LOCAL_TIME),
        }
