"""Vectors as SQLite keeps them, and the exact scan."""

import sqlite3
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from memory.store.database import EACH, each

Vector = NDArray[np.float32]
SCAN_ROWS = 512


def save(db: sqlite3.Connection, passage: int, model: str, vector: Vector) -> None:
    """Does nothing if the passage was erased, or embedded for another record, in the meantime."""
    db.execute(
        "INSERT OR IGNORE INTO vectors (passage, model, data) SELECT id, ?, ? FROM passages WHERE id = ?",
        (model, vector.astype("<f2").tobytes(), passage),
    )


def matrix(blobs: Iterable[bytes]) -> Vector:
    rows = list(blobs)
    return np.frombuffer(b"".join(rows), "<f2").reshape(len(rows), -1).astype(np.float32)


def of_passages(db: sqlite3.Connection, model: str, passages: Iterable[int]) -> tuple[list[int], Vector]:
    """The passages that have a vector of this model, and their vectors."""
    found, stored = as_stored(db, model, passages)
    return found, stored.astype(np.float32)


def as_stored(db: sqlite3.Connection, model: str, passages: Iterable[int]) -> tuple[list[int], NDArray[np.float16]]:
    """The same in half the room, for thousands of vectors."""
    found, joined = [], bytearray()
    for passage, data in db.execute(
        f"SELECT passage, data FROM vectors WHERE +model = ? AND passage IN {EACH}", (model, each(passages))
    ):
        found.append(passage)
        joined += data
    return found, np.frombuffer(joined, "<f2").reshape(len(found), -1 if found else 0)


def slices(stored: NDArray[np.floating], rows: NDArray[np.intp]) -> Iterator[Vector]:
    """These rows as float32, a few at a time."""
    for start in range(0, len(rows), SCAN_ROWS):
        yield stored[rows[start : start + SCAN_ROWS]].astype(np.float32, copy=False)


def of_record(db: sqlite3.Connection, seq: int, model: str) -> Vector | None:
    rows = db.execute(
        "SELECT data FROM placements CROSS JOIN vectors USING (passage) WHERE record = ? AND model = ?", (seq, model)
    ).fetchall()
    return matrix(row[0] for row in rows) if rows else None


def scan(rows: sqlite3.Cursor, query: Vector) -> tuple[NDArray[np.int64], Vector]:
    """The ids and cosines of all (id, data) rows, holding only a slice of the vectors at a time."""
    ids: list[int] = []
    cosines = [np.empty(0, np.float32)]
    rows.row_factory = None
    while chunk := rows.fetchmany(SCAN_ROWS):
        keys, blobs = zip(*chunk, strict=True)
        ids.extend(keys)
        cosines.append(np.einsum("ij,j->i", matrix(blobs), query))  # `@` would set BLAS threads spinning.
    return np.array(ids, np.int64), np.concatenate(cosines)
