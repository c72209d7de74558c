"""Chroma on a server, which others may share: only the collections that `claim` shows to be ours are touched."""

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

LOOK_AGAIN_SECONDS = 30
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
        self._looked_at = -float("inf")
        self._announced = ""

    def open(self, filled: Collection[str]) -> None:
        shutil.rmtree(self._unused_folder, ignore_errors=True)
        claim = self._claim()
        before = replace(claim)
        if claim.settle_in(self._database.path):
            claim.leave()
        if claim != before:
            self._save(claim)
        if not set(filled) <= set(claim.stamps):
            raise IndexMoved("this data folder is a copy")
        if not self._http.has_database():
            self._http.create_database()
        try:
            for model in claim.turns:
                self._find(claim, model, is_filled=model in filled)
        except IndexMismatch as error:
            if claim.address != self._address:
                raise IndexMoved("this is another server") from error
            raise
        if claim.address != self._address:
            self._save(replace(claim, address=self._address))
        if claim.owner != self._announced:
            log.info("The index is in the collections %s on the %s.", claim.name("*"), self.title)
        self._looked_at, self._announced = self._clock.uptime(), claim.owner

    def is_open(self, filled: Collection[str]) -> bool:
        """Looks now and then, so that trouble shows while nothing is written."""
        if self._clock.uptime() - self._looked_at >= LOOK_AGAIN_SECONDS:
            self.open(filled)
        return True

    def add(self, model: str, ids: list[int], vectors: Vector) -> None:
        self._http.upsert(self._stamped(model), ids, vectors)

    def remove(self, model: str, ids: list[int]) -> None:
        self._http.delete(self._stamped(model), ids)

    def note_write(self, db: sqlite3.Connection, model: str) -> None:
        claim = CollectionOwnership.load(db)
        claim.stamps[model] = claim.stamps[model][-1:]
        claim.save(db)

    def count(self, model: str) -> int:
        return self._http.count(self._ids[model])

    def nearest(self, model: str, vectors: Vector, most: int, *, patient: bool) -> list[Neighbours]:
        return self._http.query(self._ids[model], vectors, most, WORK_SECONDS if patient else self._query_seconds)

    def stop(self) -> None:
        """Nothing runs on this machine."""

    def close(self) -> None:
        self._http.close()

    def _find(self, claim: CollectionOwnership, model: str, *, is_filled: bool) -> RemoteCollection | None:
        """The model's collection as it was left. One that is out of date is deleted, unless it was counted on."""
        found = self._http.find(claim.name(model))
        if found and claim.is_current(model, found.stamp):
            self._ids[model] = found.id
            return found
        if found and not claim.is_outdated(model, found.stamp):
            log.warning("A copy of this data folder has written to %s, which is left to it.", claim.name(model))
            claim.leave()
            self._save(claim)
            raise IndexMoved("a copy of this data folder uses the collections")
        if is_filled:
            raise IndexMismatch("it holds older vectors" if found else "a collection is gone")
        if found:
            self._http.drop(claim.name(model))
        return None

    def _stamped(self, model: str) -> str:
        """The id of the model's collection, ready for one write."""
        claim = self._claim()
        with self._database.read() as db:
            is_filled = model in progress(db)
        found = self._find(claim, model, is_filled=is_filled)
        stamp = claim.next_stamp(model, found.stamp if found else None)
        self._save(claim)  # First, and synced: a stamp that a power cut made us forget would seem a copy's.
        if found:
            self._http.stamp(found.id, stamp)
        else:
            self._ids[model] = self._http.create(claim.name(model), stamp).id
        return self._ids[model]

    def _claim(self) -> CollectionOwnership:
        with self._database.read() as db:
            return CollectionOwnership.load(db)

    def _save(self, claim: CollectionOwnership) -> None:
        with self._database.write() as db:
            claim.save(db)
