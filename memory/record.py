"""A stored memory."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

LOCAL_TIME = "%a %Y-%m-%d %H:%M"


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

    def to_json(self) -> dict[str, Any]:
        # `timestamp` keeps the offset that it was given with; `stored_at` is always in the owner's zone.
        return {field.name: getattr(self, field.name) for field in fields(self)} | {
            "timestamp": self.timestamp.isoformat(),
            "stored_at": self.stored_at.isoformat(),
            "local_time": self.timestamp.astimezone(self.stored_at.tzinfo).strftime(LOCAL_TIME),
        }
