"""What a search asks, and what it answers."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from memory.fields import Checked, Label, Source, Tags, Type, split_commas
from memory.record import Record

MAX_LIMIT = 1000
MAX_QUERY_CHARACTERS = 10_000


class Query(Checked):
    query: str = Field(default="", max_length=MAX_QUERY_CHARACTERS, description="Leave out to list the newest")
    type: Annotated[list[Type], BeforeValidator(split_commas)] = []
    source: Source | None = None
    tags: Tags = Field(default=[], description="All must be present")
    since: Label | None = Field(default=None, description="A date or time")
    until: Label | None = Field(default=None, description="A bare date includes that day")
    by: Literal["happened", "stored"] = "happened"
    project: Label | None = None
    session: Label | None = None
    mode: Literal["hybrid", "semantic", "metadata"] = "hybrid"
    recent: bool = Field(default=False, description="List the latest stored")
    limit: int = Field(default=10, ge=1, le=MAX_LIMIT)


@dataclass(frozen=True)
class Hit:
    record: Record
    score: float
    snippet: str
    strong: bool

    def to_json(self) -> dict[str, Any]:
        match = "strong" if self.strong else "weak"
        return self.record.to_json() | {"score": round(self.score, 4), "snippet": self.snippet, "match": match}


@dataclass(frozen=True)
class Answer:
    hits: list[Hit]
    unindexed: int
    notes: list[str] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return {"results": [hit.to_json() for hit in self.hits], "unindexed": self.unindexed, "notes": self.notes}
