"""Keeps Chroma in step with the vectors in SQLite, and starts it over when it cannot be trusted.

For each model, SQLite notes the highest vector id that Chroma has taken. Search scans the later ones exactly, and
everything while Chroma is not ready, so nothing here affects what can be found: only how fast.
"""

import logging
import shutil
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from memory.clock import Clock
from memory.index import vectors
from memory.index.recent import RecentVectors
from memory.index.vectors import Vector
from memory.store.database import EACH, Database, each, get_meta, set_meta
from workers import Worker, WorkerError

BATCH = 1000
# Chroma writes about 160 KB for a lone vector, so a trickle is saved up to spare the SD card.
WORTH_A_WRITE = 250
LONGEST_WAIT_SECONDS = 600
# Chroma never reuses a deleted vector's room.
DEAD_SHARE, DEAD_FLOOR = 0.25, 1000
WORK_DEADLINE, QUERY_DEADLINE = 300, 10
NOTICE_SECONDS = 3600
PROBES = 5
log = logging.getLogger(__name__)


class ChromaIndex:
    def __init__(self, folder: Path, database: Database, models: Sequence[str], clock: Clock) -> None:
        self._folder = folder
        self._database = database
        self._models = list(models)
        self._clock = clock
        self._worker = Worker(
            "index",
            "memory.index.chroma_child:Chroma",
            str(folder),
            environment={"ANONYMIZED_TELEMETRY": "False", "OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"},
        )
        self.recent = RecentVectors()
        self._ready = False
        self._generation = 0
        self._wipe_wanted = False
        self._failures = 0
        self._not_before = 0.0
        self._last_write = -float("inf")
        self._damaged_at = -float("inf")
        self._error: str | None = None

    def nearest(self, model: str, query: Vector, most: int) -> tuple[list[tuple[int, float]], int] | None:
        """Vector ids with their cosines, and the highest id that the answer covers. None if Chroma is not ready."""
        generation = self._generation
        with self._database.read() as db:
            covered = self._progress(db).get(model, 0)
        if not self._ready or not covered:
            return None
        try:
            (found,) = self._worker.call("nearest", model, query[None], most, deadline=QUERY_DEADLINE)
        except WorkerError:
            self._ready = False
            return None
        return (found, covered) if generation == self._generation else None

    def step(self, *, flush: bool = False) -> bool:
        """Does one piece of upkeep, and says whether there may be more. `flush` sends even a trickle."""
        if self._clock.uptime() < self._not_before:
            return False
        try:
            if self._wipe_wanted or self._is_bloated_or_foreign():
                self._wipe()
            if not self._ready or self._worker.pid is None:
                self._open()
            worked = self._send(flush)
        except WorkerError as error:
            self._failed(error)
            return self._failures == 1
        if worked:
            self._failures, self._error = 0, None
        return worked

    def rebuild(self) -> None:
        self._wipe_wanted, self._not_before = True, 0.0

    def problems(self) -> list[str]:
        if self._error and self._failures > 1:
            return [f"The vector index is not working ({self._error}). Search scans all vectors instead, more slowly."]
        if self._clock.uptime() - self._damaged_at < NOTICE_SECONDS:
            with self._database.read() as db:
                behind = any(self._unsent(db, model, 1) for model in self._models)
            state = "is being rebuilt" if behind else "has been rebuilt"
            return [f"The vector index (Chroma) was damaged and {state} from the database. Nothing was lost."]
        return []

    def close(self) -> None:
        self._not_before = float("inf")
        self._worker.close()

    def _open(self) -> None:
        self._ready = False
        with self._database.read() as db:
            progress, sizes_then = self._progress(db), get_meta(db, "chroma_sizes", {})
        sizes_now = self._graph_sizes()
        if any(sizes_now.get(name, -1) < size for name, size in sizes_then.items()):
            raise WorkerError("a file was cut short")
        for model, covered in progress.items():
            self._verify(model, covered)
        self._ready, self._error = True, None

    def _verify(self, model: str, covered: int) -> None:
        """Damaged files can open without complaint, so count the vectors and ask for a few known ones."""
        with self._database.read() as db:
            taken = "FROM vectors WHERE model = ? AND id <= ?"
            (expected,) = db.execute(f"SELECT count(*) {taken}", (model, covered)).fetchone()
            probes = [
                db.execute(f"SELECT data {taken} ORDER BY id LIMIT 1 OFFSET ?", (model, covered, offset)).fetchone()[0]
                for offset in range(expected - 1, -1, -max(1, expected // PROBES))
            ]
        if self._worker.call("count", model, deadline=WORK_DEADLINE) < expected:
            raise WorkerError("vectors are missing")
        if probes:
            answers = self._worker.call("nearest", model, vectors.matrix(probes), 10, deadline=WORK_DEADLINE)
            if sum(bool(found) and found[0][1] > 0.99 for found in answers) * 2 < len(probes):
                raise WorkerError("known vectors are not found")

    def _failed(self, error: WorkerError) -> None:
        if self._not_before == float("inf"):
            return
        self._failures += 1
        self._error = str(error)
        if not self._ready or self._failures > 1:
            log.warning("The vector index is damaged (%s); rebuilding it from the database.", error)
            self._wipe_wanted, self._damaged_at = True, self._clock.uptime()
        if self._failures > 1:
            self._not_before = self._clock.uptime() + min(5 * 2 ** min(self._failures - 2, 10), LONGEST_WAIT_SECONDS)
        self._ready = False
        self._worker.stop()

    def _is_bloated_or_foreign(self) -> bool:
        with self._database.read() as db:
            if set(self._progress(db)) - set(self._models):
                return True
            dead = get_meta(db, "chroma_dead", 0) + db.execute("SELECT count(*) FROM discarded_vectors").fetchone()[0]
            if dead < DEAD_FLOOR:
                return False
            return bool(dead > DEAD_SHARE * db.execute("SELECT count(*) FROM vectors").fetchone()[0])

    def _wipe(self) -> None:
        self._ready = False
        self._generation += 1
        self._worker.stop()
        with self._database.write() as db:
            db.execute("DELETE FROM meta WHERE key IN ('chroma_progress', 'chroma_dead', 'chroma_sizes')")
            db.execute("DELETE FROM discarded_vectors")
        shutil.rmtree(self._folder, ignore_errors=True)
        self._wipe_wanted, self._last_write = False, -float("inf")

    def _send(self, flush: bool) -> bool:
        due = flush or self._clock.uptime() - self._last_write > LONGEST_WAIT_SECONDS
        worked = False
        for model in self._models:
            worked |= self._send_new(model, due) | self._send_removals(model, due)
        if worked:
            self._last_write = self._clock.uptime()
        return worked

    def _send_new(self, model: str, due: bool) -> bool:
        with self._database.read() as db:
            ids = self._unsent(db, model, BATCH)
            if len(ids) < (1 if due or model not in self._progress(db) else WORTH_A_WRITE):
                return False
            blobs = db.execute(f"SELECT data FROM vectors WHERE id IN {EACH} ORDER BY id", (each(ids),))
            batch = vectors.matrix(data for (data,) in blobs)
        self._worker.call("add", model, ids, batch, deadline=WORK_DEADLINE)
        with self._database.write(synced=False) as db:
            set_meta(db, "chroma_progress", self._progress(db) | {model: ids[-1]})
            set_meta(db, "chroma_sizes", self._graph_sizes())
        return True

    def _send_removals(self, model: str, due: bool) -> bool:
        with self._database.read() as db:
            found = db.execute("SELECT id FROM discarded_vectors WHERE model = ? LIMIT ?", (model, BATCH))
            ids = [key for (key,) in found]
        if len(ids) < (1 if due else WORTH_A_WRITE):
            return False
        self._worker.call("remove", model, ids, deadline=WORK_DEADLINE)
        with self._database.write(synced=False) as db:
            db.execute(f"DELETE FROM discarded_vectors WHERE id IN {EACH}", (each(ids),))
            set_meta(db, "chroma_dead", get_meta(db, "chroma_dead", 0) + len(ids))
        return True

    def _unsent(self, db: sqlite3.Connection, model: str, most: int) -> list[int]:
        found = db.execute(
            "SELECT id FROM vectors WHERE model = ? AND id > ? ORDER BY id LIMIT ?",
            (model, self._progress(db).get(model, 0), most),
        )
        return [key for (key,) in found]

    def _graph_sizes(self) -> dict[str, int]:
        """These files only ever grow."""
        return {str(path.relative_to(self._folder)): path.stat().st_size for path in self._folder.glob("*/*.bin")}

    @staticmethod
    def _progress(db: sqlite3.Connection) -> dict[str, int]:
        return dict(get_meta(db, "chroma_progress", {}))
