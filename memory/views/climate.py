"""The room's climate over a period: its extremes, its mean, and a series to plot. Nothing is made up for a gap."""

import math
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from memory.errors import BadInput
from memory.inputs import Label, StrictInput
from memory.record import LOCAL_TIME
from memory.search.filters import period_of

QUANTITIES = ("temperature_c", "humidity_pct")
POINTS = 360
# A pause is a gap when it is this many times the usual step, and not merely a reading or two that failed.
GAP_STEPS, MIN_GAP_SECONDS = 4, 300
MAX_GAPS_LISTED = 20
TIMES_A_PAGE = 10_000
_WITHIN = "FROM readings WHERE happened >= ? AND happened < ?"
_SUMMED = f"""SELECT avg(happened), avg(temperature_c), avg(humidity_pct), max(simulated), count(*) AS readings,
              min(temperature_c), max(temperature_c), min(humidity_pct), max(humidity_pct) {_WITHIN}"""

Span = tuple[float, float]


class ClimateQuery(StrictInput):
    since: Label | None = Field(default=None, description="By default, a day ago")
    until: Label | None = None


class Extreme(NamedTuple):
    value: float
    at: float


@dataclass(frozen=True)
class ClimateHistory:
    """SQLite sums the readings up, a short span at a time: a year's half million would take seconds to fetch.

    `rows` are each span's mean time, temperature and humidity, whether it is simulated, its number of readings,
    and its lowest and highest temperature and humidity.
    `stretches` are the first and last second of each unbroken run, and `extremes` each quantity's lowest and highest.
    """

    start: datetime
    end: datetime
    rows: NDArray[np.float64]
    stretches: list[tuple[int, int]]
    extremes: dict[str, tuple[Extreme, Extreme]]

    @classmethod
    def of(cls, db: sqlite3.Connection, query: ClimateQuery, now: datetime) -> "ClimateHistory":
        first_period, last_period = period_of("from", query.since, now), period_of("to", query.until, now)
        end = last_period.end if last_period else now
        start = first_period.start if first_period else end - timedelta(days=1)
        if start.timestamp() >= end.timestamp():
            raise BadInput(f"the period starts ({start:{LOCAL_TIME}}) no earlier than it ends ({end:{LOCAL_TIME}})")
        start, end = start.astimezone(now.tzinfo), end.astimezone(now.tzinfo)
        since, until = start.timestamp(), end.timestamp() + (not last_period)  # "Now" includes the present second.
        stretches = _stretches(db, since, until)
        width = (end.timestamp() - since) / POINTS
        spans = [span for first, last in stretches for span in _cut(max(first, since), min(last + 1, until), width)]
        summed = [(row, span) for span in spans if (row := db.execute(_SUMMED, span).fetchone())["readings"]]
        extremes = {
            name: (_extreme(db, summed, name, min), _extreme(db, summed, name, max)) for name in QUANTITIES if summed
        }
        return cls(start, end, np.array([row[:] for row, _ in summed], np.float64).reshape(-1, 9), stretches, extremes)

    def course(self) -> list[list[list[float]]]:
        """For each stretch, a few hundred means of time, temperature and humidity."""
        return self._by_stretch(self.rows[:, :3])

    def _by_stretch(self, columns: NDArray[np.float64]) -> list[list[list[float]]]:
        starts = np.searchsorted(self.rows[:, 0], [first - 1 for first, _ in self.stretches])
        return [stretch.round(2).tolist() for stretch in np.split(columns, starts)[1:]]

    def to_json(self) -> dict[str, Any]:
        gaps = [(before[1], after[0]) for before, after in pairwise(self.stretches)]
        longest = sorted(sorted(gaps, key=lambda gap: gap[0] - gap[1])[:MAX_GAPS_LISTED])
        return {
            "from": self._moment(self.start.timestamp()),
            "to": self._moment(self.end.timestamp()),
            "readings": int(self.rows[:, 4].sum()),
            "simulated": bool(self.rows[:, 3].any()),
            **{name: self._figures(name, column) for column, name in enumerate(QUANTITIES, 1)},
            "gap_count": len(gaps),
            "gaps": [{"from": self._moment(start), "to": self._moment(end)} for start, end in longest],
            "course": self.course(),
            "ranges": self._by_stretch(self.rows[:, 5:]),
        }

    def _figures(self, name: str, column: int) -> dict[str, Any] | None:
        if not self.extremes:
            return None
        lowest, highest = self.extremes[name]
        return {
            "lowest": lowest.value,
            "lowest_at": self._moment(lowest.at),
            "highest": highest.value,
            "highest_at": self._moment(highest.at),
            "mean": round(float(np.average(self.rows[:, column], weights=self.rows[:, 4])), 2),
        }

    def _moment(self, seconds: float) -> str:
        return datetime.fromtimestamp(seconds, self.start.tzinfo).isoformat(timespec="seconds")


def _stretches(db: sqlite3.Connection, since: float, until: float) -> list[tuple[int, int]]:
    if not (pages := list(_seconds(db, since, until))):
        return []
    (seconds := np.concatenate(pages)).sort(kind="stable")
    pages.clear()
    steps = np.diff(seconds)
    longest = max(GAP_STEPS * float(np.median(steps)), MIN_GAP_SECONDS) if len(steps) else 0
    return [(int(run[0]), int(run[-1])) for run in np.split(seconds, np.flatnonzero(steps > longest) + 1)]


def _seconds(db: sqlite3.Connection, since: float, until: float) -> Iterator[NDArray[np.int64]]:
    """When there were readings. In pages, because no other thread runs while one is parsed."""
    page = f"SELECT happened {_WITHIN} ORDER BY happened LIMIT {TIMES_A_PAGE}"
    listing = f"SELECT group_concat(CAST(happened AS INTEGER)), max(happened) FROM ({page})"
    while (row := db.execute(listing, (since, until)).fetchone())[0]:
        yield np.fromstring(row[0], np.int64, sep=",")
        since = math.nextafter(row[1], math.inf)


def _cut(since: float, until: float, width: float) -> Iterable[Span]:
    marks = (step * width for step in range(int(since // width), int(until // width) + 1))
    return pairwise([since, *(mark for mark in marks if since < mark < until), until])


def _extreme(
    db: sqlite3.Connection, summed: list[tuple[sqlite3.Row, Span]], name: str, pick: Callable[..., Any]
) -> Extreme:
    """The first reading that has the value which `min` or `max` picks."""
    column = f"{pick.__name__}({name})"
    row, span = pick(summed, key=lambda pair: pair[0][column])
    (at,) = db.execute(f"SELECT min(happened) {_WITHIN} AND {name} = ?", (*span, row[column])).fetchone()
    return Extreme(row[column], at)
