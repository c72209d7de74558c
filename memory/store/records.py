"""Storing and changing records. Each method has synced its work when it returns."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

from memory import readers
from memory.errors import BadInput, Forgotten, TooLarge
from memory.geo import places
from memory.inputs import MAX_TAGS, MAX_TEXT_CHARACTERS, Changes, Draft, FileHints, distinct_tags
from memory.readers.header_worker import HeaderWorker
from memory.record import RECORD_TYPES, Record
from memory.settings import MemorySettings
from memory.store import (
    audit,
    extracted,
    file_dates,
    heard,
    ids,
    jobs,
    passage_table,
    provenance,
    rows,
    statements,
    versions,
)
from memory.store.assets import Assets, Upload
from memory.store.clock_repair import ClockRepair
from memory.store.database import EACH, Database, each
from memory.store.erasure import Eraser
from memory.store.jobs import Urgency
from memory.store.links import supersede
from memory.times import parse_period

MAX_BATCH = 1000
FRESH_BATCH = 10


@dataclass(frozen=True)
class SensorContext:
    """What the body knew when a memory was made. No request can set it."""

    simulated: bool = False
    details: Mapping[str, Any] = field(default_factory=dict)
    at_the_body: bool = True
    copy_of: str | None = None  # the id of a record whose words it repeats, and with which it is forgotten


ORDINARY = SensorContext(at_the_body=False)
NO_HINTS = FileHints()


class Records:
    def __init__(
        self,
        database: Database,
        assets: Assets,
        time: ClockRepair,
        eraser: Eraser,
        settings: MemorySettings,
        on_change: Callable[[], None],
        headers: HeaderWorker,
    ) -> None:
        self._headers = headers
        self._database = database
        self._assets = assets
        self._time = time
        self._eraser = eraser
        self._zone = settings.zone
        self._place = settings.place
        self._on_change = on_change

    def add(self, drafts: Sequence[Draft], circumstances: SensorContext = ORDINARY) -> list[Record]:
        """Stores all or none. A known `ref` gives the record that has it, and a forgotten one gives nothing."""
        seqs = [seq for seq in self._add(drafts, circumstances) if seq]
        with self._database.read() as db:
            return rows.load(db, seqs, self._zone)

    def add_for_ids(self, drafts: Sequence[Draft]) -> list[str]:
        """Like `add`, with an id for every draft: for a forgotten `ref`, the one that it had."""
        seqs = self._add(drafts, ORDINARY)
        with self._database.read() as db:
            stored = dict(
                map(tuple, db.execute(f"SELECT seq, id FROM records WHERE seq IN {EACH}", (each(filter(None, seqs)),)))
            )
        return [
            stored.get(seq) or f"{draft.type}_{ids.hashed(draft.ref or '')}"
            for draft, seq in zip(drafts, seqs, strict=True)
        ]

    def _add(self, drafts: Sequence[Draft], circumstances: SensorContext) -> list[int | None]:
        require_batch_size(len(drafts))
        self._require_room(drafts, circumstances)
        urgency = Urgency.FRESH if len(drafts) <= FRESH_BATCH else Urgency.BULK
        with self._database.write() as db:
            seqs: list[int | None] = []
            for number, draft in enumerate(drafts, 1):
                try:
                    if not draft.description.strip():
                        raise BadInput("description is required, and cannot be blank")
                    if draft.ref and audit.is_forgotten(db, draft.ref):
                        seqs.append(None)
                    elif known := _with_ref(db, draft):
                        seqs.append(known)
                    else:
                        seqs.append(self._insert(db, draft, circumstances, urgency))
                except BadInput as error:
                    raise BadInput(f"record {number}: {error}" if len(drafts) > 1 else str(error)) from None
        self._on_change()
        return seqs

    @contextmanager
    def adding(self, draft: Draft, context: SensorContext = ORDINARY) -> Iterator[tuple[sqlite3.Connection, int]]:
        """Inserts a new record. What the block writes is in the same transaction, so a crash leaves both or neither."""
        self._require_room([draft], context)
        with self._database.write() as db:
            yield db, self._insert(db, draft, context, Urgency.FRESH)
        self._on_change()

    def add_within(self, db: sqlite3.Connection, draft: Draft, urgency: Urgency, details: Mapping[str, Any]) -> int:
        """As part of the caller's transaction, who has checked the `ref` and afterwards wakes the indexer."""
        return self._insert(db, draft, SensorContext(details=details, at_the_body=False), urgency)

    def add_capture(self, jpeg: bytes, draft: Draft, circumstances: SensorContext) -> Record:
        """Every capture is a memory of its own, even when its bytes are those of another."""
        with self._assets.receive(len(jpeg)) as upload:
            upload.write(jpeg)
            upload.sync()
            with self._database.write() as db:
                self._assets.place(db, upload, "jpg", self._now())
                seq = self._insert(db, draft, circumstances, Urgency.FRESH, asset=upload.sha256)
                if not passage_table.without_vectors(db, seq, passage_table.PICTURE, most=1):
                    jobs.enqueue(db, seq, jobs.DESCRIBE, Urgency.FRESH)
                (record,) = rows.load(db, [seq], self._zone)
        self._on_change()
        return record

    def add_file(
        self, upload: Upload, draft: Draft, *, automatic: bool = False, hints: FileHints = NO_HINTS
    ) -> tuple[Record, bool]:
        """The record, and whether it was there already; if so, it gains the draft's tags and description.

        Raises:
            Forgotten: if the file was forgotten and the import is `automatic`, not the owner naming it again.
            Unreadable: if its header makes the parser crash or hang.
        """
        if not upload.size:
            raise BadInput("the file is empty")
        kind = self._headers.identify(upload.path, draft.filename or "")
        if kind.refusal:
            raise TooLarge(kind.refusal)
        upload.sync()
        with self._database.write() as db:
            known = self._known_file(db, upload.sha256, draft, automatic, hints)
            if not known or known == _ingested(db, upload.sha256):  # which brings back a file that went missing
                self._assets.place(db, upload, kind.extension, self._now())
            seq = known or self._insert_file(db, upload.sha256, draft, kind, hints)
            if hints.origin:
                versions.note(db, seq, hints.origin)
            (record,) = rows.load(db, [seq], self._zone)
        self._on_change()
        return record, bool(known)

    def add_known_file(
        self, sha256: str, draft: Draft, *, automatic: bool = False, hints: FileHints = NO_HINTS
    ) -> Record | None:
        """Like `add_file` for bytes that are here already, and need not be sent again. None if they are not."""
        with self._database.write() as db:
            if not self._assets.has(db, sha256) and not (automatic and audit.is_forgotten(db, sha256)):
                return None
            seq = self._known_file(db, sha256, draft, automatic, hints)
            if seq and hints.origin:
                versions.note(db, seq, hints.origin)
            record = rows.load(db, [seq], self._zone)[0] if seq else None
        self._on_change()
        return record

    def earlier_versions(self, memory_id: str) -> list[str]:
        """The ids of what this file replaces, the latest first."""
        with self._database.read() as db:
            return versions.earlier(db, ids.find(db, memory_id))

    def page(self, after: int, most: int) -> tuple[list[dict[str, Any]], int]:
        """Records in the order stored, with their links, sources and spots, and the `after` for the next ones."""
        found: list[dict[str, Any]] = []
        characters = 0
        with self._database.read() as db:
            seqs = db.execute("SELECT seq FROM records WHERE seq > ? ORDER BY seq LIMIT ?", (after, most)).fetchall()
            for (after,) in seqs:
                (record,) = rows.load(db, [after], self._zone)
                links = db.execute(
                    "SELECT relation, id AS to_id FROM links JOIN records ON seq = target WHERE origin = ?", (after,)
                )
                spots = [asdict(spot) for spot in extracted.locations(db, after)]
                taught = [
                    {"name": name, "box": json.loads(box), "wrong": bool(wrong)}
                    for name, box, wrong in db.execute(
                        "SELECT name, box, wrong FROM examples WHERE record = ?", (after,)
                    )
                ]
                sources = db.execute(
                    "SELECT id FROM sources JOIN records ON seq = sources.source WHERE record = ? ORDER BY id", (after,)
                )
                related = {"links": list(map(dict, links)), "sources": [source for (source,) in sources]}
                found.append(record.to_json() | related | {"spots": spots, "taught": taught})
                characters += len(record.description) + len(record.extracted_text or "")
                if characters > MAX_TEXT_CHARACTERS:
                    break
        return found, after

    def get(self, memory_id: str) -> Record:
        with self._database.read() as db:
            return rows.load(db, [ids.find(db, memory_id)], self._zone)[0]

    def update(self, memory_id: str, changes: Changes, *, by: str = "owner") -> Record:
        """Whatever was made from the record follows the change, and removed words leave every file."""
        with self._eraser.transaction(is_a_correction=True) as db:
            with self._eraser.correcting(db, seq := ids.find(db, memory_id)):
                self._change(db, seq, changes, by)
            (record,) = rows.load(db, [seq], self._zone)
        self._on_change()
        return record

    def _change(self, db: sqlite3.Connection, seq: int, changes: Changes, by: str) -> None:
        given = changes.model_dump(exclude_unset=True)
        columns = {name: given[name] for name in (*rows.PLAIN_COLUMNS, "pinned", "done") if name in given}
        columns |= {name: None for name, value in columns.items() if value == "" and name != "description"}
        (before,) = rows.load(db, [seq], self._zone)
        if "timestamp" in given:
            columns |= self._time_columns(given["timestamp"] or "") | {"time_uncertain": False}
            columns["date_from"] = file_dates.GIVEN if before.asset_path else None
        if (
            "place" not in given
            and {"lat", "lon"} & set(given)
            and before.place == places.name_for(before.lat, before.lon)
        ):
            columns["place"] = places.name_for(given.get("lat", before.lat), given.get("lon", before.lon))
        if before.source == "heard" and given.get("source", "heard") != "heard" and by != "owner":
            raise BadInput("only the owner can change the source of what was heard in the room")
        kind = given.get("kind", before.kind)
        _require_a_statement(before.type, kind, done=changes.done)
        if kind != before.kind:
            details = json.dumps(before.details | {"set_by": by})
            columns |= {"statement": kind, "done": changes.done, "details": details}
        rows.change(db, seq, columns | ({"edited": True} if given.keys() - {"pinned"} else {}))
        heard.require_no_authority(db, seq)
        audit.note(db, "changed", seq, self._time.clock.now(), given)
        if "extracted_text" in given:
            extracted.mark_text_as_supplied(db, seq)
        if "tags" in given or kind != before.kind:
            tags = changes.tags if "tags" in given else [tag for tag in before.tags if tag != before.kind]
            rows.set_tags(db, seq, distinct_tags([kind or "", *tags]))
        passage_table.refresh(db, seq, Urgency.FRESH)
        (record,) = rows.load(db, [seq], self._zone)
        if (record.lat is None) != (record.lon is None):
            raise BadInput("lat and lon go together; give both or neither")
        if not record.description.strip() and not record.asset_path:
            raise BadInput("description cannot be blank; forget the memory instead")

    def _require_room(self, drafts: Sequence[Draft], context: SensorContext) -> None:
        """A reminder's firing or snooze may use the space below `storage.min_free_mb`."""
        if not (context.copy_of and all(draft.type == "reminder" for draft in drafts)):
            self._assets.require_room()

    def _insert(
        self,
        db: sqlite3.Connection,
        draft: Draft,
        circumstances: SensorContext,
        urgency: Urgency,
        *,
        asset: str | None = None,
        ingested: bool = False,
    ) -> int:
        replaced = [ids.find(db, memory_id) for memory_id in draft.replaces]
        kind = draft.kind or (statements.kind_to_inherit(db, replaced) if draft.type == "note" and not asset else None)
        _require_a_statement("file" if asset else draft.type, kind, done=draft.done)
        if replaced and "project" not in draft.model_fields_set:  # or a project's rule would come to hold everywhere
            draft = draft.model_copy(update={"project": rows.load(db, replaced, self._zone)[0].project})
        preferred = asset[: ids.DIGITS] if asset and ingested else draft.ref and ids.hashed(draft.ref)
        digits = ids.unused_digits(db, preferred)
        stem = ids.stem_of(draft.filename or "") if ingested else ""
        now, trusted = self._time.stamp(db)
        columns = {name: getattr(draft, name) for name in (*rows.PLAIN_COLUMNS, "type", "pinned", "done")} | {
            "statement": kind,
            "id": "_".join(filter(None, [draft.type, digits, stem])),
            "digits": digits,
            "ref": draft.ref or None,
            "asset": asset,
            "ingested": ingested,
            "stored": now,
            "time_uncertain": not trusted and not draft.timestamp,
            "simulated": circumstances.simulated,
            "details": json.dumps(dict(circumstances.details)),
        }
        columns |= places.whereabouts(draft, self._place if circumstances.at_the_body else None)
        seq = rows.insert(db, columns | (self._time_columns(draft.timestamp) if draft.timestamp else {"happened": now}))
        rows.set_tags(db, seq, distinct_tags([kind or "", *draft.tags]))
        if circumstances.copy_of:
            provenance.set_for(db, seq, [ids.find(db, circumstances.copy_of)])
        for old in replaced:
            supersede(db, seq, old)
        if draft.source == "heard":
            heard.require_no_authority(db, seq)
        audit.note(db, "stored", seq, now)
        passage_table.refresh(db, seq, urgency)
        return seq

    def _insert_file(
        self, db: sqlite3.Connection, sha256: str, draft: Draft, kind: readers.FileInfo, hints: FileHints
    ) -> int:
        seq = self._insert(db, _completed(draft, kind, hints), ORDINARY, Urgency.BULK, asset=sha256, ingested=True)
        if draft.timestamp:
            rows.change(db, seq, {"date_from": file_dates.GIVEN})
        else:
            name = draft.filename or ""
            rows.change(db, seq, file_dates.columns(kind.taken_at, name, hints, self._zone, self._time.clock))
        if job := RECORD_TYPES[kind.type].first_job:
            jobs.enqueue(db, seq, job, Urgency.BULK)
        return seq

    def _known_file(
        self, db: sqlite3.Connection, sha256: str, draft: Draft, automatic: bool, hints: FileHints
    ) -> int | None:
        if seq := _with_ref(db, draft) or _ingested(db, sha256):
            self._enrich(db, seq, draft)
            if not automatic:  # Naming a file again is how its owner asks for another try at reading it.
                db.execute("UPDATE jobs SET failed = 0, attempts = 0, error = NULL WHERE record = ? AND failed", (seq,))
        elif automatic and (audit.is_forgotten(db, sha256) or versions.is_forgotten(db, hints.origin or "")):
            raise Forgotten("this file was forgotten; name it by itself to store it again")
        return seq

    def _enrich(self, db: sqlite3.Connection, seq: int, draft: Draft) -> None:
        (known,) = rows.load(db, [seq], self._zone)
        if draft.tags:
            own_tags = [] if "tags" in known.generated else known.tags
            rows.set_tags(db, seq, distinct_tags([*own_tags, *draft.tags])[:MAX_TAGS])
        own_description = "" if "description" in known.generated else known.description
        if draft.description.strip() and draft.description not in own_description:
            rows.change(db, seq, {"description": f"{own_description}\n{draft.description}".strip()})
        if draft.extracted_text and draft.extracted_text != known.extracted_text:
            rows.change(db, seq, {"extracted_text": draft.extracted_text})
            extracted.mark_text_as_supplied(db, seq)
        (now,) = rows.load(db, [seq], self._zone)
        changed = [
            name for name in ("tags", "description", "extracted_text") if getattr(now, name) != getattr(known, name)
        ]
        if changed or now.generated != known.generated:
            audit.note(db, "changed", seq, self._time.clock.now(), changed)
            passage_table.refresh(db, seq, Urgency.BULK)

    def _now(self) -> datetime:
        return datetime.fromtimestamp(self._time.clock.now(), self._zone)

    def _time_columns(self, text: str) -> dict[str, Any]:
        try:
            return rows.time_columns(parse_period(text, self._now()).start)
        except BadInput as error:
            raise BadInput(f"timestamp: {error}") from None


def require_batch_size(count: int) -> None:
    if count > MAX_BATCH:
        raise TooLarge(f"{count:,} records are too many for one call; send at most {MAX_BATCH:,}")


def _require_a_statement(record_type: str, kind: str | None, *, done: bool) -> None:
    if kind and record_type not in ("note", "observation"):
        raise BadInput(f"only a note or an observation can be a {kind}; remember it as a note")
    if done and kind != "task":
        raise BadInput("only a task can be done; this memory's kind is not task")


def _completed(draft: Draft, kind: readers.FileInfo, hints: FileHints) -> Draft:
    """With the file's own type and position, or else its sidecar's position, where the caller gave none."""
    found: dict[str, Any] = {} if "type" in draft.model_fields_set else {"type": kind.type}
    if draft.lat is None and kind.lat is not None:
        found |= {"lat": kind.lat, "lon": kind.lon}
    elif draft.lat is None and (hints.sidecar_lat or hints.sidecar_lon):  # Two zeros mean "unknown".
        found |= {"lat": hints.sidecar_lat, "lon": hints.sidecar_lon}
    return draft.model_copy(update=found)


def _with_ref(db: sqlite3.Connection, draft: Draft) -> int | None:
    row = draft.ref and db.execute("SELECT seq FROM records WHERE ref = ?", (draft.ref,)).fetchone()
    return int(row[0]) if row else None


def _ingested(db: sqlite3.Connection, sha256: str) -> int | None:
    """The record of this file. A capture with the same bytes has other digits, and does not count."""
    row = db.execute(
        "SELECT seq FROM records WHERE digits = ? AND asset = ?", (sha256[: ids.DIGITS], sha256)
    ).fetchone()
    return int(row[0]) if row else None
