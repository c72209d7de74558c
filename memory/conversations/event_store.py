"""Events into rows, each once however often and by whichever way it arrives."""

import json
import sqlite3

from memory.conversations import imported_copies, projects, turns
from memory.conversations.events import Event
from memory.conversations.summaries import task_lists
from memory.inputs import Draft
from memory.store import already_shown, audit, provenance, rows
from memory.store.jobs import Urgency
from memory.store.records import Records

MAX_CALLS_A_TURN, MAX_FILES = 1000, 50
MAX_PATH, MAX_INPUT, MAX_OUTPUT, MAX_LIST, MAX_TITLE = 500, 2100, 2100, 90_000, 200


class EventStore:
    """Works inside one transaction."""

    def __init__(self, db: sqlite3.Connection, records: Records, now: float, urgency: Urgency) -> None:
        self._db = db
        self._records = records
        self._now = now
        self._urgency = urgency

    def take(self, event: Event) -> bool:
        """False if it was known."""
        project = projects.register(self._db, event.project)
        conversation = self._conversation(event, project)
        if event.title:  # It may tell of a turn that was forgotten.
            self._db.execute(
                """UPDATE conversations SET title = ?1, revision = revision + 1 WHERE id = ?2 AND title IS NOT ?1
                   AND NOT EXISTS (SELECT 1 FROM turns WHERE conversation = ?2 AND erased)""",
                (event.title[:MAX_TITLE], conversation),
            )
        if event.source == "import again":
            self._db.execute("DELETE FROM meta WHERE key = 'upgraded_at'")
        match event.kind:
            case "prompt" | "reply":
                return self._message(event, project, conversation)
            case "tool":
                return self._tool_call(event, conversation)
            case "compacted":
                return self._compaction(event, project)
        return True

    def _conversation(self, event: Event, project: str) -> int:
        row = self._db.execute(
            """INSERT INTO conversations (session, project, started, last_active, heard, ended)
               VALUES (?1, ?2, ?3, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET started = min(started, ?3), heard = ?4,
               ended = iif(?3 >= last_active, ?5, ended), last_active = max(last_active, ?3) RETURNING id""",
            (event.session, project, event.at.timestamp(), self._now, event.kind == "end"),
        ).fetchone()
        return int(row[0])

    def _turn(self, event: Event, conversation: int) -> sqlite3.Row:
        db, at = self._db, event.at.timestamp()
        key = turns.digest(event.prompt_id or f"{event.session} {at}")
        # By session, so that a turn stays whole when Claude moves to another repository in the middle of it.
        named = "SELECT turns.* FROM turns JOIN conversations ON conversations.id = conversation"
        row: sqlite3.Row | None = db.execute(f"{named} WHERE key = ? AND session = ?", (key, event.session)).fetchone()
        if not row and not event.prompt_id and (event.kind != "prompt" or event.agent):
            latest = "SELECT * FROM turns WHERE conversation = ? AND at <= ? ORDER BY at DESC"
            row = db.execute(latest, (conversation, at)).fetchone()
        if row:
            return row
        new = "INSERT INTO turns (conversation, key, at) VALUES (?, ?, ?) RETURNING id"
        (turn_id,) = db.execute(new, (conversation, key, at)).fetchone()
        if turns.is_forgotten(db, key):
            turns.mark_erased(db, turn_id)
        added: sqlite3.Row = db.execute("SELECT * FROM turns WHERE id = ?", (turn_id,)).fetchone()
        return added

    def _message(self, event: Event, project: str, conversation: int) -> bool:
        db, turn = self._db, self._turn(event, conversation)
        role = "subagent" if event.agent else "final" if event.kind == "reply" and event.final else event.kind
        ref = f"turn:{turns.digest(event.prompt_id or turn['key'], event.agent, event.kind, event.text.strip())}"
        # A subagent's prompt is written by Claude.
        speaker = "user" if role == "prompt" else "assistant"
        if audit.is_forgotten(db, ref) or imported_copies.was_forgotten(db, event.session, speaker, event.text):
            turns.mark_erased(db, turn["id"])
            return False
        if event.branch and not turn["erased"] and turn["branch"] != event.branch[:MAX_TITLE]:
            db.execute("UPDATE turns SET branch = ? WHERE id = ?", (event.branch[:MAX_TITLE], turn["id"]))
            turns.revise(db, turn["id"])
        if known := db.execute("SELECT seq FROM records WHERE ref = ?", (ref,)).fetchone():
            promote = "UPDATE turn_records SET role = 'final' WHERE record = ? AND role = 'reply' RETURNING turn"
            if role == "final" and (promoted := db.execute(promote, (known[0],)).fetchone()):
                turns.mark_stale(db, promoted[0])
            return False
        # A transcript has more of a turn than the hooks gave, and the owner never saw that part to forget it.
        left = "SELECT 1 FROM turn_records WHERE turn = ? AND role != 'observation'"
        if turn["erased"] and not db.execute(left, (turn["id"],)).fetchone():
            return False
        if event.queued and self._move_queued(event, turn, ref):
            return False
        draft = _draft(event, project, "message", event.text, ref, speaker)
        copy = imported_copies.adopt(db, event.session, speaker, event.text, ref, project)
        seq = copy or self._records.add_within(db, draft, self._urgency, {"agent": event.agent} if event.agent else {})
        db.execute("INSERT INTO turn_records VALUES (?, ?, ?)", (seq, turn["id"], role))
        db.execute("UPDATE turns SET at = min(at, ?) WHERE id = ?", (event.at.timestamp(), turn["id"]))
        db.execute(
            """INSERT INTO sources SELECT seq, ? FROM records INDEXED BY records_by_session
               WHERE session = ? AND project = ? AND happened >= ? AND ref LIKE 'compaction:%'""",
            (seq, event.session, project, event.at.timestamp()),
        )
        turns.mark_stale(db, turn["id"])
        return not copy

    def _move_queued(self, event: Event, turn: sqlite3.Row, ref: str) -> bool:
        """Moves a prompt that a hook put in the turn before to its own. Also true if that turn was forgotten."""
        db = self._db
        earlier = "SELECT id, erased FROM turns WHERE conversation = ? AND id != ? AND at <= ? ORDER BY at DESC"
        if not (before := db.execute(earlier, (turn["conversation"], turn["id"], turn["at"])).fetchone()):
            return False
        same = [
            prompt.seq
            for prompt in turns.load(db, before["id"]).prompts[1:]
            if prompt.text == event.text[: turns.MAX_READ]
        ]
        for seq in same[-1:]:
            rows.change(db, seq, {"ref": ref})
            db.execute("UPDATE turn_records SET turn = ? WHERE record = ?", (turn["id"], seq))
            turns.mark_stale(db, before["id"])
            turns.mark_stale(db, turn["id"])
        return bool(same or before["erased"])

    def _tool_call(self, event: Event, conversation: int) -> bool:
        db, turn = self._db, self._turn(event, conversation)
        (count,) = db.execute("SELECT count(*) FROM tool_calls WHERE turn = ?", (turn["id"],)).fetchone()
        if turn["sealed"] or count >= MAX_CALLS_A_TURN:
            return False
        # Release 0.1.0 kept less of a call, and no task list, so a second import may bring more.
        is_a_list = event.tool in task_lists.TOOLS and event.output.startswith(task_lists.LIST)
        output = event.output[: MAX_LIST if is_a_list else MAX_OUTPUT]
        added = db.execute(
            f"""INSERT INTO tool_calls (key, turn, at, tool, files, input, output, failed)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?)
                ON CONFLICT DO UPDATE SET input = excluded.input, output = excluded.output
                WHERE output != '{task_lists.APPLIED}' AND ({is_a_list} AND output != excluded.output
                    OR length(excluded.input) > length(input)
                    OR length(output) = 1000 AND output != excluded.output)""",
            (
                turns.digest(event.tool_use_id),
                turn["id"],
                event.at.timestamp(),
                event.tool[:MAX_PATH],
                json.dumps([path[:MAX_PATH].replace("\\", "/") for path in event.files[:MAX_FILES] if path]),
                event.input[:MAX_INPUT],
                output if event.failed or event.tool not in turns.READING else "",
                event.failed,
            ),
        ).rowcount
        if added:
            turns.mark_stale(db, turn["id"])
        return bool(added)

    def _compaction(self, event: Event, project: str) -> bool:
        """Claude Code's own summary, which cannot be made again without a turn that was forgotten."""
        db, at = self._db, event.at.timestamp()
        already_shown.move(db, event.session, at)
        text = event.text.partition("<summary>")[2].rpartition("</summary>")[0].strip() or event.text.strip()
        ref = f"compaction:{turns.digest(event.session, text)}"
        before = """FROM conversations JOIN turns ON conversation = conversations.id
                    LEFT JOIN turn_records ON turn = turns.id WHERE session = ? AND at <= ?"""
        if (
            audit.is_forgotten(db, ref)
            or db.execute("SELECT 1 FROM records WHERE ref = ?", (ref,)).fetchone()
            or db.execute(f"SELECT 1 {before} AND erased", (event.session, at)).fetchone()
        ):
            return False
        draft = _draft(event, project, "summary", text, ref, "assistant").model_copy(update={"tags": ["compaction"]})
        said = db.execute(f"SELECT record {before} AND role != 'observation'", (event.session, at)).fetchall()
        provenance.set_for(db, self._records.add_within(db, draft, self._urgency, {}), [seq for (seq,) in said])
        return True


def _draft(event: Event, project: str, kind: str, text: str, ref: str, speaker: str) -> Draft:
    where = {"source": "session", "project": project, "session": event.session, "timestamp": event.at.isoformat()}
    return Draft.parse({"type": kind, "description": text, "ref": ref, "speaker": speaker} | where)
