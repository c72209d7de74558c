"""Works through the files that wait to be read, one at a time, in the heavy worker and under its limits."""

import logging
import shutil
import sqlite3
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from memory import readers
from memory.base import images
from memory.base.fsync import sync_path
from memory.errors import Unreadable
from memory.models import ModelDamaged
from memory.models.in_use import can_transcribe
from memory.models.loaded import LoadedModels
from memory.pipeline import recheck
from memory.pipeline.read_in_worker import FileContents
from memory.readers import file_info
from memory.readers.formats import PHOTO, format_of
from memory.readers.images import has_text
from memory.readers.result import CAPTION
from memory.settings import MEGABYTE, MemorySettings
from memory.store import extracted, file_dates, jobs, passage_table
from memory.store.database import Database
from memory.store.extracted import THUMBNAIL, Describer
from memory.store.jobs import LISTEN, OCR, PREVIEW, READ, RECHECK, Job, Urgency
from memory.text import key_phrases
from workers import Worker, WorkerError, WorkerFailed
from workers.clock import Clock
from workers.speed import Deadline

# The worker may be preparing a model, and that wait is not the file's fault.
WAIT_FOR_WORKER_SECONDS = 24 * 3600.0
PAUSE_SECONDS = 2.0
MIN_STANDALONE_TITLE_WORDS = 4
# What cameras write. The other formats are mostly screenshots, drawings and scans.
PHOTO_EXTENSIONS = ("jpg", "heic", "heif", "avif", "webp")
TEXT_CHECK_SIDE = 1280
READ_CONTENTS = "memory.pipeline.read_in_worker:read_contents"
HAS_CAPTION = "memory.readers.images.metadata:has_caption"
HEADER_SECONDS = 120.0
log = logging.getLogger(__name__)


class _RecordForgotten(Exception):
    """The record was forgotten while it was being read."""


class _OutOfMemory(Exception):
    """The worker passed its limit on memory."""


@dataclass
class FileJobRunner:
    settings: MemorySettings
    database: Database
    heavy: Worker
    encoders: LoadedModels
    clock: Clock
    on_read: Callable[[], None]
    on_missing_model: Callable[[], None]

    def __post_init__(self) -> None:
        self._home = self.settings.home.absolute()
        self._scratch = self._home / "derived" / "scratch"
        self._progress = threading.Condition()
        self._last_was_speech = False
        self._closing = False
        shutil.rmtree(self._scratch, ignore_errors=True)

    def step(self, condition: str = "1") -> float | None:
        """Reads one file whose job passes the condition. Returns the seconds until there is more, or None."""
        with self.database.read() as db:
            waits_for_model = self._lacks_speech_model(db)
            kinds = [PREVIEW, READ, OCR, RECHECK, *([] if waits_for_model else [LISTEN])]
            if not (due := jobs.next_jobs(db, kinds, self.clock.uptime(), 1, condition)):
                return PAUSE_SECONDS if waits_for_model else jobs.seconds_until_due(db, kinds, self.clock.uptime())
            record = db.execute(
                "SELECT path, filename, ingested FROM records JOIN assets ON sha256 = asset WHERE seq = ?",
                (due[0].record,),
            ).fetchone()
        try:
            self._prepare_worker(due[0])
        except WorkerError:
            return PAUSE_SECONDS
        try:
            path = self._home / record["path"]
            extension = file_info.stored_extension(path, record["filename"])
            if due[0].kind == RECHECK:
                self._recheck(due[0], path, extension)
            else:
                self._run_job(due[0], path, extension, is_capture=not record["ingested"])
        finally:
            shutil.rmtree(self._scratch, ignore_errors=True)
            with self._progress:
                self._progress.notify_all()
        self.on_read()
        return 0

    def hurry(self, seq: int, wake: Callable[[], None], seconds: float) -> None:
        """Puts a picture that somebody wants to see before the rest of an import, and waits a little for it."""
        waiting = "record = ? AND kind = ? AND attempts = 0"

        def is_done() -> bool:
            with self.database.read() as db:
                return not db.execute(f"SELECT 1 FROM jobs WHERE {waiting}", (seq, PREVIEW)).fetchone()

        if not is_done():
            with self.database.write(synced=False) as db:
                db.execute(f"UPDATE jobs SET urgency = ? WHERE {waiting}", (Urgency.FRESH, seq, PREVIEW))
            wake()
            with self._progress:
                self._progress.wait_for(is_done, seconds)

    def close(self) -> None:
        """Call before the worker is closed, so that the current file is not marked as failed."""
        self._closing = True

    def _lacks_speech_model(self, db: sqlite3.Connection) -> bool:
        wanted = db.execute("SELECT 1 FROM jobs WHERE failed = 0 AND kind = ?", (LISTEN,)).fetchone()
        lacks = bool(wanted) and can_transcribe() and not self.encoders.has(readers.SPEECH_MODEL)
        if lacks != self.encoders.wants(readers.SPEECH_MODEL):
            self.encoders.want(readers.SPEECH_MODEL, lacks)
            self.on_missing_model()
        return lacks

    def _prepare_worker(self, job: Job) -> None:
        self.heavy.call("run", "os:getpid", deadline=WAIT_FOR_WORKER_SECONDS)
        # The speech and the OCR models do not fit into the limit together.
        if (job.kind == LISTEN) != self._last_was_speech and not self.encoders.downloads():
            self.heavy.stop()
        self._last_was_speech = job.kind == LISTEN

    def _recheck(self, job: Job, path: Path, extension: str) -> None:
        has_caption = False
        if format_of(extension).reader == PHOTO:
            with suppress(WorkerError):
                has_caption = self.heavy.call("run", HAS_CAPTION, path, extension, deadline=HEADER_SECONDS)
        if not self._closing:
            with self.database.write(synced=False) as db:
                if jobs.is_queued(db, job):
                    recheck.queue_reading(db, job, extension, has_caption=has_caption)

    def _run_job(self, job: Job, path: Path, extension: str, *, is_capture: bool) -> None:
        try:
            contents = self._read(job, path, extension)
            self._store(job, contents, extension, is_capture=is_capture)
        except _RecordForgotten:
            return
        except (Unreadable, _OutOfMemory, WorkerError, FileNotFoundError) as error:
            if self._closing:
                return
            log.warning("Reading record %d failed with %s.", job.record, getattr(error, "kind", type(error).__name__))
            # The previous file may have caused a crash or the memory use, so a fresh worker tries once more.
            final = isinstance(error, Unreadable) or job.attempts > 0
            with self.database.write(synced=False) as db:
                jobs.fail(db, job, str(error)[:300].rstrip("."), self.clock.uptime(), final=final)

    def _read(self, job: Job, path: Path, extension: str) -> FileContents:
        if not path.exists():
            raise Unreadable("its file is missing from the data folder")
        self._scratch.mkdir(parents=True, exist_ok=True)
        files = self.settings.files
        speech_model = self.encoders.cache.path(readers.SPEECH_MODEL) if job.kind == LISTEN else None
        arguments = (path, extension, self._scratch, speech_model, job.kind in (READ, OCR), files.encodings)
        seconds = files.most_seconds or readers.deadline_seconds(path, extension)
        deadline, watch = seconds + WAIT_FOR_WORKER_SECONDS, self._limit_checker(job, seconds)
        try:
            contents: FileContents = self.heavy.call("run", READ_CONTENTS, *arguments, deadline=deadline, watch=watch)
        except WorkerFailed as error:
            if error.kind == Unreadable.__name__:
                raise Unreadable(str(error)) from None
            if error.kind == ModelDamaged.__name__:
                self.encoders.cache.discard(readers.SPEECH_MODEL)
            raise
        return contents

    def _limit_checker(self, job: Job, seconds: float) -> Callable[[], None]:
        limit_mb = self.settings.files.worker_mb
        too_much = f"reading it takes more than {limit_mb} MB of memory, the limit in files.worker_mb"
        deadline: Deadline | None = None

        def watch() -> None:
            nonlocal deadline
            is_the_owners = bool(self.settings.files.most_seconds)
            deadline = deadline or Deadline(seconds, self.heavy.working_time, exact=is_the_owners)
            if not deadline.left():
                raise Unreadable(f"reading it did not end within {deadline.seconds:.0f} seconds")
            with suppress(psutil.Error):
                if (pid := self.heavy.pid) and psutil.Process(pid).memory_info().rss > limit_mb * MEGABYTE:
                    raise _OutOfMemory(too_much)
            with self.database.read() as db:
                if not jobs.is_queued(db, job):
                    raise _RecordForgotten

        return watch

    def _store(self, job: Job, contents: FileContents, extension: str, *, is_capture: bool) -> None:
        pictures = self._name_pictures(job, contents) if job.kind in (PREVIEW, READ) else {}
        for scratch_path in pictures:
            sync_path(scratch_path)
        is_photograph = job.kind == PREVIEW and extension in PHOTO_EXTENSIONS
        skips_ocr = is_photograph and plainly_lacks_text(self._home, [frame.path for frame in contents.frames])
        with self.database.write() as db:
            if not jobs.is_queued(db, job):
                return
            if pictures:
                self._move_pictures(pictures)
                extracted.set_frames(db, job.record, [(pictures[one.path], one.seconds) for one in contents.frames])
            if contents.taken_at and not is_capture:
                file_dates.set_from_metadata(db, job.record, contents.taken_at, self.settings.zone, self.clock)
            if contents.encoding:
                extracted.set_encoding(db, job.record, contents.encoding)
            # A preview finds only the caption, which must not replace what OCR found earlier.
            text = "" if job.kind == PREVIEW and extracted.locations(db, job.record) else contents.text
            caption_start = next((each.start for each in contents.locations if each.label == CAPTION), None)
            stray = job.kind == OCR and not key_phrases.is_substantial(text[:caption_start])
            stored = bool(text) and extracted.set_text(db, job.record, text, contents.locations, stray=stray)
            has_frames = bool(extracted.frames(db, job.record))
            if not has_frames and job.kind != PREVIEW:
                _describe_by_text(db, job, contents, extension)
            urgency = Urgency.FRESH if is_capture else Urgency.BULK
            passage_table.refresh(db, job.record, urgency, contents.passages if stored else None)
            if has_frames and stored:
                jobs.enqueue(db, job.record, jobs.DESCRIBE, urgency)
            if job.kind == PREVIEW:
                jobs.finish(db, job)
                if not skips_ocr and not extracted.has_supplied_text(db, job.record):
                    jobs.enqueue(db, job.record, LISTEN if readers.needs_speech(extension) else OCR, Urgency.BULK)
            elif contents.problem and not is_capture:  # Blurred writing in a room is no fault.
                jobs.fail(db, job, contents.problem.rstrip("."), self.clock.uptime(), final=True)
            else:
                jobs.finish(db, job)

    def _name_pictures(self, job: Job, contents: FileContents) -> dict[Path, str]:
        folder = extracted.derived_folder(job.record)
        names = {contents.thumbnail: f"{folder}/{THUMBNAIL}"} if contents.thumbnail else {}
        return names | {frame.path: f"{folder}/{number}.jpg" for number, frame in enumerate(contents.frames)}

    def _move_pictures(self, pictures: dict[Path, str]) -> None:
        folder = (self._home / next(iter(pictures.values()))).parent
        folder.mkdir(parents=True, exist_ok=True)
        for scratch_path, relative in pictures.items():
            scratch_path.replace(self._home / relative)
        for changed in (folder, *folder.parents[:2]):
            sync_path(changed)


def plainly_lacks_text(home: Path, frames: Sequence[Path | str]) -> bool:
    with suppress(Unreadable):
        return len(frames) == 1 and not has_text.may_hold_text(images.upright(home / frames[0], TEXT_CHECK_SIDE))
    return False


def _describe_by_text(db: sqlite3.Connection, job: Job, contents: FileContents, extension: str) -> None:
    noun, content = ("recording", "speech") if job.kind == LISTEN else ("document", "text")
    tags = key_phrases.filled(contents.phrases, noun, extension, content if contents.text else f"no {content}")
    opening = key_phrases.opening(contents.prose or contents.text)
    if contents.title:
        limit = key_phrases.LINE_CHARACTERS - len(contents.title) // 2
        rest = key_phrases.opening(opening.removeprefix(contents.title), limit)
        is_short = len(contents.title.split()) < MIN_STANDALONE_TITLE_WORDS
        line = f"{contents.title}: {rest}" if rest and is_short else contents.title
        extracted.set_description(db, job.record, line, tags, Describer.TITLE)
    elif opening:
        line = f"A recording: “{opening}”" if job.kind == LISTEN else opening
        extracted.set_description(db, job.record, line, tags, Describer.TEXT)
    elif not contents.problem:
        extracted.set_description(db, job.record, f"A {noun} with no {content}", tags, Describer.TEXT)
