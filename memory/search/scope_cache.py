"""Which passages a project, a type or a source holds, kept between searches because listing them is slow."""

import sqlite3
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.store.database import edit_count

Ids = NDArray[np.int64]
FEW_PASSAGES = 12_000
SCOPES_KEPT = 16


@dataclass(frozen=True)
class _Listing:
    edits: int
    newest_record: int
    passages: Ids | None


class ScopeCache:
    """New records are added to what is kept. Any other change that could matter raises `edit_count`, and voids it."""

    def __init__(self) -> None:
        self._listings: dict[tuple[Any, ...], _Listing] = {}
        self._counted = (-1, 0, 0)
        self._lock = threading.Lock()

    def few_passages(self, db: sqlite3.Connection, condition: str, parameters: Sequence[Any]) -> Ids | None:
        """As `list_if_few`, for a condition on the columns that `edit_count` watches."""
        key, edits = (condition, *parameters), edit_count(db)
        (newest,) = db.execute("SELECT coalesce(max(seq), 0) FROM records").fetchone()
        kept = self._listings.get(key)
        if not kept or kept.edits != edits or not 0 <= newest - kept.newest_record <= FEW_PASSAGES:
            passages = list_if_few(db, condition, parameters)
        elif (passages := kept.passages) is not None:
            # The record that was the newest may have gained passages too.
            added = _list(db, "records NOT INDEXED", f"seq >= ? AND {condition}", (kept.newest_record, *parameters))
            if len(new := np.unique(added[~np.isin(added, passages, kind="table")])):
                passages = np.insert(passages, np.searchsorted(passages, new), new)
            if max(len(added), len(passages)) > FEW_PASSAGES:
                passages = None
        with self._lock:
            self._listings.pop(key, None)
            self._listings[key] = _Listing(edits, newest, passages)
            if len(self._listings) > SCOPES_KEPT:
                del self._listings[next(iter(self._listings))]
        return passages

    def passage_count(self, db: sqlite3.Connection) -> int:
        """Of the whole memory."""
        edits, (newest,) = edit_count(db), db.execute("SELECT coalesce(max(id), 0) FROM passages").fetchone()
        edits_then, newest_then, count = self._counted
        if edits_then == edits and newest_then <= newest:
            count += db.execute("SELECT count(*) FROM passages WHERE id > ?", (newest_then,)).fetchone()[0]
        else:
            (count,) = db.execute("SELECT count(*) FROM passages").fetchone()
        self._counted = (edits, newest, count)
        return int(count)


def list_if_few(db: sqlite3.Connection, condition: str, parameters: Sequence[Any]) -> Ids | None:
    """The passages of the records that meet the condition, in order, if they are few enough to compare one by one."""
    too_many = f"SELECT 1 FROM records WHERE {condition} LIMIT 1 OFFSET {FEW_PASSAGES}"
    if db.execute(too_many, parameters).fetchone():  # Far quicker than counting their passages.
        return None
    passages = _list(db, "records", condition, parameters)
    return np.unique(passages) if len(passages) <= FEW_PASSAGES else None


def _list(db: sqlite3.Connection, table: str, condition: str, parameters: Sequence[Any]) -> Ids:
    (listed,) = db.execute(
        f"""SELECT group_concat(passage) FROM (
                SELECT passage FROM {table} JOIN placements ON record = seq WHERE {condition} LIMIT {FEW_PASSAGES + 1}
            )""",
        parameters,
    ).fetchone()
    return np.fromstring(listed or "", np.int64, sep=",")
