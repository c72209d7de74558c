"""What surrounded a memory or filled a period, in order, across all types."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from pydantic import Field

from memory.errors import BadInput
from memory.inputs import Label, StrictInput
from memory.record import EVENT_TYPES
from memory.search.filters import FilteredRecords, period_of
from memory.search.hits import MIN_FOLDED
from memory.search.picture_scores import SAME_SCENE
from memory.search.query import MAX_LIMIT, Filters, Fold, Hit
from memory.search.snippets import SNIPPET_CHARACTERS
from memory.settings import MemorySettings
from memory.store import ids, rows
from memory.store.climate_readings import summary
from memory.text.excerpts import clipped
from memory.vectors import vector_table
from memory.vectors.vector_table import Vector

CLIMATE_MARGIN_SECONDS = 300


class TimelineQuery(StrictInput):
    id: Label | None = Field(default=None, description="The memory to look around")
    at: Label | None = Field(default=None, description='Or a moment, or a period such as "last Tuesday"')
    since: Label | None = None
    until: Label | None = None
    project: Label | None = Field(default=None, description="Leaves out other projects")
    limit: int = Field(default=30, ge=1, le=MAX_LIMIT)


@dataclass(frozen=True)
class Timeline:
    """`more_since` is where to go on, if the period held more than fitted."""

    entries: list[Hit]
    focus: str | None
    climate: dict[str, Any] | None
    more_since: str | None

    def to_json(self) -> dict[str, Any]:
        results = [entry.to_json() for entry in self.entries]
        return {"results": results, "focus": self.focus, "climate": self.climate, "more_since": self.more_since}


@dataclass
class _Run:
    """Rows that may fold into one line: like events, or frames of one scene."""

    rows: list[sqlite3.Row]
    scene: Vector | None = None


class TimelineBuilder:
    def __init__(self, db: sqlite3.Connection, settings: MemorySettings, picture_model: str) -> None:
        self._db = db
        self._settings = settings
        self._picture_model = picture_model

    def timeline(self, query: TimelineQuery, now: datetime) -> Timeline:
        if sum(map(bool, (query.id, query.at, query.since or query.until))) > 1:
            raise BadInput("give one of: id, at, or a period with from and to")
        if query.id:
            seq = ids.find(self._db, query.id)
            (focus,) = rows.load(self._db, [seq], self._settings.zone)
            (happened,) = self._db.execute("SELECT happened FROM records WHERE seq = ?", (seq,)).fetchone()
            return self._around(query, now, (happened, seq), Hit(focus, clipped(focus.description, SNIPPET_CHARACTERS)))
        if (at := period_of("at", query.at, now)) and at.start == at.end:
            return self._around(query, now, (at.start.timestamp(), 0), None)
        since, until = (query.at, query.at) if at else (query.since, query.until)
        return self._period(query, now, Filters(since=since if since or until else "today", until=until))

    def _around(self, query: TimelineQuery, now: datetime, middle: tuple[float, int], focus: Hit | None) -> Timeline:
        scope = self._scope(query, now, Filters())
        each_side = (query.limit - bool(focus)) // 2
        before, _ = self._walk(scope.narrowed("(happened, seq) < (?, ?)", *middle), "DESC", each_side)
        after, _ = self._walk(scope.narrowed("(happened, seq) > (?, ?)", *middle), "ASC", each_side)
        climate = summary(self._db, middle[0] - CLIMATE_MARGIN_SECONDS, middle[0] + CLIMATE_MARGIN_SECONDS)
        return Timeline([*before, *filter(None, [focus]), *after], focus.record.id if focus else None, climate, None)

    def _period(self, query: TimelineQuery, now: datetime, period: Filters) -> Timeline:
        entries, rest = self._walk(self._scope(query, now, period), "ASC", query.limit)
        since, until = period_of("from", period.since, now), period_of("to", period.until, now)
        end = until.end if until else now + timedelta(seconds=1)
        climate = summary(self._db, since.start.timestamp() if since else 0, end.timestamp())
        more_since = rest and datetime.fromtimestamp(rest["happened"] - 1e-6, self._settings.zone).isoformat()
        return Timeline(entries, None, climate, more_since or None)

    def _scope(self, query: TimelineQuery, now: datetime, filters: Filters) -> FilteredRecords:
        scope = FilteredRecords(self._db, filters, now, self._settings.place)
        return scope.narrowed("ifnull(project, ?) = ?", query.project, query.project) if query.project else scope

    def _walk(self, scope: FilteredRecords, direction: str, limit: int) -> tuple[list[Hit], sqlite3.Row | None]:
        """Up to `limit` lines in time order, and the first row that did not fit."""
        found = self._db.execute(
            f"""SELECT seq, type, source, happened, asset, description = '' AS undescribed FROM records
                WHERE {scope.condition} ORDER BY happened {direction}, seq {direction}""",
            scope.parameters,
        )
        runs: list[_Run] = []
        open_runs: dict[str, _Run] = {}
        lines = 0
        for row in found:
            folds = row["type"] in EVENT_TYPES or (row["source"] == "camera" and row["undescribed"])
            run = open_runs.get(row["type"]) if folds else None
            scene = self._scene(row) if folds and row["asset"] else None
            if run and row["asset"] and not _same_scene(run, row, scene):
                run = None
            size = len(run.rows) if run else 0
            lines += _lines(size + 1) - _lines(size)
            if lines > limit:
                return self._entries(runs), row
            if not run:
                runs.append(run := _Run([], scene))
                open_runs = open_runs | {row["type"]: run} if folds else {}
            run.rows.append(row)
        return self._entries(runs), None

    def _scene(self, row: sqlite3.Row) -> Vector | None:
        found = vector_table.of_record(self._db, row["seq"], self._picture_model)
        return None if found is None else found[0]

    def _entries(self, runs: Iterable[_Run]) -> list[Hit]:
        zone = self._settings.zone
        lines: list[tuple[float, int, Fold | None]] = []
        for run in runs:
            ordered = sorted((row["happened"], row["seq"]) for row in run.rows)
            if len(ordered) < MIN_FOLDED:
                lines.extend((happened, seq, None) for happened, seq in ordered)
            else:
                first, last = (datetime.fromtimestamp(ordered[end][0], zone) for end in (0, -1))
                lines.append((*ordered[0], Fold(len(ordered), first, last)))
        lines.sort(key=lambda line: line[:2])
        records = rows.load(self._db, [seq for _, seq, _ in lines], zone)
        return [
            Hit(record, clipped(record.description, SNIPPET_CHARACTERS), fold=line[2])
            for record, line in zip(records, lines, strict=True)
        ]


def _lines(run_length: int) -> int:
    return 1 if run_length >= MIN_FOLDED else run_length


def _same_scene(run: _Run, row: sqlite3.Row, scene: Vector | None) -> bool:
    if scene is None or run.scene is None:
        return bool(run.rows[0]["asset"] == row["asset"])
    return bool(scene @ run.scene >= SAME_SCENE)
