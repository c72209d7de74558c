"""Batches from `engram import`: each record and link once, and never one that the owner has forgotten."""

import json
import sqlite3
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

from memory.conversations import imported_copies
from memory.conversations.summaries.rows import note_files
from memory.errors import BadInput, NotFound
from memory.inputs import Draft, Label, StrictInput
from memory.store import audit, ids, links, provenance, versions
from memory.store.assets import Assets
from memory.store.database import Database
from memory.store.jobs import Urgency
from memory.store.records import MAX_BATCH, Records


class ImportedRecord(Draft):
    made_from: list[Label] = []  # the refs of the records that it may quote, and with which it is forgotten
    files: list[Label] = []  # those that it is about
    # Set if `session` is Claude Code's: a prompt word for word, a piece of a transcript, or what a model wrote of it.
    claude_code: Literal["prompt", "transcript", "derived"] | None = None
    repeat: int = Field(default=0, ge=0)
    origin: Label | None = None  # see store/versions.py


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
        """Says of each record and file whether it is `new`, `known`, `captured`, `forgotten` or `refused`."""
        outcomes, refused = [], []
        if not batch.dry_run:
            self._assets.require_room()
        with self._database.read() if batch.dry_run else self._database.write() as db:
            for index, given in enumerate(batch.records):
                try:
                    outcomes.append(self._record(db, ImportedRecord.parse(given), batch.dry_run))
                except (BadInput, NotFound) as error:
                    outcomes.append("refused")
                    refused.append({"index": index, "error": str(error).encode(errors="replace").decode()})
            linked = 0 if batch.dry_run else sum(_link(db, link) for link in batch.links)
            files = [self._file(db, sha256) for sha256 in batch.files]
        self._on_stored()
        return {"records": outcomes, "refused": refused, "links": linked, "files": files}

    def _record(self, db: sqlite3.Connection, draft: ImportedRecord, dry_run: bool) -> str:
        if not (ref := draft.ref) or not draft.description.strip():
            raise BadInput("an imported record needs a ref and a description")
        if draft.session and draft.claude_code in ("prompt", "transcript"):
            ref = imported_copies.ref(draft.session, draft.speaker, draft.description, draft.repeat)
        if audit.is_forgotten(db, ref):
            return "forgotten"
        if draft.origin and versions.is_forgotten(db, draft.origin):
            return "forgotten"
        if known := db.execute("SELECT seq FROM records WHERE ref = ?", (ref,)).fetchone():
            if draft.origin and not dry_run:
                versions.note(db, known[0], draft.origin)
            return "known"
        if outcome := _overlap(db, draft):
            return outcome
        sources = db.execute(
            "SELECT seq, edited FROM records WHERE ref IN (SELECT value FROM json_each(?))",
            (json.dumps(draft.made_from),),
        ).fetchall()
        if any(edited for _, edited in sources) or any(audit.is_forgotten(db, source) for source in draft.made_from):
            return "forgotten"
        if not dry_run:
            details = {"imported": True, "set_by": "model"} if draft.claude_code == "derived" else {}
            seq = self._records.add_within(db, draft.model_copy(update={"ref": ref}), Urgency.BULK, details)
            if sources:
                provenance.set_for(db, seq, [source for source, _ in sources])
            if draft.origin:
                versions.note(db, seq, draft.origin)
            if draft.files:
                note_files(db, seq, [path.replace("\\", "/") for path in draft.files])
        return "new"

    def _file(self, db: sqlite3.Connection, sha256: str) -> str:
        return "known" if self._assets.has(db, sha256) else "forgotten" if audit.is_forgotten(db, sha256) else "new"


def _overlap(db: sqlite3.Connection, draft: ImportedRecord) -> str | None:
    if not (draft.claude_code and draft.session):
        return None
    text = draft.description if draft.claude_code == "prompt" else None
    if draft.claude_code != "derived" and imported_copies.is_captured(db, draft.session, text, draft.repeat):
        return "captured"
    try:
        at = datetime.fromisoformat(draft.timestamp or "").timestamp()
    except ValueError:
        raise BadInput("a record of a Claude Code conversation needs a timestamp in ISO 8601") from None
    return "forgotten" if imported_copies.may_repeat_what_was_forgotten(db, draft.session, at) else None


def _link(db: sqlite3.Connection, link: ImportedLink) -> bool:
    try:
        return links.add_unless_removed(db, ids.find(db, link.from_id), link.relation, ids.find(db, link.to_id))
    except (BadInput, NotFound):
        return False
