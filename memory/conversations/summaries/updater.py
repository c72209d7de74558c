"""Keeps observations and summaries in step with what was said, and with what was forgotten.

Everything here works inside the caller's transaction.
"""

import json
import sqlite3
from collections.abc import Collection, Sequence

from memory.conversations import turns
from memory.conversations.summaries import commands, observations, task_lists
from memory.conversations.summaries.rows import MODEL, RULES, DerivedRows, note_files, summary_ref
from memory.conversations.summaries.summary import Summary
from memory.store import passage_table, provenance, rows
from memory.store.correction import Correction
from memory.store.database import EACH, each
from memory.store.jobs import Urgency
from memory.store.records import Records
from memory.text.excerpts import clipped


class SummaryUpdater:
    def __init__(self, records: Records) -> None:
        self.rows = DerivedRows(records)

    def catch_up(self, db: sqlite3.Connection, conversation: int, limit: int) -> None:
        """Observes its latest stale turns. The summary reads all turns, so it waits until none is stale."""
        stale = "SELECT id FROM turns WHERE conversation = ? AND stale ORDER BY at DESC LIMIT ?"
        found = db.execute(stale, (conversation, limit + 1)).fetchall()
        for (turn,) in found[:limit]:
            self._observe(db, turn)
        talk = db.execute("SELECT * FROM conversations WHERE id = ?", (conversation,)).fetchone()
        ref = summary_ref(conversation, talk["session"])
        if len(found) <= limit:
            task_lists.apply_new(db, talk, self.rows)
            db.execute("UPDATE conversations SET summarised = revision WHERE id = ?", (conversation,))
        if len(found) <= limit or not db.execute("SELECT 1 FROM records WHERE ref = ?", (ref,)).fetchone():
            self._summarise(db, talk)

    def before_erasure(self, db: sqlite3.Connection, erased: Sequence[int]) -> None:
        held = db.execute(f"SELECT turn, role FROM turn_records WHERE record IN {EACH}", (each(erased),)).fetchall()
        for turn, role in dict.fromkeys(map(tuple, held)):
            if role == "observation":
                turns.seal(db, turn)
                db.execute("UPDATE turns SET muted = 1 WHERE id = ?", (turn,))
            else:
                turns.mark_erased(db, turn)
            _drop_work(db, turn)

    def after_correction(self, db: sqlite3.Connection, correction: Correction, affected: Collection[int]) -> set[int]:
        """What the rules cannot write again stays, unless it quotes a removed word."""
        held = db.execute("SELECT turn, role FROM turn_records WHERE record = ?", (correction.seq,)).fetchone()
        if held and correction.before["description"] != correction.after["description"]:
            self._follow_correction(db, correction, held["turn"], is_a_message=held["role"] != "observation")
        irreplaceable = db.execute(
            f"""SELECT seq, description, json_extract(details, '$.files') FROM records WHERE seq IN {EACH}
                AND (json_extract(details, '$.writer') = '{MODEL}' OR ref GLOB 'compaction:*' OR ref GLOB 'task:*'
                    OR json_extract(details, '$.kind') IN {observations.FROM_TOOL_CALLS})""",
            (each(affected),),
        )
        return {seq for seq, *texts in irreplaceable if not correction.is_quoted_in(*texts)}

    def _follow_correction(
        self, db: sqlite3.Connection, correction: Correction, turn_id: int, *, is_a_message: bool
    ) -> None:
        turn = turns.load(db, turn_id)
        own = db.execute("SELECT details FROM records WHERE seq = ?", (correction.seq,)).fetchone()
        if correction.is_quoted_in((details := json.loads(own[0])).get("subject")):
            subject = clipped(correction.after["description"], observations.MAX_SUBJECT)
            rows.change(db, correction.seq, {"details": json.dumps(details | {"subject": subject})})
        # Commands and file names outlive the tool calls, on the turn's messages.
        work = db.execute(
            """SELECT value FROM turn_records JOIN records ON seq = record, json_each(details, '$.work') WHERE turn = ?1
               UNION ALL SELECT path FROM turn_records JOIN touched_files USING (record) WHERE turn = ?1""",
            (turn_id,),
        )
        calls = [text for call in turn.calls for text in (call.input, call.output, *call.files)]
        if correction.is_quoted_in(*calls, *(text for (text,) in work.fetchall())):
            turns.seal(db, turn_id)
            _drop_work(db, turn_id)
        if not is_a_message:
            turns.revise(db, turn_id)
            return
        if correction.removed:
            turns.mark_corrected(db, turn_id, correction.is_quoted_in)
        turns.mark_stale(db, turn_id)

    def remake(self, db: sqlite3.Connection, affected: Collection[int]) -> set[int]:
        """An observation stays only if what is left of its turn still shows the same."""
        listed = each(affected)
        observed = db.execute(f"SELECT DISTINCT turn FROM turn_records WHERE record IN {EACH}", (listed,)).fetchall()
        remade = {seq for (turn,) in observed for seq in self._observe(db, turn)}
        lost = f"SELECT seq FROM records WHERE seq IN {EACH} AND type = 'observation'"
        for (seq,) in db.execute(lost, (listed,)).fetchall():
            if seq not in remade or db.execute("SELECT edited FROM records WHERE seq = ?", (seq,)).fetchone()[0]:
                remade.discard(seq)
                provenance.withdraw(db, seq)
        summed_up = f"""SELECT DISTINCT conversations.* FROM records JOIN conversations
                        ON ref = 'summary:' || conversations.id || ':' || conversations.session WHERE seq IN {EACH}"""
        summaries = (self._summarise(db, talk, force=True) for talk in db.execute(summed_up, (listed,)).fetchall())
        return remade | set(filter(None, summaries))

    def _observe(self, db: sqlite3.Connection, turn_id: int) -> set[int]:
        turn = turns.load(db, turn_id)
        kept = {self.rows.add(db, turn, observation, RULES) for observation in observations.observe(turn)}
        if db.execute("SELECT sealed FROM turns WHERE id = ?", (turn_id,)).fetchone()[0]:
            # Its tool calls are gone, and what they showed still holds.
            shown = f"""SELECT seq FROM turn_records JOIN records ON seq = record
                        WHERE turn = ? AND json_extract(details, '$.kind') IN {observations.FROM_TOOL_CALLS}"""
            self.rows.keep_only(db, turn, RULES, kept | {seq for (seq,) in db.execute(shown, (turn_id,))})
        else:
            self.rows.keep_only(db, turn, RULES, kept)
            _note_work(db, turn)
        db.execute("UPDATE turns SET stale = 0 WHERE id = ?", (turn_id,))
        return set(filter(None, kept))

    def _summarise(self, db: sqlite3.Connection, talk: sqlite3.Row, *, force: bool = False) -> int | None:
        summary = Summary(db, talk)
        return self.rows.set_summary(db, talk, summary.text(), summary.details(RULES), force=force)


def _drop_work(db: sqlite3.Connection, turn_id: int) -> None:
    """Takes off the messages of a sealed turn what `_note_work` put there."""
    db.execute(
        "DELETE FROM touched_files WHERE record IN "
        "(SELECT record FROM turn_records WHERE turn = ? AND role != 'observation')",
        (turn_id,),
    )
    _note_work(db, turns.load(db, turn_id))
    turns.revise(db, turn_id)


def _note_work(db: sqlite3.Connection, turn: turns.Turn) -> None:
    """Puts the turn's commands, errors and edited files on its last reply, where a search finds them."""
    for holder in (turn.replies or turn.messages)[-1:]:
        note_files(db, holder.seq, turn.edited)
        lines = commands.searchable_lines(turn)
        seqs = f"SELECT seq, details FROM records WHERE seq IN {EACH}"
        for seq, stored in db.execute(seqs, (each(message.seq for message in turn.messages),)).fetchall():
            details = json.loads(stored)
            if details.pop("work", []) != (wanted := lines if seq == holder.seq else []):
                rows.change(db, seq, {"details": json.dumps(details | ({"work": wanted} if wanted else {}))})
                passage_table.refresh(db, seq, Urgency.BULK)
