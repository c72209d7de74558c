"""Merges the source's projects, conversations and turns, and maps their names and ids to local ones."""

import sqlite3
from collections.abc import Collection

from memory.conversations import projects, turns, working_memory
from memory.conversations.events import Project
from memory.conversations.summaries.rows import summary_ref
from memory.store import audit
from memory.store.database import EACH, each


class ConversationMerger:
    def __init__(self, source: sqlite3.Connection, unwanted: Collection[int]) -> None:
        self._source = source
        self._names: dict[str, str] = {}
        self._refs: dict[str, str] = {}
        self._turns: dict[int, int] = {}
        self._shared: set[int] = set()
        self._stale: set[int] = set()
        self._observed: set[int] = set()
        held = f"SELECT turn, min(role = 'observation') FROM turn_records WHERE record IN {EACH} GROUP BY turn"
        # The turns that lose something forgotten here, and whether that is a message.
        self._lost_records = {turn: not derived for turn, derived in source.execute(held, (each(unwanted),))}

    def project(self, name: str) -> str:
        return self._names.get(name, name)

    def ref(self, ref: str) -> str:
        """The local form of a ref. A summary's ref holds its conversation's id, which differs here."""
        return self._refs.get(ref, ref)

    def join_projects(self, db: sqlite3.Connection) -> None:
        """Two repositories that are both called `api` stay two, and one that has two names becomes one."""
        for key, name in self._source.execute("SELECT key, name FROM projects ORDER BY length(name)"):
            self._names[name] = projects.register(db, Project.model_construct(key=key, name=name))
        for name, text, status, changed in self._source.execute("SELECT * FROM scratchpads"):
            local = working_memory.read(db, self.project(name))
            known = set(local.text.splitlines())
            new = [
                line
                for line in text.splitlines()
                if line not in known and not audit.is_forgotten(db, audit.key_of("line", local.project, line))
            ]
            joined = "\n".join(filter(None, [local.text, "\n".join(new).strip("\n")]))
            if status and audit.is_forgotten(db, audit.key_of("status", local.project, status)):
                status = None
            if (joined, local.status or status) != (local.text, local.status):
                row = (local.project, joined, local.status or status, changed)
                db.execute("REPLACE INTO scratchpads VALUES (?, ?, ?, ?)", row)

    def join(self, db: sqlite3.Connection, row: sqlite3.Row) -> None:
        """No turn is marked stale yet, or it would be summarised before its messages are copied."""
        key = (row["session"], self.project(row["project"]))
        is_shared = db.execute("SELECT 1 FROM conversations WHERE session = ? AND project = ?", key).fetchone()
        (number,) = db.execute(
            """INSERT INTO conversations (session, project, started, last_active, heard, ended, title)
               VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE
               SET started = min(started, ?3), last_active = max(last_active, ?4) RETURNING id""",
            (*key, row["started"], row["last_active"], row["heard"], row["ended"], row["title"]),
        ).fetchone()
        old, new = summary_ref(row["id"], row["session"]), summary_ref(number, row["session"])
        self._refs[old] = new
        if not is_shared and audit.is_forgotten(self._source, old):
            audit.mark_forgotten(db, new)
        for turn in self._source.execute("SELECT * FROM turns WHERE conversation = ?", (row["id"],)):
            self._join_turn(db, turn, number)
            if is_shared:
                self._shared.add(turn["id"])
            if turn["stale"] or turn["id"] in self._lost_records:
                self._stale.add(turn["id"])

    def wants(self, source_seq: int) -> bool:
        """False for an observation of a turn that already has local observations."""
        row = self._turn_of(source_seq)
        return not (row and row["role"] == "observation" and row["turn"] in self._observed)

    def attach(self, db: sqlite3.Connection, source_seq: int, seq: int) -> None:
        if (row := self._turn_of(source_seq)) and (turn := self._turns.get(row["turn"])):
            added = db.execute("INSERT OR IGNORE INTO turn_records VALUES (?, ?, ?)", (seq, turn, row["role"]))
            if added.rowcount and row["turn"] in self._shared:
                self._stale.add(row["turn"])

    def finish(self, db: sqlite3.Connection) -> None:
        """Marks the turns that the merge changed, so that their observations and summaries are made again."""
        for source_turn in self._stale:
            turns.mark_stale(db, self._turns[source_turn])

    def _join_turn(self, db: sqlite3.Connection, turn: sqlite3.Row, conversation: int) -> None:
        db.execute(
            """INSERT OR IGNORE INTO turns (conversation, key, at, by_model, sealed, erased, muted, branch)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
            (conversation, *(turn[name] for name in ("key", "at", "by_model", "sealed", "erased", "muted", "branch"))),
        )
        number, sealed, muted = db.execute(
            "SELECT id, sealed, muted FROM turns WHERE key = ? AND conversation = ?", (turn["key"], conversation)
        ).fetchone()
        self._turns[turn["id"]] = number
        observed = db.execute("SELECT 1 FROM turn_records WHERE turn = ? AND role = 'observation'", (number,))
        if observed.fetchone() or (muted and not turn["muted"]):
            self._observed.add(turn["id"])
        if self._lost_records.get(turn["id"]) or turns.is_forgotten(db, turn["key"]):
            turns.mark_erased(db, number)
        elif not sealed:
            calls = "SELECT key, at, tool, files, input, output, failed FROM tool_calls WHERE turn = ? ORDER BY id"
            db.executemany(
                """INSERT OR IGNORE INTO tool_calls (turn, key, at, tool, files, input, output, failed)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
                [(number, *call) for call in self._source.execute(calls, (turn["id"],))],
            )

    def _turn_of(self, source_seq: int) -> sqlite3.Row | None:
        found = self._source.execute("SELECT turn, role FROM turn_records WHERE record = ?", (source_seq,))
        row: sqlite3.Row | None = found.fetchone()
        return row
