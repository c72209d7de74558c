"""What gives way when the camera's pictures come faster than the machine works through them."""

import sqlite3
from dataclasses import dataclass

from memory.models.loaded import LoadedModels
from memory.pipeline.detect import DetectJobRunner
from memory.pipeline.read_files import FileJobRunner
from memory.store import detections, jobs
from memory.store.passage_table import PICTURE
from workers.clock import Clock

TURN_SECONDS = 120
MAX_UNINDEXED_GLANCES = 30
# Generous, since nothing reads a skipped frame later, and a long recording may hold the worker for hours.
MAX_UNREAD_GLANCES = 200


@dataclass
class HeavyWork:
    """One thread feeds the heavy worker: a fresh look, else a file, else any other picture.

    Where fresh pictures never end, they take turns with the files.
    """

    detector: DetectJobRunner
    reader: FileJobRunner
    clock: Clock
    _fresh_since: float | None = None

    def step(self) -> float | None:
        now = self.clock.uptime()
        since = now if self._fresh_since is None else self._fresh_since
        is_the_files_turn = (now - since) // TURN_SECONDS % 2
        if is_the_files_turn and (self.reader.step(jobs.OF_AN_INGESTED_FILE) == 0 or self.reader.step() == 0):
            return 0
        if self.detector.step(jobs.Urgency.FRESH) == 0 or self.reader.step(jobs.IS_FRESH) == 0:
            self._fresh_since = since
            return 0
        self._fresh_since = None
        if (wait := self.reader.step()) == 0:
            return 0
        return min((seconds for seconds in (wait, self.detector.step()) if seconds is not None), default=None)


def is_behind_the_camera(db: sqlite3.Connection, models: LoadedModels) -> bool:
    """Never while the picture model is missing: then waiting gains nothing."""
    waiting = jobs.waiting_glances(db, PICTURE) + jobs.waiting_glances(db, jobs.DESCRIBE)
    return waiting >= MAX_UNINDEXED_GLANCES and models.has(models.picture_model)


def notices(db: sqlite3.Connection, models: LoadedModels) -> list[str]:
    def is_full(kind: str, most: int) -> bool:
        return jobs.waiting_glances(db, kind) >= most - 1  # One is just being taken off.

    given_up = {
        "frames are skipped": is_behind_the_camera(db, models),
        "older frames are not examined for small things": any(
            is_full(detector, detections.MAX_WAITING_GLANCES) for detector in jobs.DETECT
        ),
        "the text in older frames is not read": is_full(jobs.OCR, MAX_UNREAD_GLANCES),
    }
    if not (said := " and ".join(words for words, is_so in given_up.items() if is_so)):
        return []
    return [f"Watching makes more work than this machine gets through, so {said}. Raise watch.interval_seconds."]
