"""Keeps each turn's observations and each conversation's summary in step with what was said, and what was forgotten.

Everything here works inside the caller's transaction.
"""

import json
import sqlite3
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from memory.conversations import turns
from memory.conversations.summaries import by_rules
from memory.conversations.summaries.by_rules import Observation, Summary
from memory.conversations.turns import Turn
from memory.inputs import Draft
from memory.store import audit, client_cache, passage_table, provenance, rows
from memory.store.database import EACH, each
from memory.store.jobs import Urgency
from memory.store.records import Records

RULES, MODEL = "rules", "model"
MAX_FILES_NAMED, MAX_FILES_KEPT = 20, 500
TURNS_AT_THE_END, PROMPTS_READ, PROMPT_CHARACTERS = 3, 30, 1500


class SummaryUpdater:
    def __init__(self, records: Records, home: Path) -> None:
        self._records = records
        self._home = home

    def catch_up(self, db: sqlite3.Connection, conversation: int, most_turns: int) -> None:
        """Distils the latest of its stale turns, and sums up."""
        stale = "SELECT id FROM turns WHERE conversation = ? AND stale ORDER BY at DESC LIMIT ?"
        found = db.execute(stale, (conversation, most_turns + 1)).fetchall()
        for (turn,) in found[:most_turns]:
            self._distil(db, turn)
        self._summarise(db, conversation)
        if len(found) <= most_turns:
            db.execute("UPDATE conversations SET summarised = revision WHERE id = ?", (conversation,))

    def before_erasure(self, db: sqlite3.Connection, erased: Sequence[int]) -> None:
        if erased:
            client_cache.drop(self._home)
        held = db.execute(f"SELECT turn, role FROM turn_records WHERE record IN {EACH}", (each(erased),)).fetchall()
        for turn, role in held:
            if role == "observation":
                turns.seal(db, turn)
                db.execute("UPDATE turns SET muted = 1 WHERE id = ?", (turn,))
            else:
                turns.mark_erased(db, turn)
            turns.revise(db, turn)

    def remake(self, db: sqlite3.Connection, affected: Collection[int]) -> set[int]:
        listed = each(affected)
        remade: set[int] = set()
        for (turn,) in db.execute(
            f"SELECT DISTINCT turn FROM turn_records WHERE record IN {EACH}", (listed,)
        ).fetchall():
            remade |= self._distil(db, turn, affected)
        summed_up = f"""SELECT DISTINCT conversations.id FROM records JOIN conversations
                        ON ref = 'summary:' || conversations.id || ':' || conversations.session WHERE seq IN {EACH}"""
        for (conversation,) in db.execute(summed_up, (listed,)).fetchall():
            remade |= self._summarise(db, conversation)
        return remade

    def set_observations(
        self,
        db: sqlite3.Connection,
        turn: Turn,
        observations: Sequence[Observation],
        made_from: Sequence[int],
        writer: str,
        affected: Collection[int] = (),
    ) -> set[int]:
        """Replaces the turn's. One whose title stays keeps its id, its links and the owner's corrections."""
        place = db.execute(
            """SELECT key, muted, session, project FROM turns JOIN conversations ON conversations.id = conversation
               WHERE turns.id = ?""",
            (turn.id,),
        ).fetchone()
        old = db.execute(
            """SELECT seq, ref, pinned FROM turn_records JOIN records ON seq = record
               WHERE turn = ? AND role = 'observation'""",
            (turn.id,),
        ).fetchall()
        known = {row["ref"]: row["seq"] for row in old}
        kept = set()
        for observation in observations:
            ref = f"observation:{turns.digest(place['session'], place['key'], observation.title)}"
            if place["muted"] and ref not in known:
                continue
            details = {"kind": observation.kind, "files": turn.edited[:MAX_FILES_NAMED], "writer": writer}
            if (seq := known.get(ref)) is None:
                draft = _draft("observation", observation.title, ref, place, turn.at, [observation.kind])
                seq = known[ref] = self._records.add_within(db, draft, Urgency.BULK, details)
                db.execute("INSERT INTO turn_records VALUES (?, ?, 'observation')", (seq, turn.id))
            else:
                _rewrite(db, seq, details, {"description": observation.title} if seq in affected else {})
            # What was only read is not named, but leads to what was learnt from it.
            _ground(db, seq, made_from, turn.files if observation.kind == "discovery" else turn.edited)
            kept.add(seq)
        for seq, _, pinned in old:
            if seq not in kept and (seq in affected or not pinned):
                provenance.withdraw(db, seq)
        db.execute("UPDATE turns SET stale = 0, by_model = ? WHERE id = ?", (writer == MODEL, turn.id))
        return kept

    def set_summary(self, db: sqlite3.Connection, conversation: int, summary: Summary, writer: str) -> set[int]:
        place = db.execute("SELECT * FROM conversations WHERE id = ?", (conversation,)).fetchone()
        ref, text = summary_ref(conversation, place["session"]), summary.text()
        if not text or audit.is_forgotten(db, ref):
            return set()
        held = "FROM turns JOIN turn_records ON turn = turns.id JOIN records ON seq = record WHERE conversation = ?"
        made_from = [seq for (seq,) in db.execute(f"SELECT seq {held}", (conversation,))]
        (at,) = db.execute(f"SELECT max(happened) {held}", (conversation,)).fetchone()
        touched = f"SELECT DISTINCT path FROM touched_files WHERE record IN {EACH}"
        files = [path for (path,) in db.execute(touched, (each(made_from),))]
        at, details = at or place["last_active"], {"files": files[:MAX_FILES_NAMED], "writer": writer}
        if known := db.execute("SELECT seq FROM records WHERE ref = ?", (ref,)).fetchone():
            seq = known[0]
            _rewrite(db, seq, details, {"description": text, "happened": at})
        else:
            seq = self._records.add_within(db, _draft("summary", text, ref, place, at, []), Urgency.BULK, details)
        _ground(db, seq, made_from, files)
        return {seq}

    def _distil(self, db: sqlite3.Connection, turn_id: int, affected: Collection[int] = ()) -> set[int]:
        turn = turns.load(db, turn_id)
        earlier = db.execute(
            """SELECT id FROM turns WHERE conversation = (SELECT conversation FROM turns WHERE id = ?) AND at < ?
               ORDER BY at DESC""",
            (turn_id, turn.at),
        ).fetchone()
        before = turns.load(db, earlier[0]) if earlier else None
        observations = by_rules.observe(turn, before)
        # Leaning on the turn before only where it was quoted spares this one when that one is forgotten.
        quotes = before and any(entry.title.startswith(by_rules.QUOTING) for entry in observations)
        made_from = [*turn.messages, *(before.messages if before and quotes else ())]
        return self.set_observations(db, turn, observations, made_from, RULES, affected)

    def _summarise(self, db: sqlite3.Connection, conversation: int) -> set[int]:
        prompts = db.execute(
            """SELECT substr(description, 1, ?) FROM turns JOIN turn_records ON turn = turns.id
               JOIN records ON seq = record WHERE conversation = ? AND role = 'prompt' ORDER BY at LIMIT ?""",
            (PROMPT_CHARACTERS, conversation, PROMPTS_READ),
        ).fetchall()
        last = "SELECT id FROM turns WHERE conversation = ? ORDER BY at DESC LIMIT ?"
        latest = [turns.load(db, turn) for (turn,) in db.execute(last, (conversation, TURNS_AT_THE_END)).fetchall()]
        observed = list(observations_of(db, conversation).values())
        summary = by_rules.summarise([text for (text,) in prompts], observed, latest[::-1])
        return self.set_summary(db, conversation, summary, RULES)


def summary_ref(conversation: int, session: str) -> str:
    return f"summary:{conversation}:{session}"


def observations_of(db: sqlite3.Connection, conversation: int) -> dict[int, Observation]:
    found = db.execute(
        """SELECT seq, json_extract(details, '$.kind'), description FROM turns JOIN turn_records ON turn = turns.id
           JOIN records ON seq = record WHERE conversation = ? AND role = 'observation' ORDER BY at, seq""",
        (conversation,),
    )
    return {seq: Observation(kind=kind, title=title) for seq, kind, title in found}


def _draft(kind: str, text: str, ref: str, place: sqlite3.Row, at: float, tags: list[str]) -> Draft:
    where = {"source": "session", "project": place["project"], "session": place["session"]}
    when = datetime.fromtimestamp(at, UTC).isoformat()
    return Draft.parse({"type": kind, "description": text, "ref": ref, "tags": tags, "timestamp": when} | where)


def _rewrite(db: sqlite3.Connection, seq: int, details: dict[str, Any], columns: dict[str, Any]) -> None:
    rows.change(db, seq, columns | {"details": json.dumps(details)})
    passage_table.refresh(db, seq, Urgency.BULK)


def _ground(db: sqlite3.Connection, seq: int, made_from: Sequence[int], files: Sequence[str]) -> None:
    provenance.set_for(db, seq, made_from)
    db.execute("DELETE FROM touched_files WHERE record = ?", (seq,))
    db.execute(f"INSERT INTO touched_files SELECT ?, value FROM {EACH}", (seq, each(files[:MAX_FILES_KEPT])))
