"""What `ChromaIndex` asks of the place where the vectors are held: a folder here, or a server."""

import sqlite3
from collections.abc import Collection
from typing import Protocol

from memory.store.database import get_meta
from memory.vectors.vector_table import Vector

Neighbours = list[tuple[int, float]]


class ChromaUnavailable(Exception):
    """The server cannot be used now, which says nothing about what it holds."""


class QueryDeclined(ChromaUnavailable):
    """It works, but not for this request."""


class IndexMismatch(Exception):
    """What is held is not what was sent."""


class IndexMoved(IndexMismatch):
    """And nothing is wrong: it was sent to another place, or from another data folder."""


class ChromaBackend(Protocol):
    """Any method may raise `ChromaUnavailable`, `IndexMismatch` or a `WorkerError`."""

    title: str
    is_remote: bool
    batch: int

    def open(self, filled: Collection[str]) -> None:
        """`filled` are the models of which it should hold vectors. What an earlier filling left is deleted."""

    def is_open(self, filled: Collection[str]) -> bool: ...

    def add(self, model: str, ids: list[int], vectors: Vector) -> None: ...

    def remove(self, model: str, ids: list[int]) -> None: ...

    def note_write(self, db: sqlite3.Connection, model: str) -> None:
        """Called within the transaction that records an `add` or a `remove` as done."""

    def count(self, model: str) -> int: ...

    def nearest(self, model: str, vectors: Vector, most: int, *, patient: bool) -> list[Neighbours]:
        """For each vector, ids and cosines."""

    def stop(self) -> None:
        """Until the next `open`."""

    def close(self) -> None: ...


def progress(db: sqlite3.Connection) -> dict[str, int]:
    """For each model, the highest vector id that is held."""
    return dict(get_meta(db, "chroma_progress", {}))
