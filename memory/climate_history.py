"""The room's climate over a period: its extremes, its mean, and its course. Nothing is made up for a gap."""

import sqlite3
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from memory.errors import BadInput
from memory.fields import Checked, Label
from memory.record import LOCAL_TIME
from memory.search.scope import period_of

QUANTITIES = ("temperature_c", "humidity_pct")
POINTS = 360
# A pause is a gap when it is this many times the usual step, and not merely a reading or two that failed.
GAP_STEPS, SHORTEST_GAP_SECONDS = 4, 300
MOST_GAPS_LISTED = 20


class ClimateQuery(Checked):
    since: Label | None = Field(default=None, description="By default, a day ago")
    until: Label | None = None


@dataclass(frozen=True)
class ClimateHistory:
    """`rows` are time, temperature, humidity and whether simulated, in time order."""

    start: datetime
    end: datetime
    rows: NDArray[np.float64]

    @classmethod
    def of(cls, db: sqlite3.Connection, query: ClimateQuery, now: datetime) -> "ClimateHistory":
        since, until = period_of("from", query.since, now), period_of("to", query.until, now)
        end = until.end if until else now
        start = since.start if since else end - timedelta(days=1)
        if start.timestamp() >= end.timestamp():
            raise BadInput(f"the period starts ({start:{LOCAL_TIME}}) no earlier than it ends ({end:{LOCAL_TIME}})")
        return cls.between(db, start.astimezone(now.tzinfo), end.astimezone(now.tzinfo), closed=not until)

    @classmethod
    def between(
        cls, db: sqlite3.Connection, start: datetime, end: datetime, *, closed: bool = False
    ) -> "ClimateHistory":
        found = db.execute(
            """SELECT happened, temperature_c, humidity_pct, simulated FROM readings
               WHERE happened >= ? AND happened < ? ORDER BY happened""",
            (start.timestamp(), end.timestamp() + closed),
        )
        found.row_factory = None
        return cls(start, end, np.fromiter(chain.from_iterable(found), np.float64).reshape(-1, 4))

    def stretches(self) -> list[NDArray[np.float64]]:
        """The unbroken runs of readings."""
        steps = np.diff(self.rows[:, 0])
        longest = max(GAP_STEPS * float(np.median(steps)), SHORTEST_GAP_SECONDS) if len(steps) else 0
        return np.split(self.rows, np.flatnonzero(steps > longest) + 1) if len(self.rows) else []

    def course(self) -> list[list[list[float]]]:
        """For each stretch, a few hundred means of time, temperature and humidity."""
        width = (self.end.timestamp() - self.start.timestamp()) / POINTS
        course = []
        for stretch in self.stretches():
            _, starts, counts = np.unique(stretch[:, 0] // width, return_index=True, return_counts=True)
            course.append((np.add.reduceat(stretch[:, :3], starts) / counts[:, None]).round(2).tolist())
        return course

    def to_json(self) -> dict[str, Any]:
        stretches = self.stretches()
        gaps = [(before[-1, 0], after[0, 0]) for before, after in pairwise(stretches)]
        longest = sorted(sorted(gaps, key=lambda gap: gap[0] - gap[1])[:MOST_GAPS_LISTED])
        return {
            "from": self._moment(self.start.timestamp()),
            "to": self._moment(self.end.timestamp()),
            "readings": len(self.rows),
            "simulated": bool(self.rows[:, 3].any()),
            **{name: self._figures(column) for column, name in enumerate(QUANTITIES, 1)},
            "gap_count": len(gaps),
            "gaps": [{"from": self._moment(start), "to": self._moment(end)} for start, end in longest],
            "course": self.course(),
        }

    def _figures(self, column: int) -> dict[str, Any] | None:
        if not len(values := self.rows[:, column]):
            return None
        return {
            "lowest": float(values.min()),
            "lowest_at": self._moment(self.rows[values.argmin(), 0]),
            "highest": float(values.max()),
            "highest_at": self._moment(self.rows[values.argmax(), 0]),
            "mean": round(float(values.mean()), 2),
        }

    def _moment(self, seconds: float) -> str:
        return datetime.fromtimestamp(seconds, self.start.tzinfo).isoformat(timespec="seconds")
