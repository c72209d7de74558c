"""Chroma in a worker on this machine, with its files in the data folder."""

import shutil
import sqlite3
from collections.abc import Collection
from pathlib import Path

from memory.store.database import Database, get_meta, set_meta
from memory.vectors.chroma.backend import IndexMismatch, Neighbours, QueryDeclined
from memory.vectors.vector_table import Vector
from workers import Worker
from workers.chroma import UNSWEPT

WORK_DEADLINE, QUERY_DEADLINE = 300, 10


class LocalChroma:
    title = "vector index"
    is_remote = False
    batch = 1000

    def __init__(self, folder: Path, database: Database) -> None:
        self._folder = folder
        self._database = database
        self._worker = Worker(
            "index",
            "workers.chroma:Chroma",
            str(folder),
            environment={"ANONYMIZED_TELEMETRY": "False", "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"},
        )
        self._is_busy = False

    def open(self, filled: Collection[str]) -> None:
        if not filled:
            self.stop()
            shutil.rmtree(self._folder, ignore_errors=True)
        with self._database.read() as db:
            sizes_then = get_meta(db, "chroma_sizes", {})
        sizes_now = self._graph_sizes()
        if any(sizes_now.get(name, -1) < size for name, size in sizes_then.items()):
            raise IndexMismatch("a file was cut short")

    def is_open(self, filled: Collection[str]) -> bool:
        return not filled or self._worker.pid is not None

    def add(self, model: str, ids: list[int], vectors: Vector) -> None:
        self._write("add", model, ids, vectors, is_long=len(ids) == self.batch)

    def remove(self, model: str, ids: list[int]) -> None:
        self._write("remove", model, ids, is_long=len(ids) == self.batch)

    def sweep(self) -> bool:
        if has_traces := any(self._folder.glob(f"*{UNSWEPT}")):
            self._write("sweep", is_long=True)
        return has_traces

    def note_write(self, db: sqlite3.Connection, model: str) -> None:
        set_meta(db, "chroma_sizes", self._graph_sizes())

    def count(self, model: str) -> int:
        return int(self._worker.call("count", model, deadline=WORK_DEADLINE))

    def nearest(self, model: str, vectors: Vector, limit: int, *, verifying: bool) -> list[Neighbours]:
        if self._is_busy:
            raise QueryDeclined("a whole batch or a sweep takes longer than a scan")
        deadline = WORK_DEADLINE if verifying else QUERY_DEADLINE
        return list(self._worker.call("nearest", model, vectors, limit, deadline=deadline, exact=not verifying))

    def stop(self) -> None:
        self._worker.stop()

    def close(self) -> None:
        self._worker.close()

    def _write(self, method: str, *arguments: object, is_long: bool) -> None:
        self._is_busy = is_long
        try:
            self._worker.call(method, *arguments, deadline=WORK_DEADLINE)
        finally:
            self._is_busy = False

    def _graph_sizes(self) -> dict[str, int]:
        """These files only ever grow."""
        return {str(path.relative_to(self._folder)): path.stat().st_size for path in self._folder.glob("*/*.bin")}
