"""Their projects, conversations and turns, under our names and numbers."""

import sqlite3
from collections.abc import Collection

from memory.conversations import projects, turns, working_memory
from memory.conversations.events import Project
from memory.conversations.summaries.updater import summary_ref
from memory.store import audit
from memory.store.database import EACH, each


class ConversationMerger:
    def __init__(self, theirs: sqlite3.Connection, unwanted: Collection[int]) -> None:
        self._theirs = theirs
        self._names: dict[str, str] = {}
        self._refs: dict[str, str] = {}
        self._turns: dict[int, int] = {}
        self._shared: set[int] = set()
        self._behind: set[int] = set()
        self._observed: set[int] = set()
        held = f"SELECT turn, min(role = 'observation') FROM turn_records WHERE record IN {EACH} GROUP BY turn"
        # The turns that lose something forgotten here, and whether that is a message.
        self._tainted = {turn: not derived for turn, derived in theirs.execute(held, (each(unwanted),))}

    def project(self, name: str) -> str:
        return self._names.get(name, name)

    def ref(self, ref: str) -> str:
        """A summary's holds the number of its conversation."""
        return self._refs.get(ref, ref)

    def join_projects(self, db: sqlite3.Connection) -> None:
        """Two repositories that are both called `api` stay two, and one that has two names becomes one."""
        for key, name in self._theirs.execute("SELECT key, name FROM projects ORDER BY length(name)"):
            self._names[name] = projects.register(db, Project.model_construct(key=key, name=name))
        for name, text, status, changed in self._theirs.execute("SELECT * FROM scratchpads"):
            ours = working_memory.read(db, self.project(name))
            known = set(ours.text.splitlines())
            new = [
                line
                for line in text.splitlines()
                if line not in known and not audit.is_forgotten(db, audit.key_of("line", ours.project, line))
            ]
            joined = "\n".join(filter(None, [ours.text, "\n".join(new).strip("\n")]))
            if (joined, ours.status or status) != (ours.text, ours.status):
                row = (ours.project, joined, ours.status or status, changed)
                db.execute("REPLACE INTO scratchpads VALUES (?, ?, ?, ?)", row)

    def join(self, db: sqlite3.Connection, talk: sqlite3.Row) -> None:
        """Nothing is marked as behind yet, or it would be summed up before its messages have come."""
        key = (talk["session"], self.project(talk["project"]))
        is_shared = db.execute("SELECT 1 FROM conversations WHERE session = ? AND project = ?", key).fetchone()
        (number,) = db.execute(
            """INSERT INTO conversations (session, project, started, last_active, heard, ended)
               VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE
               SET started = min(started, ?3), last_active = max(last_active, ?4) RETURNING id""",
            (*key, talk["started"], talk["last_active"], talk["heard"], talk["ended"]),
        ).fetchone()
        old, new = summary_ref(talk["id"], talk["session"]), summary_ref(number, talk["session"])
        self._refs[old] = new
        if not is_shared and audit.is_forgotten(self._theirs, old):
            audit.mark_forgotten(db, new)
        for turn in self._theirs.execute("SELECT * FROM turns WHERE conversation = ?", (talk["id"],)):
            self._join_turn(db, turn, number)
            if is_shared:
                self._shared.add(turn["id"])
            if turn["stale"] or turn["id"] in self._tainted:
                self._behind.add(turn["id"])

    def wants(self, their_seq: int) -> bool:
        """Not a second set of observations for a turn that has its own."""
        row = self._turn_of(their_seq)
        return not (row and row["role"] == "observation" and row["turn"] in self._observed)

    def attach(self, db: sqlite3.Connection, their_seq: int, seq: int) -> None:
        if (row := self._turn_of(their_seq)) and (turn := self._turns.get(row["turn"])):
            added = db.execute("INSERT OR IGNORE INTO turn_records VALUES (?, ?, ?)", (seq, turn, row["role"]))
            if added.rowcount and row["turn"] in self._shared:
                self._behind.add(row["turn"])

    def finish(self, db: sqlite3.Connection) -> None:
        """Has the observations and summaries made again that neither side's describe any more."""
        for their_turn in self._behind:
            turns.mark_stale(db, self._turns[their_turn])

    def _join_turn(self, db: sqlite3.Connection, turn: sqlite3.Row, conversation: int) -> None:
        db.execute(
            """INSERT OR IGNORE INTO turns (conversation, key, at, by_model, sealed, erased, muted)
               VALUES (?, ?, ?, ?, ?, ?, ?)""",
            (conversation, *(turn[name] for name in ("key", "at", "by_model", "sealed", "erased", "muted"))),
        )
        number, sealed, muted = db.execute(
            "SELECT id, sealed, muted FROM turns WHERE key = ? AND conversation = ?", (turn["key"], conversation)
        ).fetchone()
        self._turns[turn["id"]] = number
        observed = db.execute("SELECT 1 FROM turn_records WHERE turn = ? AND role = 'observation'", (number,))
        if observed.fetchone() or (muted and not turn["muted"]):
            self._observed.add(turn["id"])
        if self._tainted.get(turn["id"]):
            turns.mark_erased(db, number)
        elif not sealed:
            calls = "SELECT key, at, tool, files, input, output, failed FROM tool_calls WHERE turn = ? ORDER BY id"
            db.executemany(
                """INSERT OR IGNORE INTO tool_calls (turn, key, at, tool, files, input, output, failed)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
                [(number, *call) for call in self._theirs.execute(calls, (turn["id"],))],
            )

    def _turn_of(self, their_seq: int) -> sqlite3.Row | None:
        found = self._theirs.execute("SELECT turn, role FROM turn_records WHERE record = ?", (their_seq,))
        row: sqlite3.Row | None = found.fetchone()
        return row
