"""The vectors of the last small filtered search, cached because the next is usually in the same project."""

import sqlite3

import numpy as np
from numpy.typing import NDArray

from memory.store.database import each
from memory.vectors.vector_table import SCAN_ROWS, Vector

Ids = NDArray[np.int64]


class ScanCache:
    """A passage's vector never changes and its id is never reused, so only what is new to the scope is read."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[int, Ids, NDArray[np.float16]]] = {}

    def scan(self, db: sqlite3.Connection, model: str, passages: Ids, query: Vector) -> tuple[Ids, Vector]:
        """The passages that have a vector of this model, and their cosines."""
        # When a model's vectors are all made again, the lowest id changes.
        (oldest,) = db.execute("SELECT min(id) FROM vectors WHERE model = ?", (model,)).fetchone()
        cached_oldest, ids, matrix = self._kept.get(model, (None, passages[:0], None))
        if matrix is None or cached_oldest != oldest:
            ids, matrix = passages[:0], np.empty((0, len(query)), np.float16)
        if not (still := np.isin(ids, passages, kind="table")).all():
            ids, matrix = ids[still], matrix[still]
        unread = each(passages[~np.isin(passages, ids, kind="table")].tolist())
        rows = db.execute(
            "SELECT passage, data FROM json_each(?) CROSS JOIN vectors ON passage = value WHERE model = ?",
            (unread, model),
        ).fetchall()
        if rows:
            ids = np.concatenate([ids, [row[0] for row in rows]])
            read = np.frombuffer(b"".join(row[1] for row in rows), "<f2").reshape(len(rows), -1)
            matrix = np.concatenate([matrix, read]) if len(matrix) else read
        self._kept[model] = (oldest, ids, matrix)
        slices = (matrix[start : start + SCAN_ROWS].astype(np.float32) for start in range(0, len(ids), SCAN_ROWS))
        return ids, np.concatenate([np.empty(0, np.float32), *(np.einsum("ij,j->i", part, query) for part in slices)])
