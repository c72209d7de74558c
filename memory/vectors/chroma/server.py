"""Chroma on a server, which others may share: only the collections that belong to this data folder are touched."""

import logging
import shutil
import sqlite3
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from memory.settings import IndexSettings
from memory.store.database import Database
from memory.vectors.chroma.backend import IndexMismatch, IndexMoved, Neighbours, progress
from memory.vectors.chroma.ownership import CollectionOwnership
from memory.vectors.chroma.server_api import WORK_SECONDS, ChromaHttp, RemoteCollection
from memory.vectors.vector_table import Vector
from workers.clock import Clock

RECHECK_SECONDS = 30
SYNC_THRESHOLD = 1000  # Chroma's default: the operations after which it saves a graph.
log = logging.getLogger(__name__)


class ChromaServer:
    is_remote = True
    batch = 250  # A hosted Chroma takes only a few hundred at once.

    def __init__(self, settings: IndexSettings, unused_folder: Path, database: Database, clock: Clock) -> None:
        self._http = ChromaHttp(settings)
        self.title = self._http.title
        self._address = f"{settings.url} {settings.tenant} {settings.database}"
        self._query_seconds = settings.timeout_seconds
        self._unused_folder = unused_folder
        self._database = database
        self._clock = clock
        self._ids: dict[str, str] = {}
        self._checked_at = -float("inf")
        self._announced = ""

    def open(self, filled: Collection[str]) -> None:
        shutil.rmtree(self._unused_folder, ignore_errors=True)
        owned = self._load()
        before = replace(owned)
        if owned.detect_copy(self._database.path):
            owned.abandon()
        if owned != before:
            self._save(owned)
        if not set(filled) <= set(owned.stamps):
            raise IndexMoved("this data folder is a copy")
        if not self._http.has_database():
            self._http.create_database()
        try:
            for model in owned.write_counts:
                self._find(owned, model, is_filled=model in filled)
        except IndexMismatch as error:
            if owned.address != self._address:
                raise IndexMoved("this is another server") from error
            raise
        if owned.address != self._address:
            self._save(replace(owned, address=self._address))
        if owned.owner != self._announced:
            log.info("The index is in the collections %s on the %s.", owned.name("*"), self.title)
        self._checked_at, self._announced = self._clock.uptime(), owned.owner

    def is_open(self, filled: Collection[str]) -> bool:
        """Asks the server now and then, so that an outage is reported even while nothing is written."""
        if self._clock.uptime() - self._checked_at >= RECHECK_SECONDS:
            self.open(filled)
        return True

    def add(self, model: str, ids: list[int], vectors: Vector) -> None:
        self._http.upsert(self._stamped(model), ids, vectors)

    def remove(self, model: str, ids: list[int]) -> None:
        """Chroma only marks a deleted vector, so it is overwritten first. `sweep` takes that to the server's disk."""
        self._http.overwrite(collection := self._stamped(model), ids)
        self._http.delete(collection, ids)

    def sweep(self) -> bool:
        """Deletes ids that no vector has, until Chroma saves its graph and trims its log. No call clears free pages."""
        with self._database.read() as db:
            models = list(progress(db))
        for model in models:
            for first in range(1, SYNC_THRESHOLD + 1, self.batch):
                self._http.delete(self._ids[model], [-number for number in range(first, first + self.batch)])
        return bool(models)

    def note_write(self, db: sqlite3.Connection, model: str) -> None:
        owned = CollectionOwnership.load(db)
        owned.stamps[model] = owned.stamps[model][-1:]
        owned.save(db)

    def count(self, model: str) -> int:
        return self._http.count(self._ids[model])

    def nearest(self, model: str, vectors: Vector, limit: int, *, verifying: bool) -> list[Neighbours]:
        return self._http.query(self._ids[model], vectors, limit, WORK_SECONDS if verifying else self._query_seconds)

    def stop(self) -> None:
        """Nothing runs on this machine."""

    def close(self) -> None:
        self._http.close()

    def _find(self, owned: CollectionOwnership, model: str, *, is_filled: bool) -> RemoteCollection | None:
        """The model's collection if it is current. An outdated one is deleted, or is a mismatch if `is_filled`."""
        found = self._http.find(owned.name(model))
        if found and found.stamp in owned.stamps.get(model, []):
            self._ids[model] = found.id
            return found
        if found and not owned.is_outdated(model, found.stamp):
            log.warning("A copy of this data folder has written to %s, which is left to it.", owned.name(model))
            owned.abandon()
            self._save(owned)
            raise IndexMoved("a copy of this data folder uses the collections")
        if is_filled:
            raise IndexMismatch("it holds older vectors" if found else "a collection is gone")
        if found:
            self._http.drop(owned.name(model))
        return None

    def _stamped(self, model: str) -> str:
        """The id of the model's collection, ready for one write."""
        owned = self._load()
        with self._database.read() as db:
            is_filled = model in progress(db)
        found = self._find(owned, model, is_filled=is_filled)
        stamp = owned.next_stamp(model, found.stamp if found else None)
        self._save(owned)  # Synced first: a stamp lost in a power cut would look like a copy's.
        if found:
            self._http.stamp(found.id, stamp)
        else:
            self._ids[model] = self._http.create(owned.name(model), stamp).id
        return self._ids[model]

    def _load(self) -> CollectionOwnership:
        with self._database.read() as db:
            return CollectionOwnership.load(db)

    def _save(self, owned: CollectionOwnership) -> None:
        with self._database.write() as db:
            owned.save(db)
