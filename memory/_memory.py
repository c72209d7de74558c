"""The memory as one object: it owns a data folder and the threads that work on it."""

import sqlite3
from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from PIL import Image

from memory.backup import salvage
from memory.backup.merge.merge import MergeTarget
from memory.backup.service import Backups
from memory.base.heavy_worker import heavy_worker
from memory.conversations.context.recall import Recaller
from memory.conversations.service import Conversations
from memory.errors import STORAGE_ERRORS, BadInput, NotFound
from memory.maintenance import housekeeping
from memory.maintenance.daily_digest import DailyDigest
from memory.maintenance.reindex import Reindexer
from memory.models import ModelCache
from memory.models.loaded import LoadedModels
from memory.pipeline.describe import PictureDescriber
from memory.pipeline.embed import EmbedJobRunner
from memory.pipeline.read_files import FileJobRunner
from memory.pipeline.vision_endpoint import VisionJobRunner
from memory.record import Record
from memory.search.filters import FilteredRecords
from memory.search.picture_scores import contrasts
from memory.search.query import Answer, Filters, Query
from memory.search.searcher import Searcher
from memory.settings import MemorySettings
from memory.store import audit, data_folder, disk_reserve, ids, jobs
from memory.store.assets import Assets, Upload
from memory.store.climate_readings import ClimateReadings
from memory.store.clock_repair import ClockRepair
from memory.store.erasure import Eraser
from memory.store.event_queue import EventQueue
from memory.store.key_values import KeyValues
from memory.store.links import Links
from memory.store.records import Records
from memory.store.reminders import Reminders
from memory.vectors.chroma.sync import ChromaIndex
from memory.vectors.vector_table import Vector
from memory.views.climate import ClimateHistory, ClimateQuery
from memory.views.gallery import Gallery
from memory.views.timeline import Timeline, TimelineBuilder, TimelineQuery
from workers.clock import Clock
from workers.loop import Loop

FRESH_WAIT_SECONDS = 5.0
STUCK_WRITE_SECONDS = 600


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
        except BaseException:
            self._lock.release()
            raise
        self._indexing = Loop("indexer", self._index_step, unlogged=STORAGE_ERRORS)
        self._reading = Loop("reader", lambda: self._reader.step(), unlogged=STORAGE_ERRORS)
        self._asking = Loop("vision", self._vision_step, unlogged=STORAGE_ERRORS)
        self._fetching = Loop("models", lambda: self._encoders.fetch_step(), unlogged=STORAGE_ERRORS)
        self._loops = [
            self._indexing,
            self._reading,
            self._asking,
            self._fetching,
            Loop("chroma", self._chroma_step, unlogged=STORAGE_ERRORS),
        ]
        self._started = False

        self._assets = Assets(home, settings.storage, self._database)
        self._time = ClockRepair(self._database, self.clock)
        self.records = Records(self._database, self._assets, self._time, settings, self._wake)
        self.links = Links(self._database, settings.zone)
        self._eraser = Eraser(self._database, self._assets, self.clock, self._indexing.wake)
        self.reminders = Reminders(self._database, self.records, self._time)
        self.deliveries = EventQueue(self._database, self.records, settings.zone)
        self.switches = KeyValues(self._database)
        self.readings = ClimateReadings(self._database, self._time)

        self._heavy = heavy_worker()
        self._encoders = LoadedModels(
            settings, ModelCache(settings.models_folder, self._heavy), self.clock, self._indexing.wake
        )
        self._indexer = EmbedJobRunner(home, self._database, self._encoders, self.clock, self._fetching.wake)
        self._reader = FileJobRunner(
            settings, self._database, self._heavy, self._encoders, self.clock,
            on_read=self._indexing.wake, on_missing_model=self._fetching.wake,
        )  # fmt: skip
        self._describer = PictureDescriber(settings, self._database, self._encoders, self.clock, self._wake)
        self._vision = VisionJobRunner(settings, self._database, self.clock)
        self.gallery = Gallery(home, self._database, self.records, self._hurry)
        models = [self._encoders.text_model.name, self._encoders.picture_model.name]
        self._chroma = ChromaIndex(home / "chroma", self._database, models, self.clock, settings.index)
        self._reindexer = Reindexer(self._database, self._assets, self._encoders, self._chroma, self._wake)
        self._searcher = Searcher(settings, self._database, self._encoders, self._chroma)
        recaller = Recaller(settings, self._database, self._encoders, self._chroma, self.clock)
        self.conversations = Conversations(
            settings, self._database, self._assets, self.records, recaller, self.clock, self._indexing.wake
        )
        self.days = DailyDigest(self._database, self.records, self.clock, settings.zone)
        self._eraser.derivers += [self.conversations.journal, self.days]
        self._upkeep = housekeeping.Housekeeping(
            settings.storage, self._database, self._assets, self._time, self._eraser, self.days, self._indexing.wake
        )
        ours = MergeTarget(home, self._database, self._assets, self.days, models, self._wake_all)
        self.backups = Backups(settings, ours, self.clock)
        self._loops += [
            Loop("upkeep", self._upkeep.step, unlogged=STORAGE_ERRORS),
            Loop("backups", self.backups.step, unlogged=STORAGE_ERRORS),
        ]

    def start(self) -> None:
        self._started = True
        self.conversations.start()
        for loop in self._loops:
            loop.start()

    def catch_up(self) -> None:
        """Does all the background work that is due, here and now. For a memory that was not started."""
        self.conversations.catch_up()
        self._encoders.fetch_step()
        while 0 in (self._reader.step(), self._index_step(), self._vision_step()):
            pass
        if self._encoders.missing():  # A file that was just read may be the first to need a model.
            self._encoders.fetch_step()
            while 0 in (self._reader.step(), self._index_step()):
                pass
        self._upkeep.catch_up()
        while self._chroma.step(flush=True):
            pass

    def close(self) -> None:
        self.conversations.close()
        for loop in self._loops:
            loop.stop()
        self.backups.close()
        self._reader.close()
        self._heavy.close()
        self._chroma.close()
        self._reindexer.close()
        for loop in self._loops:
            loop.join(1 if loop is self._asking else 10)  # An endpoint may take minutes to answer.
        self._database.close()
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

    def search(self, query: Query) -> Answer:
        if self._started and (query.query.strip() or query.like) and query.mode != "metadata":
            self._indexer.wait_for_fresh(FRESH_WAIT_SECONDS)
        return self._searcher.search(query, self.now())

    def timeline(self, query: TimelineQuery) -> Timeline:
        with self._database.read() as db:
            return TimelineBuilder(db, self.settings, self._encoders.picture_model.name).timeline(query, self.now())

    def climate(self, query: ClimateQuery) -> ClimateHistory:
        with self._database.read() as db:
            return ClimateHistory.of(db, query, self.now())

    def resemblance(self, images: Sequence[Image.Image], phrases: Sequence[str]) -> Vector:
        """How well each picture (a row) shows each phrase (a column). A search calls -2.7 and above strong.

        Raises:
            ModelUnavailable: while the picture model is missing.
        """
        with self._encoders.picture() as encoder:
            return contrasts(encoder, images, phrases)

    def count(self, filters: Filters) -> int:
        with self._database.read() as db:
            return len(self._matching(db, filters))

    def forget(self, memory_ids: Sequence[str]) -> list[str]:
        """Erases all or none, and returns their ids."""
        return self._eraser.erase(lambda db: [ids.find(db, memory_id) for memory_id in memory_ids])

    def forget_matching(self, filters: Filters, expected: int) -> list[str]:
        """Erases what passes the filters, unless that is no longer the count that the owner agreed to."""

        def choose(db: sqlite3.Connection) -> list[int]:
            if len(seqs := self._matching(db, filters)) != expected:
                raise BadInput(f"{len(seqs):,} memories match now, not {expected:,}, so none was forgotten; ask again")
            return seqs

        return self._eraser.erase(choose)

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
        return self._encoders.downloads()

    def pulse(self) -> None:
        """Raises for the faults that only a restart mends: a write that never ends, and a damaged database."""
        if self._database.damage.is_set:
            raise RuntimeError("the database is damaged")
        if (seconds := self._database.seconds_writing()) > STUCK_WRITE_SECONDS:
            raise RuntimeError(f"one write has held the database for {seconds:.0f} s")

    def status(self) -> dict[str, Any]:
        parts = (self.backups, self._upkeep, self._encoders, self._chroma, self._vision, self.conversations)
        problems = [problem for part in (*parts, self._reindexer) for problem in part.problems()]
        with self._database.read() as db:
            projects = db.execute("SELECT project, count(*) FROM records WHERE project IS NOT NULL GROUP BY project")
            return {
                "counts": dict(map(tuple, db.execute("SELECT type, count(*) FROM records GROUP BY type"))),
                "projects": dict(map(tuple, projects)),
                "readings": db.execute("SELECT count(*) FROM readings").fetchone()[0],
                "pending": jobs.count(db, failed=False),
                "failed": jobs.count(db, failed=True),
                "downloads": self.downloads(),
                **self._upkeep.status(),
                "last_backup": self.backups.status(),
                "problems": [*problems, *jobs.problems(db)],
            }

    def _matching(self, db: sqlite3.Connection, filters: Filters) -> list[int]:
        scope = FilteredRecords(db, filters, self.now(), self.settings.place)
        if scope.is_everything:
            raise BadInput("name ids, or a filter such as a project or a period")
        return scope.newest(-1)

    def _wake(self) -> None:
        for loop in (self._indexing, self._reading, self._asking):
            loop.wake()

    def _wake_all(self) -> None:
        self._wake()
        self.conversations.wake()

    def _hurry(self, seq: int) -> None:
        if self._started:
            self._reader.hurry(seq, self._reading.wake, FRESH_WAIT_SECONDS)

    def _index_step(self) -> float | None:
        described = self._describer.step()
        wait = self._indexer.step()
        return 0 if described else wait

    def _vision_step(self) -> float | None:
        if (wait := self._vision.step()) == 0:
            self._indexing.wake()
        return wait

    def _chroma_step(self) -> float:
        self._assets.require_room()
        return 0 if self._chroma.step() else housekeeping.SECONDS
