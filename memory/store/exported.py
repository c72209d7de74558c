"""Takes back the records that `engram export` wrote, each under its own id."""

import json
import sqlite3
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta, timezone
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from memory.errors import BadInput, NotFound, TooLarge
from memory.inputs import Draft, Label, StrictInput
from memory.readers.header_worker import HeaderWorker
from memory.record import RECORD_TYPES
from memory.store import audit, ids, jobs, passage_table, provenance, rows
from memory.store.assets import Assets, Upload
from memory.store.database import EACH, Database, each
from memory.store.jobs import Urgency

# `waits` for a record that it was made from, without which forgetting could not reach it.
Outcome = Literal["new", "known", "forgotten", "needs_file", "waits"]


class _Details(BaseModel):
    """Those that are computed with. The rest are kept as they come."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)

    temperature_c: float = 0
    humidity_pct: float = 0
    seconds: float = 0
    work: list[str] = []
    sheet: list[str] = []
    day: date = date.min


class _Exported(StrictInput):
    """What a `Draft` may not say. A later release may export more, so other fields are passed over."""

    model_config = ConfigDict(extra="ignore")

    id: str = Field(pattern=r"^[a-z]+_[0-9a-f]{12}(_[a-z0-9-]{1,24})?$")
    timestamp: AwareDatetime
    stored_at: AwareDatetime
    asset_path: Label | None = None
    sha256: str | None = Field(default=None, pattern="^[0-9a-f]{64}$")
    simulated: bool = False
    time_uncertain: bool = False
    date_from: Label | None = None
    details: _Details = _Details()
    generated: list[str] = []
    spots: list[Any] = []
    sources: list[Label] = []

    @property
    def digits(self) -> str:
        return self.id.split("_")[1]


class ExportedRecords:
    def __init__(
        self,
        database: Database,
        assets: Assets,
        headers: HeaderWorker,
        now: Callable[[], datetime],
        on_change: Callable[[], None],
    ) -> None:
        self._database = database
        self._assets = assets
        self._headers = headers
        self._now = now
        self._on_change = on_change

    def add(self, records: Sequence[Any], *, dry_run: bool = False) -> list[dict[str, str]]:
        """The `outcome` of each. A bad record is `refused` by itself, with an `error`."""
        answers = []
        if not dry_run:
            self._assets.require_room()
        with self._database.read() if dry_run else self._database.write() as db:
            for given in records:
                try:
                    record, draft = _parsed(given)
                    outcome = _outcome(db, record, draft)
                    if outcome == "new" and record.asset_path:
                        outcome = "needs_file"
                    elif outcome == "new" and not dry_run:
                        self._insert(db, record, draft, None)
                    answers.append({"outcome": str(outcome)})
                except BadInput as error:
                    answers.append({"outcome": "refused", "error": str(error).encode(errors="replace").decode()})
        self._on_change()
        return answers

    def add_with_file(self, given: Any, upload: Upload) -> Outcome:
        record, draft = _parsed(given)
        if upload.sha256 != record.sha256:
            raise BadInput("its file has changed since the export; `engram ingest` stores it as it is now")
        kind = self._headers.identify(upload.path, draft.filename or "")
        if kind.refusal:
            raise TooLarge(kind.refusal)
        upload.sync()
        with self._database.write() as db:
            if (outcome := _outcome(db, record, draft)) == "new":
                self._assets.place(db, upload, kind.extension, self._now())
                seq = self._insert(db, record, draft, upload.sha256)
                if _is_ingested(record) and (job := RECORD_TYPES[kind.type].first_job):
                    jobs.enqueue(db, seq, job, Urgency.BULK)
                elif not _is_ingested(record) and not passage_table.without_vectors(db, seq, passage_table.PICTURE, 1):
                    jobs.enqueue(db, seq, jobs.DESCRIBE, Urgency.BULK)
        self._on_change()
        return outcome

    def _insert(self, db: sqlite3.Connection, record: _Exported, draft: Draft, asset: str | None) -> int:
        columns = {name: getattr(draft, name) for name in (*rows.PLAIN_COLUMNS, "type", "pinned", "done")}
        columns |= {
            name: getattr(record, name) for name in ("id", "digits", "simulated", "time_uncertain", "date_from")
        }
        columns |= rows.time_columns(record.timestamp.astimezone(timezone(record.timestamp.utcoffset() or timedelta())))
        columns |= {
            "statement": draft.kind,
            "ref": draft.ref or None,
            "asset": asset,
            "ingested": bool(asset) and _is_ingested(record),
            "stored": record.stored_at.timestamp(),
            "details": json.dumps(record.details.model_dump(mode="json", exclude_unset=True)),
        }
        seq = rows.insert(db, columns)
        rows.set_tags(db, seq, draft.tags)
        provenance.set_for(db, seq, [ids.find(db, source) for source in record.sources])
        audit.note(db, "stored", seq, self._now().timestamp())
        passage_table.refresh(db, seq, Urgency.BULK)
        return seq


def _parsed(given: Any) -> tuple[_Exported, Draft]:
    """What was generated, or read from the file, is left out and made again."""
    record = _Exported.parse(given)
    remade = {*record.generated, *(["extracted_text"] if record.spots else [])} if record.asset_path else set()
    draft = Draft.parse({name: given.get(name) for name in Draft.model_fields.keys() - remade - {"replaces"}})
    if not record.id.startswith(f"{draft.type}_"):
        raise BadInput("its id does not begin with its type")
    if not (record.asset_path or draft.description.strip()):
        raise BadInput("it has neither a file nor a description")
    return record, draft


def _is_ingested(record: _Exported) -> bool:
    """A camera's capture has a file too, but its id does not come from it."""
    return (record.sha256 or "").startswith(record.digits)


def _outcome(db: sqlite3.Connection, record: _Exported, draft: Draft) -> Outcome:
    if db.execute("SELECT 1 FROM records WHERE digits = ? OR ref = ?", (record.digits, draft.ref)).fetchone():
        return "known"
    keys = (audit.key_of("id", ids.without_stem(record.id)), draft.ref, _is_ingested(record) and record.sha256)
    if any(audit.is_forgotten(db, key) for key in keys if key):
        return "forgotten"
    try:
        sources = [ids.find(db, source) for source in record.sources]
    except NotFound:
        return "waits"
    # A conversation that was captured here has its own summaries, which are more recent.
    captured = db.execute(f"SELECT 1 FROM turn_records WHERE record IN {EACH}", (each(sources),)).fetchone()
    return "known" if captured else "new"
