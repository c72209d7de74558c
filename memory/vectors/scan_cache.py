"""The vectors of recent small filtered searches, cached because the next is usually in the same project."""

import sqlite3
import threading

import numpy as np
from numpy.typing import NDArray

from memory.store.database import each
from memory.vectors.vector_table import SCAN_ROWS, Vector, slices

Ids = NDArray[np.int64]
SPARE_ROWS = 1000
MIN_ROWS = 6000
# Text vectors are kept as float32, since converting takes longer than comparing. Wider ones would take too much room.
WIDEST_AS_FLOAT32 = 384


class ScanCache:
    """A passage's vector never changes and its id is never reused, so only what is new to the cache is read.

    Only the passages asked for are returned, so one that was forgotten never is.
    """

    def __init__(self) -> None:
        self._kept: dict[str, _Rows] = {}
        self._lock = threading.Lock()

    def scan(self, db: sqlite3.Connection, model: str, passages: Ids, query: Vector) -> tuple[Ids, Vector]:
        """The passages that have a vector of this model, and their cosines."""
        oldest = _oldest(db, model)
        with self._lock:
            rows = self._kept.get(model)
            if not rows or rows.oldest != oldest or not rows.read(db, model, passages):
                rows = self._kept[model] = _Rows(oldest, max(MIN_ROWS, len(passages) + SPARE_ROWS), len(query))
                rows.read(db, model, passages)
            return rows.compare(passages, query)

    def look_up(self, db: sqlite3.Connection, model: str, passages: Ids) -> tuple[Ids, Vector] | None:
        """The passages that have a vector of this model, and their vectors. None if the cache cannot hold them."""
        oldest = _oldest(db, model)
        with self._lock:
            rows = self._kept.get(model)
            return rows.vectors(passages) if rows and rows.oldest == oldest and rows.read(db, model, passages) else None


def _oldest(db: sqlite3.Connection, model: str) -> int:
    """When a model's vectors are all made again, the lowest id changes."""
    return int(db.execute("SELECT min(id) FROM vectors WHERE model = ?", (model,)).fetchone()[0] or 0)


class _Rows:
    def __init__(self, oldest: int, capacity: int, width: int) -> None:
        self.oldest = oldest
        self.ids: Ids = np.empty(0, np.int64)
        self._matrix = np.empty((capacity, width), np.float32 if width <= WIDEST_AS_FLOAT32 else np.float16)

    def read(self, db: sqlite3.Connection, model: str, passages: Ids) -> bool:
        """Adds the vectors of those passages that are new to it, and returns whether all fitted."""
        found = db.execute(
            "SELECT passage, data FROM json_each(?) CROSS JOIN vectors ON passage = value WHERE model = ?",
            (each(passages[~np.isin(passages, self.ids, kind="table")].tolist()), model),
        )
        while chunk := found.fetchmany(SCAN_ROWS):
            start, end = len(self.ids), len(self.ids) + len(chunk)
            if end > len(self._matrix):
                return False
            self._matrix[start:end] = np.frombuffer(b"".join(row[1] for row in chunk), "<f2").reshape(len(chunk), -1)
            self.ids = np.concatenate([self.ids, [row[0] for row in chunk]])
        return True

    def vectors(self, passages: Ids) -> tuple[Ids, Vector]:
        wanted = np.flatnonzero(np.isin(self.ids, passages, kind="table"))
        wanted = wanted[np.argsort(self.ids[wanted])]
        return self.ids[wanted], self._matrix[wanted].astype(np.float32, copy=False)

    def compare(self, passages: Ids, query: Vector) -> tuple[Ids, Vector]:
        wanted = np.flatnonzero(np.isin(self.ids, passages, kind="table"))
        if self._matrix.dtype == np.float32 and len(wanted) * 3 > len(self.ids):  # Quicker than copying them out.
            return self.ids[wanted], np.einsum("ij,j->i", self._matrix[: len(self.ids)], query)[wanted]
        cosines = (np.einsum("ij,j->i", part, query) for part in slices(self._matrix, wanted))
        return self.ids[wanted], np.concatenate([np.empty(0, np.float32), *cosines])
