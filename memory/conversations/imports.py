"""Batches from `engram import`: each record and link once, and never one that the owner has forgotten."""

import sqlite3
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from memory.errors import BadInput, NotFound
from memory.inputs import Draft, Label, StrictInput
from memory.store import audit, ids, links
from memory.store.assets import Assets
from memory.store.database import Database
from memory.store.jobs import Urgency
from memory.store.records import MAX_BATCH, Records


class ImportedLink(StrictInput):
    from_id: Label
    relation: Label
    to_id: Label


class ImportBatch(StrictInput):
    """`files` are SHA-256 sums, which are only looked up."""

    records: list[Any] = Field(default=[], max_length=MAX_BATCH)
    links: list[ImportedLink] = Field(default=[], max_length=MAX_BATCH)
    files: list[Annotated[str, Field(pattern="^[0-9a-f]{64}$")]] = Field(default=[], max_length=MAX_BATCH)
    dry_run: bool = False


class Imports:
    def __init__(self, database: Database, assets: Assets, records: Records, on_stored: Callable[[], None]) -> None:
        self._database = database
        self._assets = assets
        self._records = records
        self._on_stored = on_stored

    def take(self, batch: ImportBatch) -> dict[str, Any]:
        """Says of each record and file whether it is `new`, `known` or `forgotten`. A bad record is `refused` alone."""
        outcomes, refused = [], []
        if not batch.dry_run:
            self._assets.require_room()
        with self._database.read() if batch.dry_run else self._database.write() as db:
            for index, given in enumerate(batch.records):
                try:
                    outcomes.append(self._record(db, Draft.parse(given), batch.dry_run))
                except (BadInput, NotFound) as error:
                    outcomes.append("refused")
                    refused.append({"index": index, "error": str(error).encode(errors="replace").decode()})
            linked = 0 if batch.dry_run else sum(_link(db, link) for link in batch.links)
            files = [self._file(db, sha256) for sha256 in batch.files]
        self._on_stored()
        return {"records": outcomes, "refused": refused, "links": linked, "files": files}

    def _record(self, db: sqlite3.Connection, draft: Draft, dry_run: bool) -> str:
        if not draft.ref or not draft.description.strip():
            raise BadInput("an imported record needs a ref and a description")
        if audit.is_forgotten(db, draft.ref):
            return "forgotten"
        if db.execute("SELECT 1 FROM records WHERE ref = ?", (draft.ref,)).fetchone():
            return "known"
        if not dry_run:
            self._records.add_within(db, draft, Urgency.BULK, {})
        return "new"

    def _file(self, db: sqlite3.Connection, sha256: str) -> str:
        return "known" if self._assets.has(db, sha256) else "forgotten" if audit.is_forgotten(db, sha256) else "new"


def _link(db: sqlite3.Connection, link: ImportedLink) -> bool:
    try:
        return links.add_unless_removed(db, ids.find(db, link.from_id), link.relation, ids.find(db, link.to_id))
    except (BadInput, NotFound):
        return False
