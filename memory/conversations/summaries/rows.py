"""Observations and summaries as records, inside the caller's transaction. What the owner changed is left alone."""

import json
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from memory.conversations import turns
from memory.conversations.summaries.observations import Observation
from memory.conversations.turns import Turn
from memory.inputs import Draft
from memory.store import audit, passage_table, provenance, rows
from memory.store.database import EACH, each
from memory.store.jobs import Urgency
from memory.store.records import Records

RULES, MODEL = "rules", "model"
MAX_FILES_NAMED, MAX_FILES_KEPT = 20, 500
OF_CONVERSATION = "FROM turns JOIN turn_records ON turn = turns.id JOIN records ON seq = record WHERE conversation = ?"


class DerivedRows:
    def __init__(self, records: Records) -> None:
        self._records = records

    def add(
        self,
        db: sqlite3.Connection,
        turn: Turn,
        observation: Observation,
        writer: str,
        ref: str | None = None,
        more_details: Mapping[str, Any] | None = None,
    ) -> int | None:
        """Its row, which it may have had already. None if the owner has forgotten it, or another of its turn's."""
        place = db.execute(
            """SELECT key, muted, session, project FROM turns JOIN conversations ON conversations.id = conversation
               WHERE turns.id = ?""",
            (turn.id,),
        ).fetchone()
        ref = ref or f"observation:{turns.digest(place['session'], place['key'], observation.kind, observation.text)}"
        if known := db.execute("SELECT seq FROM records WHERE ref = ?", (ref,)).fetchone():
            seq = int(known[0])
        elif place["muted"] or audit.is_forgotten(db, ref):
            return None
        else:
            set_by = MODEL if writer == MODEL else "claude" if observation.kind == "task" else "owner"
            details = {
                "kind": observation.kind,
                "files": list(observation.files[:MAX_FILES_NAMED]),
                "writer": writer,
                "source": observation.source,
                **({"subject": observation.subject} if observation.subject else {}),
                **({"set_by": set_by} if observation.statement else {}),
                **(more_details or {}),
            }
            fields = {"tags": [observation.kind], "kind": observation.statement}
            draft = _draft("observation", observation.text, ref, place, observation.at, fields)
            seq = self._records.add_within(db, draft, Urgency.BULK, details)
            db.execute("INSERT INTO turn_records VALUES (?, ?, 'observation')", (seq, turn.id))
            note_files(db, seq, observation.files)
        provenance.set_for(db, seq, [message.seq for message in turn.messages])
        return seq

    def keep_only(self, db: sqlite3.Connection, turn: Turn, writer: str, kept: Collection[int | None]) -> None:
        """Withdraws this writer's other observations of the turn. Tasks stay: a list is applied only once."""
        old = db.execute(
            """SELECT seq FROM turn_records JOIN records ON seq = record WHERE turn = ? AND role = 'observation'
               AND json_extract(details, '$.writer') = ? AND ref NOT GLOB 'task:*'""",
            (turn.id, writer),
        )
        for (seq,) in old.fetchall():
            if seq not in kept and not provenance.is_the_owners(db, seq):
                provenance.withdraw(db, seq)

    def set_summary(
        self, db: sqlite3.Connection, conversation: sqlite3.Row, text: str, details: dict[str, Any], *, force: bool
    ) -> int | None:
        """With `force`, also in place of the owner's or a model's words, because those quote something forgotten."""
        ref = summary_ref(conversation["id"], conversation["session"])
        if not text or audit.is_forgotten(db, ref):
            return None
        held = db.execute(f"SELECT seq, happened, role {OF_CONVERSATION}", (conversation["id"],)).fetchall()
        at = max((row["happened"] for row in held if row["role"] != "observation"), default=conversation["last_active"])
        if old := db.execute("SELECT * FROM records WHERE ref = ?", (ref,)).fetchone():
            seq, writer = int(old["seq"]), json.loads(old["details"]).get("writer")
            models_is_current = writer == MODEL and details["writer"] == RULES and old["happened"] >= at
            if force or not (old["edited"] or old["pinned"] or models_is_current):
                rows.change(db, seq, {"description": text, "happened": at, "edited": False})
            else:
                details = details | {"writer": writer}
            rows.change(db, seq, {"details": json.dumps(details)})
            passage_table.refresh(db, seq, Urgency.BULK)
        else:
            seq = self._records.add_within(
                db, _draft("summary", text, ref, conversation, at, {}), Urgency.BULK, details
            )
        provenance.set_for(db, seq, [row["seq"] for row in held])
        db.execute("DELETE FROM touched_files WHERE record = ?", (seq,))
        note_files(db, seq, edited_files(db, conversation["id"]))
        return seq


def summary_ref(conversation: int, session: str) -> str:
    return f"summary:{conversation}:{session}"


def note_files(db: sqlite3.Connection, seq: int, files: Sequence[str]) -> None:
    """So that a search by file finds this record."""
    db.execute(f"INSERT OR IGNORE INTO touched_files SELECT ?, value FROM {EACH}", (seq, each(files[:MAX_FILES_KEPT])))


def edited_files(db: sqlite3.Connection, conversation: int) -> list[str]:
    """Those that were edited in the most turns first."""
    found = db.execute(
        """SELECT path FROM turns JOIN turn_records ON turn = turns.id JOIN touched_files USING (record)
           WHERE conversation = ? AND role != 'observation' GROUP BY path
           ORDER BY count(DISTINCT turn) DESC, min(at)""",
        (conversation,),
    )
    return [path for (path,) in found]


def _draft(kind: str, text: str, ref: str, place: sqlite3.Row, at: float, fields: Mapping[str, Any]) -> Draft:
    where = {"source": "session", "project": place["project"], "session": place["session"]}
    when = datetime.fromtimestamp(at, UTC).isoformat()
    return Draft.parse({"type": kind, "description": text, "ref": ref, "timestamp": when, **where, **fields})
