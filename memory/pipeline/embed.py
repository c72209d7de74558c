"""Works through the queue, giving each passage its vector."""

import logging
import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path

from memory.base import images
from memory.errors import StorageFull, Unreadable
from memory.models import EndpointFailed, ModelUnavailable
from memory.models.loaded import LoadedModels
from memory.store import jobs, passage_table
from memory.store.database import EACH, Database, each
from memory.store.jobs import Job, Urgency
from memory.store.passage_table import PICTURE, TEXT
from memory.vectors import model_change, vector_table
from memory.vectors.vector_table import Vector
from workers.clock import Clock

# How much is done before the queue is looked at again, so that a fresh note never waits long behind an import.
PASSAGES_PER_STEP = {TEXT: 16, PICTURE: 1}
PICTURE_SIDE = 896
FRESH_AWAITED = 20
MODEL_PAUSE_SECONDS = 1.0
log = logging.getLogger(__name__)


class EmbedJobRunner:
    def __init__(
        self, home: Path, database: Database, encoders: LoadedModels, clock: Clock, on_missing_model: Callable[[], None]
    ) -> None:
        self._home = home
        self._database = database
        self._encoders = encoders
        self._health = encoders.endpoint_health
        self._clock = clock
        self._on_missing_model = on_missing_model
        self._progress = threading.Condition()
        self._models = {TEXT: encoders.text_model, PICTURE: encoders.picture_model}
        with database.write(synced=False) as db:
            jobs.forget_delays(db)
        self._may_hold_retired = True
        with suppress(StorageFull):  # Then `step` goes on with it.
            while self._drop_retired():
                pass

    def step(self) -> float | None:
        """Embeds one batch. Returns the seconds until there is more, or None if that depends on others."""
        if self._drop_retired():
            return 0
        kinds = self._workable_kinds()
        with self._database.read() as db:
            due = jobs.next_jobs(db, kinds, self._clock.uptime(), PASSAGES_PER_STEP[TEXT])
        try:
            if self._health and not (due and due[0].kind == TEXT):
                self._health.check()
            if not due:
                return self._seconds_until_due()
            self._work(due)
        except EndpointFailed:
            pass  # No job caused this, and pictures can still be embedded.
        except ModelUnavailable:
            self._on_missing_model()
            return MODEL_PAUSE_SECONDS
        finally:
            with self._progress:
                self._progress.notify_all()
        return 0

    def wait_for_fresh(self, seconds: float) -> None:
        """Waits until the last few looks and notes are indexed, but not for any that arrive meanwhile."""
        with self._database.read() as db:
            awaited = [
                job
                for kind in self._awaitable_kinds()
                for (job,) in db.execute(
                    "SELECT id FROM jobs WHERE failed = 0 AND kind = ? AND urgency = ? ORDER BY id DESC LIMIT ?",
                    (kind, Urgency.FRESH, FRESH_AWAITED),
                )
            ]

        def done() -> bool:
            with self._database.read() as db:
                return not db.execute(
                    f"SELECT 1 FROM jobs WHERE id IN {EACH} AND attempts = 0 AND kind IN {EACH}",
                    (each(awaited), each(self._awaitable_kinds())),
                ).fetchone()

        if awaited:
            with self._progress:
                self._progress.wait_for(done, seconds)

    def _drop_retired(self) -> bool:
        """Drops some of an earlier model's vectors, and returns whether there were any."""
        if self._may_hold_retired:
            with self._database.read() as db:
                retired = model_change.retired_model(db, [model.name for model in self._models.values()])
            if retired:
                with self._database.write(synced=False) as db:
                    model_change.drop(db, retired)
                    jobs.retry_failed(db, TEXT)  # The new model may accept texts that the old one refused.
            self._may_hold_retired = retired is not None
        return self._may_hold_retired

    def _seconds_until_due(self) -> float | None:
        with self._database.read() as db:
            soonest = jobs.seconds_until_due(db, self._workable_kinds(), self._clock.uptime())
        waits = [] if soonest is None else [soonest]
        if self._health and self._health.is_failing:
            waits.append(self._health.seconds_until_retry())
        return max(0.01, min(waits)) if waits else None

    def _awaitable_kinds(self) -> list[str]:
        failing = self._health and self._health.is_failing
        return [kind for kind in self._workable_kinds() if not (failing and kind == TEXT)]

    def _workable_kinds(self) -> list[str]:
        if not self._encoders.wants(self._encoders.picture_model):
            with self._database.read() as db:
                if db.execute("SELECT 1 FROM jobs WHERE kind = ?", (PICTURE,)).fetchone():
                    self._encoders.want(self._encoders.picture_model)
                    self._on_missing_model()
        return [kind for kind, model in self._models.items() if self._encoders.has(model)]

    def _work(self, due: list[Job]) -> None:
        kind = due[0].kind
        health = self._health if kind == TEXT else None
        remote = health.for_indexing() if health else None
        tracking_failures = health.tracking_failures if health else nullcontext
        made: dict[int, Vector] = {}
        if remote and (upcoming := self._upcoming_texts(due)):
            with tracking_failures():
                made = dict(zip(upcoming, remote.passages(list(upcoming.values())), strict=False))
        allowance = len(made) or PASSAGES_PER_STEP[kind]
        finished: list[Job] = []
        failures: list[tuple[Job, Exception]] = []
        for job in due:
            with self._database.read() as db:
                needed = passage_table.without_vectors(db, job.record, kind, allowance + 1)
            try:
                for passage, text in needed[:allowance]:
                    if passage not in made:
                        with tracking_failures():
                            made[passage] = remote.passage(text) if remote else self._embed(kind, text)
            except EndpointFailed:
                break  # and keep what was made
            except ModelUnavailable:
                raise
            except Exception as error:  # noqa: BLE001 - one bad record must not stop the queue
                log.warning("Indexing record %d failed with %s.", job.record, type(error).__name__)
                failures.append((job, error))
            else:
                if len(needed) <= allowance:
                    finished.append(job)
            if (allowance := allowance - len(needed)) <= 0:
                break
        with self._database.write(synced=False) as db:
            if remote and remote.is_stale:
                return  # The model was swapped, and its vectors may have been dropped already.
            for passage, vector in made.items():
                vector_table.save(db, passage, self._models[kind].name, vector)
            for job in finished:
                if kind == PICTURE and jobs.is_queued(db, job):
                    jobs.enqueue(db, job.record, jobs.DESCRIBE, Urgency(job.urgency))
                jobs.finish(db, job)
            for job, failure in failures:
                reason = str(failure)[:200] or type(failure).__name__
                jobs.fail(db, job, reason, self._clock.uptime(), final=isinstance(failure, Unreadable))

    def _upcoming_texts(self, due: list[Job]) -> dict[int, str]:
        with self._database.read() as db:
            return dict(
                pair
                for job in due
                for pair in passage_table.without_vectors(db, job.record, TEXT, PASSAGES_PER_STEP[TEXT])
            )

    def _embed(self, kind: str, text: str) -> Vector:
        if kind == TEXT:
            with self._encoders.text() as text_encoder:
                return text_encoder.passage(text)
        with self._encoders.picture() as picture_encoder:
            return picture_encoder.picture(images.upright(self._home / text, PICTURE_SIDE))
