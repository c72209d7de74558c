"""Gives each picture and video a description and tags, once its pixels have their vectors."""

import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from memory import readers
from memory.base import images
from memory.errors import Unreadable
from memory.models import ModelUnavailable
from memory.models.catalogue import DETR
from memory.models.loaded import LoadedModels
from memory.pipeline import keeping_up
from memory.pipeline.picture_tags import PictureTags, guess
from memory.pipeline.read_files import plainly_lacks_text
from memory.settings import MemorySettings
from memory.store import detections, extracted, jobs, passage_table
from memory.store.database import Database
from memory.store.extracted import Describer
from memory.store.jobs import Job, Urgency
from memory.text import key_phrases
from memory.vectors import vector_table
from workers.clock import Clock

QUOTED_CHARACTERS = 80
TEXT_CHECK_SIDE = 896


@dataclass
class PictureDescriber:
    settings: MemorySettings
    database: Database
    encoders: LoadedModels
    clock: Clock
    on_more: Callable[[], None]
    detectors: Callable[[], list[str]]

    def step(self) -> bool:
        """Describes one record, and returns whether there was one."""
        with self.database.read() as db:
            if not (due := jobs.next_jobs(db, [jobs.DESCRIBE], self.clock.uptime(), 1)):
                return False
            job = due[0]
            frames = vector_table.of_record(db, job.record, self.encoders.picture_model.name)
            record = db.execute(
                """SELECT type, ingested, describer, path, coalesce(extracted_text, '') = '' AS lacks_text
                   FROM records JOIN assets ON sha256 = asset WHERE seq = ?""",
                (job.record,),
            ).fetchone()
            frame_paths = [path for path, _ in extracted.frames(db, job.record)]
            lacks_text = record["lacks_text"] or extracted.caption_start(db, job.record) == 0
            is_examined = detections.examined(db, [job.record], DETR.name)
            detected = detections.objects_in(db, is_examined)[job.record] if is_examined else None
        guessed = None
        if frames is not None:  # Otherwise the job is queued again once the frames have vectors.
            try:
                with self.encoders.picture() as encoder:
                    guessed = guess(frames, encoder.tag_words, detected)
            except ModelUnavailable:
                return False
        is_new = guessed is not None and record["describer"] not in (Describer.PIXELS, Describer.VISION)
        needs_ocr = is_new and not record["ingested"] and self._holds_text(record["path"])
        if guessed and is_new and record["ingested"] and record["type"] == "image" and lacks_text:
            needs_ocr = guessed.bears_text and plainly_lacks_text(self.settings.home, frame_paths)  # It was skipped.
        with self.database.write(synced=False) as db:
            if guessed and jobs.is_queued(db, job):
                _describe(db, job, guessed)
                if needs_ocr:
                    jobs.enqueue(
                        db, job.record, jobs.OCR, Urgency(job.urgency) if record["ingested"] else Urgency.FRESH
                    )
                    jobs.drop_older_glances(db, jobs.OCR, keeping_up.MAX_UNREAD_GLANCES)
                for detector in self.detectors():
                    detections.enqueue_new(db, detector, job, self.settings.detection.most_photos)
                if is_new and self.settings.vision.url and (record["ingested"] or self.settings.vision.captures):
                    jobs.enqueue(db, job.record, jobs.VISION, Urgency(job.urgency))
            jobs.finish(db, job)
        self.on_more()
        return True

    def _holds_text(self, capture: str) -> bool:
        with suppress(Unreadable):
            return readers.seems_to_hold_text(images.upright(self.settings.home / capture, TEXT_CHECK_SIDE))
        return False


def _describe(db: sqlite3.Connection, job: Job, guessed: PictureTags) -> None:
    kind, text, stray = db.execute(
        "SELECT type, substr(extracted_text, 1, 20000), text_is_stray FROM records WHERE seq = ?", (job.record,)
    ).fetchone()
    caption = ""
    if (start := extracted.caption_start(db, job.record)) is not None:
        text, caption = text[:start], text[start:]
    if stray and guessed.bears_text:
        db.execute("UPDATE records SET text_is_stray = 0 WHERE seq = ?", (job.record,))
        passage_table.refresh(db, job.record, Urgency(job.urgency))
    line = f"A video of {guessed.scene}" if kind == "video" else guessed.scene[0].upper() + guessed.scene[1:]
    tags = guessed.tags
    if text and key_phrases.opening(text) and (guessed.bears_text or not stray):
        line += f": “{key_phrases.opening(text, QUOTED_CHARACTERS)}”"
        tags = key_phrases.filled([*tags[:4], *key_phrases.key_phrases(text)])
    if quoted := key_phrases.opening(caption.partition("\n")[0], QUOTED_CHARACTERS):
        line += f", captioned “{quoted}”"
    extracted.set_description(db, job.record, line, tags, Describer.PIXELS)
