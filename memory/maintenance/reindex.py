"""`engram reindex`: runs every repair and then rebuilds Chroma, while the memory stays in use."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from memory.errors import BadInput, Unreadable
from memory.maintenance import repairs
from memory.models.loaded import LoadedModels
from memory.store import jobs
from memory.store.assets import Assets
from memory.store.database import Database, get_meta, set_meta
from memory.vectors.chroma.sync import ChromaIndex

# Python's locks are not fair: without a pause, a waiting write might never get its turn.
PAUSE_SECONDS = 0.001
STOPPING = "Engram is stopping, so the reindex was cut short. Nothing was lost; run it again."


@dataclass
class Reindexer:
    database: Database
    assets: Assets
    models: LoadedModels
    chroma: ChromaIndex
    on_jobs: Callable[[], None]
    _running: threading.Lock = field(default_factory=threading.Lock)
    _closing: threading.Event = field(default_factory=threading.Event)

    def run(self, *, embed: bool) -> dict[str, Any]:
        if not self._running.acquire(blocking=False):
            raise BadInput("A reindex is already under way; `engram status` says so until it ends.")
        try:
            self.assets.require_room()
            if embed:
                self._require_models()
            return self._rebuild(embed)
        except sqlite3.DatabaseError as error:
            if not repairs.is_damage(error):
                raise
            raise Unreadable(
                "The database is damaged beyond what a reindex can repair. `engram doctor` says how to restore it."
            ) from error
        finally:
            self._running.release()
            self.on_jobs()

    def problems(self) -> list[str]:
        if self._running.locked():
            return ["A reindex is under way, and search may be slower until it ends."]
        with self.database.read() as db:
            if get_meta(db, "reindexing"):
                return ["A reindex was cut short. Nothing was lost; run `engram reindex` again."]
            if not repairs.finds_by_keyword(db):
                return ["The full-text index is damaged, so search by keyword fails. `engram reindex` rebuilds it."]
        return []

    def close(self) -> None:
        self._closing.set()
        with self._running:
            pass

    def _rebuild(self, embed: bool) -> dict[str, Any]:
        with self.database.write() as db:
            set_meta(db, "reindexing", True)
        repaired = {"indexes": self._repair(repairs.table_indexes)}
        self._repair(repairs.full_text_index)
        repaired["memories"] = self._repair(repairs.passages)
        repaired["keywords"] = self._repair(repairs.keywords)
        repaired["vectors"] = self._repair(repairs.vectors)
        dropped = self._repair(repairs.all_vectors_again) if embed else 0
        with self.database.write(synced=False) as db:
            retried = jobs.retry_failed(db)
            jobs.forget_delays(db)
        self.chroma.rebuild()
        self.on_jobs()
        # Waits only for the vectors that exist now; later ones are left to the background sync.
        goal = self._count("vectors")
        while self.chroma.step(flush=True) and self.chroma.vector_count() < goal:
            self._pause()
        self._pause()
        with self.database.write() as db:
            db.execute("DELETE FROM meta WHERE key = 'reindexing'")
            pending = jobs.count(db, failed=False)
        return {
            "memories": self._count("records"),
            "passages": self._count("passages"),
            "vectors": self.chroma.vector_count(),
            "repaired": repaired,
            "retried": retried,
            "embedding_again": dropped,
            "pending": pending,
            "problems": [*self.models.problems(), *self.chroma.problems()],
        }

    def _repair(self, repair: Callable[[Database], Iterator[int]]) -> int:
        total = 0
        for count in repair(self.database):
            total += count
            self._pause()
        return total

    def _pause(self) -> None:
        if self._closing.wait(PAUSE_SECONDS):
            raise BadInput(STOPPING)

    def _count(self, table: str) -> int:
        with self.database.read() as db:
            return int(db.execute(f"SELECT count(*) FROM {table}").fetchone()[0])

    def _require_models(self) -> None:
        """Refuses to drop vectors whose model is not available to make them again."""
        models = self.models
        with self.database.read() as db:
            for model in (models.text_model, models.picture_model):
                is_used = db.execute("SELECT 1 FROM vectors WHERE model = ?", (model.name,)).fetchone()
                health = models.endpoint_health
                is_failing = model is models.text_model and health and health.is_failing
                if is_used and (is_failing or not models.has(model)):
                    raise BadInput(f"The {model.title} is not available to embed anything again; see `engram status`.")
