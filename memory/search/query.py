"""What a search asks, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from memory.base.boxes import Box
from memory.inputs import Label, Source, StrictInput, Tags, Type, split_commas
from memory.record import LOCAL_TIME, Record
from memory.text.excerpts import local_time

MAX_LIMIT = 1000
MAX_QUERY_CHARACTERS = 10_000
HIT_TEXT_CHARACTERS = 10_000


class Filters(StrictInput):
    type: Annotated[list[Type], BeforeValidator(split_commas)] = []
    source: Source | None = None
    tags: Tags = Field(default=[], description="All must be present")
    since: Label | None = Field(default=None, description='Such as 2026-03-14, "yesterday" or "3 days ago"')
    until: Label | None = Field(default=None, description="A bare date includes that day")
    at: Label | None = Field(default=None, description="Instead of those two: a day or period")
    by: Literal["happened", "stored"] = "happened"
    project: Label | None = None
    session: Label | None = None
    file: Label | None = Field(default=None, description="Work on this file: its path, or the end of it")
    near: Label | None = Field(default=None, description="A place, or LAT,LON")
    radius_km: float = Field(default=10, gt=0, le=20_100)


class Query(Filters):
    query: str = Field(default="", max_length=MAX_QUERY_CHARACTERS, description="Leave out to list the newest")
    like: Label | None = Field(default=None, description="Instead of a query: an id, to find similar memories")
    order: Literal["best", "newest"] | None = Field(default=None, description="newest: strong hits, latest first")
    mode: Literal["hybrid", "semantic", "metadata"] = "hybrid"
    recent: bool = Field(default=False, description="List the latest stored")
    limit: int = Field(default=10, ge=1, le=MAX_LIMIT)


class PagedQuery(Query):
    """A search that is read a page at a time. `before` is the `cursor` of the last record seen."""

    pinned: bool | None = None
    before: str | None = Field(default=None, max_length=4096, pattern=r"^-?[0-9]{1,12}\.[0-9]{6}~.+$")

    @staticmethod
    def cursor(record: Record) -> str:
        return f"{record.timestamp.timestamp():.6f}~{record.id}"


@dataclass(frozen=True)
class Fold:
    """Repeated events or near-identical frames, shown as one line."""

    count: int
    first: datetime
    last: datetime

    def to_json(self) -> dict[str, Any]:
        end_format = "%H:%M" if self.first.date() == self.last.date() else LOCAL_TIME
        span = f"{self.first:{LOCAL_TIME}} to {self.last:{end_format}}"
        return {"count": self.count, "first": self.first.isoformat(), "last": self.last.isoformat(), "span": span}


@dataclass(frozen=True)
class Hit:
    """`confidence` is how well the memory itself matches, without its neighbours; it decides `strong`."""

    record: Record
    snippet: str
    score: float = 0
    confidence: float = 1
    strong: bool = True
    fold: Fold | None = None
    where: str | None = None
    seconds: float | None = None
    later: Sequence["Hit"] = ()  # on the same subject, the latest first
    box: Box | None = None

    def to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {"score": round(self.score, 4), "snippet": self.snippet}
        found |= {"match": "strong" if self.strong else "weak", "where": self.where, "seconds": self.seconds}
        found["later"] = [hit.record.id for hit in self.later]
        found["later_snippets"] = [
            {"local_time": local_time(hit.record), "snippet": hit.snippet, "source": hit.record.source}
            for hit in self.later
        ]
        found |= {"box": list(self.box)} if self.box else {}
        text = self.record.extracted_text
        found |= {"extracted_text": text and text[:HIT_TEXT_CHARACTERS]}
        found |= {"text_truncated": len(text or "") > HIT_TEXT_CHARACTERS}
        return self.record.to_json() | found | (self.fold.to_json() if self.fold else {"count": 1})


@dataclass(frozen=True)
class Answer:
    hits: list[Hit]
    unindexed: int
    notes: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return {"results": [hit.to_json() for hit in self.hits], "unindexed": self.unindexed, "notes": self.notes}
