"""The filters of a search, resolved in SQLite: Chroma's own are up to a hundred times slower."""

import copy
import json
import sqlite3
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.errors import BadInput, NotFound
from memory.geo import places
from memory.record import FRAME_TYPES
from memory.search.query import Filters, PagedQuery
from memory.search.scope_cache import Ids, ScopeCache, list_if_few
from memory.settings import PlaceSettings
from memory.store import ids
from memory.store.database import EACH, each
from memory.times import Period, parse_period


class FilteredRecords:
    """The records that pass the filters, as a condition on `records`."""

    def __init__(
        self,
        db: sqlite3.Connection,
        query: Filters,
        now: datetime,
        body: PlaceSettings,
        cache: ScopeCache | None = None,
    ) -> None:
        self.db = db
        self._cache = cache or ScopeCache()
        self.time_column = "stored" if query.by == "stored" else "happened"
        self._conditions: list[str] = []
        self.parameters: list[Any] = []
        if query.type:
            self._require(f"type IN ({', '.join('?' * len(set(query.type)))})", *set(query.type))
        for column in ("source", "project", "session"):
            if value := getattr(query, column):
                self._require(f"{column} = ?", value)
        self._cacheable_conditions = len(self._conditions)
        for tag in query.tags:
            self._require("seq IN (SELECT record FROM tags WHERE folded = ?)", tag.casefold())
        if query.file:
            self._require_file(query.file)
        self._require_times(query, now)
        if query.near:
            condition, parameters = places.near(db, query.near, query.radius_km, body)
            self._require(condition, *parameters)
        if isinstance(query, PagedQuery):
            if query.pinned is not None:
                self._require("pinned" if query.pinned else "NOT pinned")
            if query.before:
                self._require_before(query.before)

    def narrowed(self, condition: str, *parameters: Any) -> "FilteredRecords":
        narrower = copy.copy(self)
        for cached in ("few_passages", "_membership"):
            vars(narrower).pop(cached, None)
        narrower._conditions, narrower.parameters = [*self._conditions, condition], [*self.parameters, *parameters]
        return narrower

    def during(self, spans: list[tuple[float, float]]) -> "FilteredRecords":
        earliest, latest = self.db.execute(
            "SELECT (SELECT min(happened) FROM records), (SELECT max(happened) FROM records)"
        ).fetchone()
        lived = [(start, end) for start, end in spans if earliest is not None and start <= latest and end > earliest]
        either = " OR ".join(["(happened >= ? AND happened < ?)"] * len(lived)) or "0"
        return self.narrowed(f"({either})", *(moment for span in lived for moment in span))

    @property
    def is_everything(self) -> bool:
        return not self._conditions

    @property
    def condition(self) -> str:
        return " AND ".join(self._conditions) or "1"

    @property
    def all_passages(self) -> str:
        """A subquery, to be given `parameters`."""
        return f"(SELECT passage FROM records JOIN placements ON record = seq WHERE {self.condition})"

    @cached_property
    def few_passages(self) -> Ids | None:
        """The passages, if the filters leave few enough to compare one by one."""
        if self.is_everything:
            return None
        is_cacheable = len(self._conditions) == self._cacheable_conditions
        return (self._cache.few_passages if is_cacheable else list_if_few)(self.db, self.condition, self.parameters)

    @property
    def is_small(self) -> bool:
        return self.few_passages is not None

    @cached_property
    def _membership(self) -> NDArray[np.bool_]:
        assert self.few_passages is not None
        membership = np.zeros(self.few_passages.max(initial=0) + 2, bool)  # The last stands for all that are higher.
        membership[self.few_passages] = True
        return membership

    def among_the_few(self, passages: NDArray[np.int64]) -> NDArray[np.int64]:
        """Those of these that are in a scope of `few_passages`."""
        return np.asarray(passages[self._membership.take(passages, mode="clip")])

    @property
    def passage_count(self) -> int:
        """Of the scope where it is small, and else of the whole memory."""
        return self._cache.passage_count(self.db) if self.few_passages is None else len(self.few_passages)

    def keep(self, passages: Iterable[int]) -> set[int]:
        """Those of these passages that some record in scope holds."""
        if self.is_everything:
            return set(passages)
        (kept,) = self.db.execute(
            f"""SELECT json_group_array(value) FROM {EACH} WHERE EXISTS (
                    SELECT 1 FROM placements CROSS JOIN records ON seq = record
                    WHERE passage = value AND {self.condition}
                )""",
            (each(passages), *self.parameters),
        ).fetchone()
        return set(json.loads(kept))

    def among(self, seqs: Iterable[int]) -> set[int]:
        """Those of these records that are in scope."""
        found = f"SELECT seq FROM records WHERE seq IN {EACH} AND {self.condition}"
        return {seq for (seq,) in self.db.execute(found, (each(seqs), *self.parameters))}

    def has_pictures(self) -> bool:
        found = f"SELECT 1 FROM records WHERE type IN {FRAME_TYPES} AND asset IS NOT NULL AND {self.condition}"
        return self.db.execute(found, self.parameters).fetchone() is not None

    def newest(self, most: int, *, stored_order: bool = False) -> list[int]:
        order = "seq DESC" if stored_order or self.time_column == "stored" else "happened DESC, seq DESC"
        found = f"SELECT seq FROM records WHERE {self.condition} ORDER BY {order} LIMIT ?"
        return [seq for (seq,) in self.db.execute(found, (*self.parameters, most))]

    def _require(self, condition: str, *parameters: Any) -> None:
        self._conditions.append(condition)
        self.parameters.extend(parameters)

    def _require_file(self, path: str) -> None:
        """Either path may be the longer: the asker's is often absolute, and the stored one relative."""
        found = self.db.execute(
            """WITH named (seq, path) AS (
                   SELECT record, '/' || ltrim(path, '/') FROM touched_files
                   UNION ALL SELECT seq, '/' || ltrim(replace(coalesce(original_path, filename), '\\', '/'), '/')
                   FROM records WHERE asset IS NOT NULL
               ) SELECT json_group_array(seq) FROM named
               WHERE substr(path, -length(?1)) = ?1 OR substr(?1, -length(path)) = path""",
            ("/" + path.replace("\\", "/").removeprefix("./").lstrip("/"),),
        )
        self._require(f"seq IN {EACH}", found.fetchone()[0])

    def _require_before(self, cursor: str) -> None:
        moment, _, memory_id = cursor.partition("~")
        try:
            seq = ids.find(self.db, memory_id)
        except NotFound:
            seq = None
        unmoved = "SELECT happened, seq FROM records WHERE seq = ? AND abs(happened - ?) < 2e-6"
        if row := self.db.execute(unmoved, (seq, float(moment))).fetchone():
            self._require("(happened, seq) < (?, ?)", *row)
        else:
            # Forgotten or redated meanwhile. Those of the same moment come again, so that none is missed.
            self._require("happened < ?", float(moment) + 1e-6)

    def _require_times(self, query: Filters, now: datetime) -> None:
        since, until = period_of("from", query.since, now), period_of("to", query.until, now)
        if at := period_of("at", query.at, now):
            if since or until or at.start == at.end:
                raise BadInput('at takes a day or a period, such as "yesterday", in place of from and to')
            since = until = at
        if since and until and since.start > until.end:
            raise BadInput(
                f"the period starts ({since.start:%Y-%m-%d %H:%M}) after it ends ({until.end:%Y-%m-%d %H:%M})"
            )
        if since:
            self._require(f"{self.time_column} >= ?", since.start.timestamp())
        if until:
            self._require(f"{self.time_column} {'<=' if until.start == until.end else '<'} ?", until.end.timestamp())


def period_of(name: str, text: str | None, now: datetime) -> Period | None:
    try:
        return parse_period(text, now) if text else None
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from None
