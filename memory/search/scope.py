"""The filters of a search, resolved in SQLite: Chroma's own are up to a hundred times slower."""

import json
import sqlite3
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Any

from memory.errors import BadInput
from memory.search.query import Query
from memory.store.database import EACH, each
from memory.times import Period, parse_period

FEW_PASSAGES = 12_000


class Scope:
    """The records that pass the filters, as a condition on `records`."""

    def __init__(self, db: sqlite3.Connection, query: Query, now: datetime) -> None:
        self.db = db
        self.time_column = "stored" if query.by == "stored" else "happened"
        self._conditions: list[str] = []
        self.parameters: list[Any] = []
        if query.type:
            self._require(f"type IN ({', '.join('?' * len(set(query.type)))})", *set(query.type))
        for column in ("source", "project", "session"):
            if value := getattr(query, column):
                self._require(f"{column} = ?", value)
        for tag in query.tags:
            self._require("seq IN (SELECT record FROM tags WHERE folded = ?)", tag.casefold())
        self._require_times(query, now)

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
    def few_passages(self) -> str | None:
        """The passages as a parameter for `EACH`, if the filters leave few enough to compare one by one."""
        if self.is_everything:
            return None
        count, listed = self.db.execute(
            f"SELECT count(*), json_group_array(passage) FROM (SELECT * FROM {self.all_passages} LIMIT ?)",
            (*self.parameters, FEW_PASSAGES + 1),
        ).fetchone()
        return listed if count <= FEW_PASSAGES else None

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

    def has_pictures(self) -> bool:
        found = f"SELECT 1 FROM records WHERE type IN ('image', 'video') AND asset IS NOT NULL AND {self.condition}"
        return self.db.execute(found, self.parameters).fetchone() is not None

    def newest(self, most: int, *, stored_order: bool) -> list[int]:
        order = "seq DESC" if stored_order or self.time_column == "stored" else "happened DESC, seq DESC"
        found = f"SELECT seq FROM records WHERE {self.condition} ORDER BY {order} LIMIT ?"
        return [seq for (seq,) in self.db.execute(found, (*self.parameters, most))]

    def _require(self, condition: str, *parameters: Any) -> None:
        self._conditions.append(condition)
        self.parameters.extend(parameters)

    def _require_times(self, query: Query, now: datetime) -> None:
        since, until = _period("from", query.since, now), _period("to", query.until, now)
        if since and until and since.start > until.end:
            raise BadInput(
                f"the period starts ({since.start:%Y-%m-%d %H:%M}) after it ends ({until.end:%Y-%m-%d %H:%M})"
            )
        if since:
            self._require(f"{self.time_column} >= ?", since.start.timestamp())
        if until:
            self._require(f"{self.time_column} {'<=' if until.start == until.end else '<'} ?", until.end.timestamp())


def _period(name: str, text: str | None, now: datetime) -> Period | None:
    try:
        return parse_period(text, now) if text else None
    except BadInput as error:
        raise BadInput(f"{name}: {error}") from None
