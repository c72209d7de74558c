"""The memory as one object: it owns a data folder and the threads that work on it."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Self

from PIL import Image

from memory.backup import salvage
from memory.backup.merge.merge import MergeTarget
from memory.backup.service import Backups
from memory.base.heavy_worker import heavy_worker
from memory.base.tasks import Task, Tasks
from memory.conversations.context.recall import Recaller
from memory.conversations.leftovers import Leftovers
from memory.conversations.service import Conversations
from memory.errors import BadInput, FolderUnusable, NotFound
from memory.maintenance import housekeeping, status
from memory.maintenance.daily_digest import DailyDigest
from memory.maintenance.reindex import Reindexer
from memory.models import ModelCache
from memory.models.loaded import LoadedModels
from memory.models.transcriber import Transcriber
from memory.models.within_deadline import TimeLimit
from memory.pipeline import keeping_up
from memory.pipeline.describe import PictureDescriber
from memory.pipeline.detect import DetectJobRunner
from memory.pipeline.embed import EmbedJobRunner
from memory.pipeline.read_files import FileJobRunner
from memory.pipeline.vision_endpoint import VisionJobRunner
from memory.readers.header_worker import HeaderWorker
from memory.readers.page_worker import PageWorker
from memory.record import Record
from memory.search.filters import FilteredRecords
from memory.search.hits import later_hits
from memory.search.picture_scores import contrasts
from memory.search.query import Answer, Filters, Hit, Query
from memory.search.searcher import Searcher
from memory.search.sightings import may_ask_for_a_thing
from memory.settings import MemorySettings
from memory.store import audit, consequences, data_folder, disk_reserve, ids, jobs, rows
from memory.store.assets import Assets, Upload
from memory.store.climate_readings import ClimateReadings
from memory.store.clock_repair import ClockRepair
from memory.store.erasure import Eraser
from memory.store.event_queue import EventQueue
from memory.store.exported import ExportedRecords
from memory.store.key_values import KeyValues
from memory.store.links import Links
from memory.store.records import Records
from memory.store.reminders import ReminderCopies, Reminders
from memory.things.finder import Finder
from memory.things.service import Things
from memory.vectors.chroma.sync import ChromaIndex
from memory.vectors.model_change import drop_if_model_changed
from memory.vectors.vector_table import Vector
from memory.views import conversation
from memory.views.climate import ClimateHistory, ClimateQuery
from memory.views.gallery import Gallery
from memory.views.timeline import Timeline, TimelineBuilder, TimelineQuery
from workers import speed
from workers.clock import Clock

FRESH_WAIT_SECONDS = 5.0
STUCK_WRITE_SECONDS = 600
JOB_TASKS = ("embed", "read", "vision")
NO_ROOM_TO_START = (
    "The disk that holds {} is full, so the memory cannot be opened. Free a few megabytes outside that folder, and "
    "start again. Nothing has been lost."
)


class Memory:
    """Store through `records` and `readings`, then `search`. Safe to use from any thread.

    What is stored is found by keyword at once, and by meaning once it is indexed: in the background after `start()`
    (or within `with`), or else by calling `catch_up()`.
    """

    def __init__(self, settings: MemorySettings, *, clock: Clock | None = None) -> None:
        """Raises FolderUnusable if another process owns the folder or its database cannot be opened."""
        self.settings = settings
        self.clock = clock or Clock()
        home = settings.home.absolute()
        self._home = home
        self._lock = data_folder.take(home)
        try:
            disk_reserve.release_if_full(home)
            data_folder.settle(home)
            self._database = salvage.open_database(home)
        except BaseException as error:
            self._lock.release()
            cause = error.__cause__ or error
            if isinstance(cause, OSError | sqlite3.OperationalError) and disk_reserve.is_full(home):
                raise FolderUnusable(NO_ROOM_TO_START.format(home)) from error
            raise
        database, clock = self._database, self.clock
        wake_embedder, wake_jobs = partial(self._wake, "embed"), partial(self._wake, *JOB_TASKS)

        self._assets = assets = Assets(home, settings.storage, database)
        clock_repair = ClockRepair(database, clock)
        self._eraser = Eraser(database, assets, clock)
        self._headers = HeaderWorker()
        self.records = Records(database, assets, clock_repair, self._eraser, settings, wake_jobs, self._headers)
        self.exported = ExportedRecords(database, assets, self._headers, self.now, wake_jobs)
        self.links = Links(database, settings.zone)
        self.deliveries = EventQueue(database, self.records, settings.zone)
        self.reminders = Reminders(database, self.records, clock_repair, self.deliveries)
        self.switches = KeyValues(database)
        self.readings = ClimateReadings(database, clock_repair)

        heavy, wake_fetcher = heavy_worker(), partial(self._wake, "models")
        cache, check_model = ModelCache(settings.models_folder, heavy), partial(drop_if_model_changed, database)
        self._models = models = LoadedModels(settings, cache, clock, wake_embedder, check_model)
        self._heavy = heavy
        self.transcriber = Transcriber(models, self._background_paused, wake_fetcher)
        model_names = [models.text_model.name, models.picture_model.name]
        self._embedder = EmbedJobRunner(home, database, models, clock, wake_fetcher)
        self._reader = FileJobRunner(
            settings, database, heavy, models, clock, on_read=wake_embedder, on_missing_model=wake_fetcher
        )
        self._detector = detector = DetectJobRunner(settings, database, heavy, models, clock, self._wake)
        self._describer = PictureDescriber(settings, database, models, clock, wake_jobs, detector.available)
        self._heavy_work = keeping_up.HeavyWork(detector, self._reader, clock)
        finder = Finder(models, detector.ready)
        self.things = Things(detector, finder, lambda: self._tasks.started, self._hurry)
        self._vision = VisionJobRunner(settings, database, clock)
        self._chroma = chroma = ChromaIndex(home / "chroma", database, model_names, clock, settings.index)

        self._searcher = Searcher(settings, database, models, chroma, finder)
        self.gallery = Gallery(home, database, self.records, self._hurry)
        self.pages = PageWorker(settings.files.worker_mb)
        recaller = Recaller(settings, database, models, self._searcher, clock)
        self.conversations = Conversations(
            settings, database, assets, self.records, recaller, self._searcher.later, clock, self._wake
        )
        self.days = DailyDigest(database, self.records, clock, settings.zone)

        self._eraser.derived += [ReminderCopies(), self.conversations.journal, self.days]
        self.on_erasure(partial(self._wake, "embed", "distil"))
        self._reindexer = Reindexer(database, assets, models, chroma, wake_jobs)
        self._housekeeping = tidy = housekeeping.Housekeeping(
            settings.storage, database, assets, clock_repair, self._eraser, self.days, wake_embedder
        )
        target = MergeTarget(home, database, assets, self.days, model_names, self._on_merged)
        self.backups = Backups(settings, target, clock)

        # They catch up, close and report their problems in this order.
        self._tasks = Tasks(
            [
                Task("backups", self.backups.step, self.backups.problems, self.backups.close, catch_up=lambda: None),
                Task("housekeeping", tidy.step, tidy.problems, catch_up=tidy.catch_up),
                *self.conversations.tasks(),
                Task("read", self._heavy_work.step, close=self._stop_reading),
                Task("models", models.fetch_step, models.problems, heavy.close),
                Task("idle models", models.free_idle_step, catch_up=lambda: None),
                Task("embed", self._embed_step),
                Task("vision", self._vision_step, self._vision.problems, join_seconds=1),  # it may take minutes
                Task("chroma", self._chroma_step, chroma.problems, chroma.close, catch_up=self._flush_chroma),
            ]
        )

    def start(self) -> None:
        self._tasks.start()

    def catch_up(self) -> None:
        """Does all the background work that is due, here and now. For a memory that was not started."""
        self._tasks.catch_up()

    def close(self) -> None:
        self.transcriber.close()
        self._tasks.close()
        self._headers.close()
        self.pages.close()
        self._reindexer.close()
        self._database.close()
        if self._home.exists() and disk_reserve.is_full(self._home):
            disk_reserve.hold_what_fits(self._home)
        self._lock.release()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.clock.now(), self.settings.zone)

    def receive(self, expected_size: int = 0) -> AbstractContextManager[Upload]:
        """Somewhere to write a file's bytes, for `records.add_file` within the same block."""
        return self._assets.receive(expected_size)

    def search(self, query: Query, *, seconds: float | None = None) -> Answer:
        """A model that has not answered after `seconds` is left out, and the answer's notes say so."""
        limit = TimeLimit(seconds)
        if self._tasks.started and (query.query.strip() or query.like) and query.mode != "metadata":
            began = time.monotonic()
            self._embedder.wait_for_fresh(FRESH_WAIT_SECONDS)
            if may_ask_for_a_thing(query.query, self.now()):
                self._detector.wait_for_fresh(FRESH_WAIT_SECONDS - (time.monotonic() - began))
        return self._searcher.search(query, self.now(), limit=limit)

    def may_replace(self, memory_id: str) -> list[Record]:
        """Earlier notes and statements that seem to be on the same subject. Only the caller can tell."""
        if self._tasks.started:
            self._embedder.wait_for_fresh(FRESH_WAIT_SECONDS)
        with self._database.read() as db:
            return rows.load(db, self._searcher.later.before(db, ids.find(db, memory_id)), self.settings.zone)

    def later_than(self, memory_id: str) -> list[Hit]:
        """What came later on the same subject, as a search would name it."""
        with self._database.read() as db:
            seq = ids.find(db, memory_id)
            return later_hits(db, self._searcher.later.after(db, {seq: None}), self.settings.zone).get(seq, [])

    def conversation(self, page: conversation.ConversationPage) -> dict[str, Any]:
        with self._database.read() as db:
            return conversation.read(db, page, self.settings.zone)

    def revision(self) -> int:
        """A number that changes whenever anything stored does, also by background work."""
        return self._database.revision

    def timeline(self, query: TimelineQuery) -> Timeline:
        with self._database.read() as db:
            return TimelineBuilder(db, self.settings, self._models.picture_model.name).timeline(query, self.now())

    def climate(self, query: ClimateQuery) -> ClimateHistory:
        with self._database.read() as db:
            return ClimateHistory.of(db, query, self.now())

    def resemblance(self, images: Sequence[Image.Image], phrases: Sequence[str]) -> Vector:
        """How well each picture (a row) shows each phrase (a column). A search calls -2.7 and above strong.

        Raises:
            ModelUnavailable: while the picture model is missing.
        """
        with self._models.picture() as encoder:
            return contrasts(encoder, images, phrases)

    def count(self, filters: Filters) -> int:
        with self._database.read() as db:
            return len(self._matching(db, filters))

    def forget(self, memory_ids: Sequence[str]) -> list[str]:
        """Erases all or none, and returns their ids."""
        return self._eraser.erase(lambda db: [ids.find(db, memory_id) for memory_id in memory_ids])

    def forget_matching(self, filters: Filters, expected: int) -> list[str]:
        """Erases what passes the filters, and its `leftovers`, unless the count that the owner agreed to is wrong."""
        with self._eraser.transaction() as db:
            if len(seqs := self._matching(db, filters)) != expected:
                raise BadInput(f"{len(seqs):,} memories match now, not {expected:,}, so none was forgotten; ask again")
            leftovers = self._leftovers(db, filters)
            leftovers.erase_tool_calls()
            erased = self._eraser.erase_within(db, seqs)
            leftovers.erase_project()
        return erased

    def leftovers(self, filters: Filters) -> list[str]:
        """In words, what `forget_matching` erases besides records: tool calls with no message, and working memory."""
        with self._database.read() as db:
            return self._leftovers(db, filters).named()

    def consequences(self, memory_ids: Sequence[str], filters: Filters) -> tuple[int, list[str]]:
        """How many these ids name, or else pass the filters, and in words what else forgetting them would change."""
        with self._database.read() as db:
            seqs = list({ids.find(db, memory_id) for memory_id in memory_ids}) or self._matching(db, filters)
            return len(seqs), consequences.of_forgetting(db, seqs)

    def on_erasure(self, listener: Callable[[], object]) -> None:
        """`listener` is called once anything is forgotten or changed, to drop what it holds of the old text."""
        self._eraser.listeners.append(listener)

    def reindex(self, *, embed: bool = False) -> dict[str, Any]:
        """Rebuilds every index while all else goes on, and says what it did. `embed` makes every vector again, too."""
        return self._reindexer.run(embed=embed)

    def trail(self, memory_id: str | None, most: int) -> list[dict[str, Any]]:
        """What was stored, changed and forgotten, the latest first."""
        with self._database.read() as db:
            return audit.latest(db, memory_id and ids.without_stem(memory_id), most, self.settings.zone)

    def file_of(self, record: Record) -> Path:
        if not record.asset_path:
            raise NotFound(f"{record.id} has no file.")
        if not (path := self._home / record.asset_path).exists():
            raise NotFound(f"The file of {record.id} is missing from the data folder. Restore it from a backup.")
        return path

    def picture_of(self, record: Record) -> bytes | None:
        """A JPEG to show, if the record is a picture or a video. `gallery` has more."""
        shown = self.gallery.frame(record)
        return shown[0] if shown else None

    def downloads(self) -> dict[str, float]:
        return self._models.downloads()

    def is_behind_the_camera(self) -> bool:
        """Whether so many watched frames wait for the picture model that no more should be taken."""
        with self._database.read() as db:
            return self._tasks.started and keeping_up.is_behind_the_camera(db, self._models)

    def pulse(self) -> None:
        """Raises for the faults that only a restart repairs: a write that never ends, and a damaged database."""
        if self._database.damage.is_set:
            raise RuntimeError("the database is damaged")
        seconds = self._database.seconds_writing()
        if seconds > STUCK_WRITE_SECONDS and seconds > STUCK_WRITE_SECONDS * speed.stretch():
            raise RuntimeError(f"one write has held the database for {seconds:.0f} s")

    def status(self) -> dict[str, Any]:
        problems = [*self._tasks.problems(), *self._reindexer.problems()]
        with self._database.read() as db:
            return {
                **status.counts(db),
                "downloads": self.downloads(),
                **self._housekeeping.status(),
                "last_backup": self.backups.status(),
                "notices": [
                    *self.conversations.notices(),
                    *self.things.notices(),
                    *keeping_up.notices(db, self._models),
                ],
                "problems": [*problems, *jobs.problems(db)],
            }

    def _matching(self, db: sqlite3.Connection, filters: Filters) -> list[int]:
        scope = FilteredRecords(db, filters, self.now(), self.settings.place)
        if scope.is_everything:
            raise BadInput("name ids, or a filter such as a project or a period")
        return scope.newest(-1)

    def _leftovers(self, db: sqlite3.Connection, filters: Filters) -> Leftovers:
        given = {name for name in Filters.model_fields if getattr(filters, name)} - {"by", "radius_km"}
        if not given or given - {"project", "session", "since", "until", "at"}:
            return Leftovers(db, "0", [], None)
        scope = FilteredRecords(db, filters, self.now(), self.settings.place)
        return Leftovers(db, scope.condition, scope.parameters, filters.project if given == {"project"} else None)

    def _wake(self, *names: str) -> None:
        self._tasks.wake(*names)

    @contextmanager
    def _background_paused(self) -> Iterator[None]:
        with self._tasks.paused(), self._heavy.paused():
            yield

    def _hurry(self, seq: int) -> None:
        if self._tasks.started:
            self._reader.hurry(seq, partial(self._wake, "read"), FRESH_WAIT_SECONDS)

    def _on_merged(self) -> None:
        self._detector.look_for_old_pictures()
        self._wake(*JOB_TASKS, "distil")

    def _stop_reading(self) -> None:
        self._reader.close()
        self._detector.close()

    def _embed_step(self) -> float | None:
        described = self._describer.step()
        wait = self._embedder.step()
        return 0 if described else wait

    def _vision_step(self) -> float | None:
        if (wait := self._vision.step()) == 0:
            self._wake("embed")
        return wait

    def _chroma_step(self) -> float:
        self._assets.require_room()
        return 0 if self._chroma.step() else housekeeping.SECONDS

    def _flush_chroma(self) -> float | None:
        return 0 if self._chroma.step(flush=True) else None
