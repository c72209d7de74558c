"""From passages to the records that hold them."""

import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from memory.search.filters import FilteredRecords
from memory.search.weights import STRONG as STRONG
from memory.store.database import EACH, each

FIRST_PAGE = 10
COLUMNS = "seq, type, source, happened, project, session, speaker"


@dataclass(slots=True)
class Candidate:
    """A record that may become a hit. `passage` is its best passage; `alike` are the passages that fold into it."""

    seq: int
    type: str
    source: str
    happened: float
    project: str | None
    session: str | None
    speaker: str | None
    passage: int | None = None
    confidence: float = 0
    score: float = 0
    alike: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, row: sqlite3.Row) -> "Candidate":
        return cls(*row[:7])

    @property
    def strong(self) -> bool:
        return self.confidence >= STRONG


def keep_a_strong_one_in_view(ranked: list[Candidate]) -> None:
    """Context can push every strong match off the first page, and the answer would then say that none is stored."""
    place = next((place for place, candidate in enumerate(ranked) if candidate.strong), 0)
    if place >= FIRST_PAGE:
        ranked[place].score = ranked[FIRST_PAGE - 1].score
        ranked.insert(FIRST_PAGE - 1, ranked.pop(place))


def records_with(scope: FilteredRecords, passages: Iterable[int], limit_each: int) -> Iterator[tuple[int, Candidate]]:
    """Each passage with each record in scope that holds it: the latest stored, where there are many."""
    rows = scope.db.execute(
        f"""SELECT {COLUMNS}, wanted.value AS passage FROM {EACH} AS wanted CROSS JOIN records
            WHERE seq IN (
                SELECT record FROM placements CROSS JOIN records ON seq = record
                WHERE passage = wanted.value AND {scope.condition} ORDER BY record DESC LIMIT ?
            )""",
        (each(sorted(passages)), *scope.parameters, limit_each),
    )
    return ((row["passage"], Candidate.of(row)) for row in rows)
