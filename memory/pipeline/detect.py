"""Works through the pictures that wait for a detector, one at a time, in the heavy worker."""

import json
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from memory.base import images
from memory.base.boxes import Box
from memory.errors import Unreadable
from memory.models import Model, ModelDamaged, ModelUnavailable
from memory.models.catalogue import DETR
from memory.models.detectors import Detr, Examination, OwlPictures
from memory.models.in_use import detectors_in_use
from memory.models.loaded import LoadedModels
from memory.pipeline import crops
from memory.pipeline.read_files import PAUSE_SECONDS, WAIT_FOR_WORKER_SECONDS
from memory.readers import model_slot
from memory.settings import MemorySettings
from memory.store import detections, extracted, jobs
from memory.store.database import EACH, Database, each
from memory.store.jobs import CROP, Job, Urgency
from workers import Worker, WorkerError, WorkerFailed
from workers.clock import Clock

EXAMINE = "memory.pipeline.detect:examine"
EXAMINE_SECONDS = 600.0
PICTURE_SIDE = 896
# A frame is unchanged if no cell of this grid differs by more than the sensor's noise.
GRID, NOISE = (96, 72), 8
log = logging.getLogger(__name__)


def examine(name: str, folder: Path, picture: Path) -> Examination:
    """Runs in the heavy worker, which holds one model at a time."""
    detector: Detr | OwlPictures = model_slot.model(name, lambda: (Detr if name == DETR.name else OwlPictures)(folder))
    return detector.examine(images.upright(picture, PICTURE_SIDE))


@dataclass
class DetectJobRunner:
    settings: MemorySettings
    database: Database
    heavy: Worker
    encoders: LoadedModels
    clock: Clock
    wake: Callable[..., None]

    def __post_init__(self) -> None:
        self._detectors = {model.name: model for model in detectors_in_use(self.settings)}
        self._caught_up: set[str] = set()
        self._progress = threading.Condition()
        self._last_cells = np.zeros(0, np.int16)
        self._last_results: dict[str | Box, Any] = {}
        self._closing = False

    def available(self) -> list[str]:
        """The detectors that are switched on, and are here or may be fetched."""
        may_fetch = self.settings.models.fetch
        return [name for name, model in self._detectors.items() if may_fetch or self.encoders.has(model)]

    def ready(self) -> list[str]:
        return [name for name, model in self._detectors.items() if self.encoders.has(model)]

    def step(self, least: Urgency = Urgency.BACKLOG) -> float | None:
        """Does one job that is at least that urgent. Returns the seconds until there is more, or None."""
        self._queue_old_pictures()
        kinds, now = [*self.ready(), *[CROP] * self.encoders.has(self.encoders.picture_model)], self.clock.uptime()
        with self.database.read() as db:
            waits_for_model = [self._lacks(db, model) for model in self._detectors.values()]
            due = jobs.next_jobs(db, kinds, now, 1)
            if not due or due[0].urgency < least:
                return PAUSE_SECONDS if any(waits_for_model) else jobs.seconds_until_due(db, kinds, now)
            if due[0].urgency == Urgency.BACKLOG and _is_other_work_waiting(db):
                return PAUSE_SECONDS
            frames = extracted.frames(db, due[0].record)
        try:
            return self._run(due[0], self.settings.home.absolute() / frames[0][0] if frames else None)
        finally:
            with self._progress:
                self._progress.notify_all()

    def hurry(self, seq: int, kinds: Sequence[str], seconds: float | None) -> None:
        """Puts a picture first and waits that long for it. With None, the work is done on this thread."""
        waiting = (seq, each(kinds))

        def is_done() -> bool:
            with self.database.read() as db:
                query = f"SELECT 1 FROM jobs WHERE record = ? AND kind IN {EACH} AND attempts = 0"
                return not db.execute(query, waiting).fetchone()

        with self.database.write(synced=False) as db:
            for kind in set(kinds) - {CROP}:
                detections.enqueue(db, kind, Urgency.FRESH, "seq = ?", seq)
            db.execute(f"UPDATE jobs SET urgency = {Urgency.FRESH} WHERE record = ? AND kind IN {EACH}", waiting)
        if seconds is None:
            while not is_done() and self.step(Urgency.FRESH) == 0:
                pass
        else:
            self.wake("read")
            with self._progress:
                self._progress.wait_for(is_done, seconds)

    def wait_for_fresh(self, seconds: float) -> None:
        """Waits until the newest looks are examined. A look is queued for that when it is described."""
        kinds = each([jobs.DESCRIBE, *(ready := self.ready()), CROP])

        def is_done() -> bool:
            with self.database.read() as db:
                query = f"SELECT 1 FROM jobs WHERE failed = 0 AND kind IN {EACH} AND urgency = ? AND attempts = 0"
                return not db.execute(query, (kinds, Urgency.FRESH)).fetchone()

        until = time.monotonic() + seconds
        with self._progress:
            while ready and not is_done() and time.monotonic() < until:
                self._progress.wait(0.1)  # The describer, on another thread, sends no signal.

    def look_for_old_pictures(self) -> None:
        """Call when pictures have come by another way than being stored, as in a merge."""
        self._caught_up = set()

    def close(self) -> None:
        """Call before the worker is closed, so that the current picture is not marked as failed."""
        self._closing = True

    def _queue_old_pictures(self) -> None:
        if self._caught_up != (available := {CROP, *self.available()}):
            self._caught_up = available
            with self.database.read() as db:
                if not db.execute("SELECT 1 FROM records WHERE type = 'image'").fetchone():
                    return
            with self.database.write(synced=False) as db:
                db.execute(f"DELETE FROM jobs WHERE kind IN {EACH}", (each(set(jobs.DETECT) - available),))
                for name in self.available():
                    detections.enqueue_old(db, name, self.settings.detection.most_photos)

    def _lacks(self, db: sqlite3.Connection, model: Model) -> bool:
        wanted = db.execute("SELECT 1 FROM jobs WHERE failed = 0 AND kind = ?", (model.name,)).fetchone()
        lacks = bool(wanted) and not self.encoders.has(model)
        if lacks != self.encoders.wants(model):
            self.encoders.want(model, lacks)
            self.wake("models")
        return lacks

    def _run(self, job: Job, path: Path | None) -> float:
        try:
            if not path:
                raise Unreadable("it has no picture")
            (self._crop if job.kind == CROP else self._detect)(job, path)
        except ModelUnavailable:
            return PAUSE_SECONDS
        except Unreadable:  # The jobs that read and embed the picture report that.
            with self.database.write(synced=False) as db:
                jobs.finish(db, job)
        except WorkerError as error:
            if self._closing:
                return PAUSE_SECONDS
            log.warning("Examining record %d failed with %s.", job.record, getattr(error, "kind", type(error).__name__))
            if isinstance(error, WorkerFailed) and error.kind == ModelDamaged.__name__:
                self.encoders.cache.discard(self._detectors[job.kind])
            with self.database.write(synced=False) as db:
                jobs.fail(db, job, str(error)[:300].rstrip("."), self.clock.uptime(), final=False)
        return 0

    def _open(self, path: Path) -> Image.Image:
        """Drops the last picture's results, unless this one is unchanged from it."""
        image = images.upright(path, PICTURE_SIDE)
        cells = np.asarray(image.resize(GRID, Image.Resampling.BOX), dtype=np.int16)
        if not self._last_cells.size or np.abs(cells - self._last_cells).max() > NOISE:
            self._last_cells, self._last_results = cells, {}
        return image

    def _detect(self, job: Job, path: Path) -> None:
        self._open(path)
        if job.kind not in self._last_results:
            self.heavy.call("run", "os:getpid", deadline=WAIT_FOR_WORKER_SECONDS)
            folder = self.encoders.cache.path(self._detectors[job.kind])
            found = self.heavy.call("run", EXAMINE, job.kind, folder, path, deadline=EXAMINE_SECONDS)
            self._last_results[job.kind] = found
        with self.database.write(synced=False) as db:
            # The job may have been skipped meanwhile, or made more urgent, so the record is asked for.
            if not db.execute("SELECT 1 FROM records WHERE seq = ?", (job.record,)).fetchone():
                return
            urgency = db.execute("DELETE FROM jobs WHERE id = ? RETURNING urgency", (job.id,)).fetchall()
            next_urgency = Urgency(urgency[0][0] if urgency else job.urgency)
            detections.save(db, job.record, job.kind, self._last_results[job.kind])
            if job.kind == DETR.name:
                jobs.enqueue(db, job.record, jobs.DESCRIBE, next_urgency)
            if db.execute("SELECT 1 FROM examples").fetchone():
                jobs.enqueue(db, job.record, CROP, next_urgency)
        self.wake("embed")

    def _crop(self, job: Job, path: Path) -> None:
        with self.database.read() as db:
            wanted = crops.missing(db, job.record, self.encoders)
        if wanted:
            image = self._open(path)
            for box in {box for _, box in wanted} - self._last_results.keys():
                self._last_results[box] = crops.vector_of(image, box, self.encoders)
        with self.database.write(synced=False) as db:
            if jobs.is_queued(db, job):
                made = [(job.record, kind, json.dumps(box), self._last_results[box]) for kind, box in wanted]
                db.executemany("INSERT OR IGNORE INTO crops VALUES (?, ?, ?, ?)", made)
                jobs.finish(db, job)


def _is_other_work_waiting(db: sqlite3.Connection) -> bool:
    """Embedding, that is. Files are read on this thread, before it comes here."""
    query = "SELECT 1 FROM jobs WHERE failed = 0 AND kind = 'picture' AND attempts = 0"
    return db.execute(query).fetchone() is not None
