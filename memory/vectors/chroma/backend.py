"""What `ChromaIndex` needs from Chroma, whether it runs locally or on a server."""

import sqlite3
from collections.abc import Collection
from typing import Protocol

from memory.store.database import get_meta
from memory.vectors.vector_table import Vector

Neighbours = list[tuple[int, float]]


class ChromaUnavailable(Exception):
    """The server cannot be used now, though its data may be intact."""


class QueryDeclined(ChromaUnavailable):
    """Chroma works, but cannot serve this request."""


class IndexMismatch(Exception):
    """The vectors in Chroma are not those that were sent."""


class IndexMoved(IndexMismatch):
    """A mismatch that is not damage: the server has changed, or the data folder was copied."""


class ChromaBackend(Protocol):
    """Any method may raise `ChromaUnavailable`, `IndexMismatch` or a `WorkerError`."""

    title: str
    is_remote: bool
    batch: int

    def open(self, filled: Collection[str]) -> None:
        """`filled` names the models whose vectors Chroma should have. Outdated vectors are deleted."""

    def is_open(self, filled: Collection[str]) -> bool: ...

    def add(self, model: str, ids: list[int], vectors: Vector) -> None: ...

    def remove(self, model: str, ids: list[int]) -> None: ...

    def sweep(self) -> bool:
        """Clears Chroma's files of removed vectors, as far as it can. False if there was nothing to do."""

    def note_write(self, db: sqlite3.Connection, model: str) -> None:
        """Called within the transaction that records an `add` or a `remove` as done."""

    def count(self, model: str) -> int: ...

    def nearest(self, model: str, vectors: Vector, limit: int, *, verifying: bool) -> list[Neighbours]:
        """For each vector, ids and cosines. `verifying` allows more time than a search has."""

    def stop(self) -> None:
        """Frees local resources until the next `open`."""

    def close(self) -> None: ...


def progress(db: sqlite3.Connection) -> dict[str, int]:
    """For each model, the highest vector id that Chroma has."""
    return dict(get_meta(db, "chroma_progress", {}))
