"""Keeps Chroma in step with the vectors in SQLite, and starts it over when it cannot be trusted.

For each model, SQLite notes the highest vector id that Chroma has taken. Search scans the later ones exactly, and
everything while Chroma is not ready, so nothing here affects what can be found: only how fast.
Every `meta` key about Chroma begins with `chroma_`, so that a restore can drop them all.
"""

import logging
import sqlite3
import threading
from collections.abc import Sequence
from pathlib import Path

from memory.settings import IndexSettings
from memory.store.database import EACH, Database, each, erasure_count, get_meta, set_meta
from memory.vectors import vector_table
from memory.vectors.chroma import ownership
from memory.vectors.chroma.backend import (
    ChromaBackend,
    ChromaUnavailable,
    IndexMismatch,
    IndexMoved,
    Neighbours,
    QueryDeclined,
    progress,
)
from memory.vectors.chroma.local import LocalChroma
from memory.vectors.chroma.server import ChromaServer
from memory.vectors.vector_table import Vector
from workers import WorkerError
from workers.backoff import BackOff
from workers.clock import Clock

# Chroma writes about 160 KB for a lone vector, so writes are batched to spare the SD card.
WORTH_A_WRITE = 250
MAX_WAIT_SECONDS = 600
MAX_OUTAGE_WAIT_SECONDS = 60
# Chroma never reuses a deleted vector's disk space.
DEAD_SHARE, DEAD_FLOOR = 0.25, 1000
# A sweep writes megabytes, however few vectors were forgotten.
SWEEP_SECONDS = 3600
NOTICE_SECONDS = 3600
PROBES = 5
PROGRESS_KEYS = ["chroma_progress", "chroma_dead", "chroma_sizes", "chroma_start_over"]
NEVER = -float("inf")
log = logging.getLogger(__name__)


class ChromaIndex:
    def __init__(
        self, folder: Path, database: Database, models: Sequence[str], clock: Clock, settings: IndexSettings
    ) -> None:
        self._database = database
        self._models = list(models)
        self._clock = clock
        self._backend: ChromaBackend = (
            ChromaServer(settings, folder, database, clock) if settings.url else LocalChroma(folder, database)
        )
        self._stepping = threading.Lock()
        self._ready = False
        self._closed = False
        self._generation = 0
        self._wipe_wanted = False
        self._faults = BackOff(5, MAX_WAIT_SECONDS, clock.uptime, free_failures=1)
        self._outages = BackOff(2, MAX_OUTAGE_WAIT_SECONDS, clock.uptime)
        self._last_write = NEVER
        self._last_sweep = NEVER
        self._damaged_at = NEVER
        self._error: str | None = None
        self._outage: str | None = None

    def nearest(self, model: str, query: Vector, limit: int) -> tuple[Neighbours, int] | None:
        """Vector ids with their cosines, and the highest id that the answer covers. None if Chroma is not ready."""
        generation = self._generation
        if not self._ready:
            return None
        with self._database.read() as db:
            covered = progress(db).get(model, 0)
        if not covered:
            return None
        try:
            (found,) = self._backend.nearest(model, query[None], limit, verifying=False)
        except QueryDeclined:
            return None
        except (WorkerError, ChromaUnavailable) as error:
            if generation == self._generation and self._ready:
                self._ready = False
                if isinstance(error, ChromaUnavailable):
                    self._went_away(error)
            return None
        self._outages.reset()
        # A higher id is from a write that is under way, or from a database that this one is an older copy of.
        found = [(key, cosine) for key, cosine in found if key <= covered]
        return (found, covered) if generation == self._generation else None

    def step(self, *, flush: bool = False) -> bool:
        """Does one piece of work, and returns whether there may be more. `flush` sends even a small batch."""
        with self._stepping:
            if self._closed or self._faults.seconds_left() or self._outages.seconds_left():
                return False
            try:
                if self._wipe_wanted or self._must_start_over():
                    self._wipe()
                with self._database.read() as db:
                    filled = progress(db)
                if not (self._ready and self._backend.is_open(filled)):
                    self._open(filled)
                worked = self._send(flush)
            except ChromaUnavailable as outage:
                self._went_away(outage)
                return False
            except IndexMoved as reason:
                log.info("The vector index starts over, since %s.", reason)
                self._ready, self._wipe_wanted = False, True
                return True
            except (WorkerError, IndexMismatch) as error:
                self._failed(error)
                return self._faults.failures == 1
            if worked:
                self._faults.reset()
                self._outages.reset()
                self._error = None
            return worked

    def rebuild(self) -> None:
        """Starts over, and the next steps fill it. A server's old vectors are deleted once it is reached."""
        with self._stepping:
            self._wipe()
            self._faults.reset()
            self._outages.reset()
            self._damaged_at = NEVER

    def vector_count(self) -> int:
        """How many vectors Chroma has."""
        with self._database.read() as db:
            return sum(self._count_up_to(db, model, covered) for model, covered in progress(db).items())

    def problems(self) -> list[str]:
        title, is_remote = self._backend.title, self._backend.is_remote
        if self._outage:
            return [
                f"The {title} cannot be used ({self._outage}). Nothing is lost: search scans all vectors instead, "
                "more slowly, and the server is brought up to date when it is back."
            ]
        if self._error and self._faults.failures > 1:
            return [f"The {title} is not working ({self._error}). Search scans all vectors instead, more slowly."]
        if self._clock.uptime() - self._damaged_at < NOTICE_SECONDS:
            with self._database.read() as db:
                behind = self._wipe_wanted or any(self._unsent(db, model, 1) for model in self._models)
            state = "is being rebuilt" if behind else "has been rebuilt"
            what = f"index on the {title} was gone or out of date," if is_remote else f"{title} (Chroma) was damaged"
            return [f"The {what} and {state} from the database. Nothing was lost."]
        return []

    def close(self) -> None:
        self._closed = True
        self._backend.close()

    def _open(self, filled: dict[str, int]) -> None:
        self._ready = False
        self._backend.open(filled)
        for model, covered in filled.items():
            self._verify(model, covered)
        if self._outage:
            log.info("The %s answers again.", self._backend.title)
        self._ready, self._error, self._outage = True, None, None

    def _verify(self, model: str, covered: int) -> None:
        """Damaged files can open without complaint, so count the vectors and ask for a few known ones."""
        with self._database.read() as db:
            expected = self._count_up_to(db, model, covered)
            probes = [
                db.execute(
                    "SELECT data FROM vectors WHERE model = ? AND id <= ? ORDER BY id LIMIT 1 OFFSET ?",
                    (model, covered, offset),
                ).fetchone()[0]
                for offset in range(expected - 1, -1, -max(1, expected // PROBES))
            ]
        if self._backend.count(model) < expected:
            raise IndexMismatch("vectors are missing")
        if probes:
            answers = self._backend.nearest(model, vector_table.matrix(probes), 10, verifying=True)
            if sum(bool(found) and found[0][1] > 0.99 for found in answers) * 2 < len(probes):
                raise IndexMismatch("known vectors are not found")

    def _went_away(self, outage: ChromaUnavailable) -> None:
        self._ready = False
        if self._closed or not self._backend.is_remote:
            return
        if not self._outage:
            log.warning("The %s cannot be used (%s).", self._backend.title, outage)
        self._outage = str(outage)
        self._outages.fail()
        self._backend.stop()

    def _failed(self, error: WorkerError | IndexMismatch) -> None:
        if self._closed:
            return
        self._faults.fail()
        self._error, self._outage = str(error), None
        # A worker that dies once during a write is restarted, with no rebuild.
        if isinstance(error, IndexMismatch) or not self._ready or self._faults.failures > 1:
            log.warning("The vector index is damaged (%s); rebuilding it from the database.", error)
            self._wipe_wanted, self._damaged_at = True, self._clock.uptime()
        self._ready = False
        self._backend.stop()

    def _must_start_over(self) -> bool:
        """After a change of model or of backend, or when much of the index is deleted vectors."""
        with self._database.read() as db:
            if get_meta(db, "chroma_start_over", False) or set(progress(db)) - set(self._models):
                return True
            if get_meta(db, "chroma_on_server", False) != self._backend.is_remote:
                return True
            dead = get_meta(db, "chroma_dead", 0) + db.execute("SELECT count(*) FROM discarded_vectors").fetchone()[0]
            if dead < DEAD_FLOOR:
                return False
            return bool(dead > DEAD_SHARE * db.execute("SELECT count(*) FROM vectors").fetchone()[0])

    def _wipe(self) -> None:
        """Resets the progress in SQLite. The backend deletes the old vectors when next opened, even after a crash."""
        self._ready = False
        self._generation += 1
        self._backend.stop()
        with self._database.write() as db:
            db.execute(f"DELETE FROM meta WHERE key IN {EACH}", (each(PROGRESS_KEYS),))
            db.execute("DELETE FROM discarded_vectors")
            set_meta(db, "chroma_on_server", self._backend.is_remote)
            ownership.outdate(db)
        self._wipe_wanted, self._last_write = False, NEVER

    def _send(self, flush: bool) -> bool:
        due = flush or self._clock.uptime() - self._last_write > MAX_WAIT_SECONDS
        with self._database.read() as db:
            erasures = erasure_count(db)
            is_unswept = erasures != get_meta(db, "chroma_swept", 0)
        must_sweep = is_unswept and (flush or self._clock.uptime() - self._last_sweep > SWEEP_SECONDS)
        removals_due = due or must_sweep or self._backend.is_remote
        worked = False
        for model in self._models:
            # Deletions go to a server at once, so that forgotten data leaves the other machine.
            worked |= self._send_new(model, due) | self._send_removals(model, removals_due)
        if worked:
            self._last_write = self._clock.uptime()
        elif must_sweep:
            if self._backend.sweep():
                self._last_sweep = self._clock.uptime()
            with self._database.write(synced=False) as db:
                set_meta(db, "chroma_swept", erasures)
        return worked

    def _send_new(self, model: str, due: bool) -> bool:
        with self._database.read() as db:
            ids = self._unsent(db, model, self._backend.batch)
            if len(ids) < (1 if due or model not in progress(db) else WORTH_A_WRITE):
                return False
            blobs = db.execute(f"SELECT data FROM vectors WHERE id IN {EACH} ORDER BY id", (each(ids),))
            batch = vector_table.matrix(data for (data,) in blobs)
        self._backend.add(model, ids, batch)
        with self._database.write(synced=False) as db:
            set_meta(db, "chroma_progress", progress(db) | {model: ids[-1]})
            self._backend.note_write(db, model)
        return True

    def _send_removals(self, model: str, due: bool) -> bool:
        with self._database.read() as db:
            found = db.execute("SELECT id FROM discarded_vectors WHERE model = ? LIMIT ?", (model, self._backend.batch))
            ids = [key for (key,) in found]
        if len(ids) < (1 if due else WORTH_A_WRITE):
            return False
        self._backend.remove(model, ids)
        with self._database.write(synced=False) as db:
            db.execute(f"DELETE FROM discarded_vectors WHERE id IN {EACH}", (each(ids),))
            set_meta(db, "chroma_dead", get_meta(db, "chroma_dead", 0) + len(ids))
            self._backend.note_write(db, model)
        return True

    @staticmethod
    def _unsent(db: sqlite3.Connection, model: str, limit: int) -> list[int]:
        found = db.execute(
            "SELECT id FROM vectors WHERE model = ? AND id > ? ORDER BY id LIMIT ?",
            (model, progress(db).get(model, 0), limit),
        )
        return [key for (key,) in found]

    @staticmethod
    def _count_up_to(db: sqlite3.Connection, model: str, covered: int) -> int:
        return int(
            db.execute("SELECT count(*) FROM vectors WHERE model = ? AND id <= ?", (model, covered)).fetchone()[0]
        )
