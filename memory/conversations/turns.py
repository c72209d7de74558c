"""A turn as the distiller reads it, and the marks that say what is to be done with it."""

import hashlib
import json
import sqlite3
from dataclasses import dataclass, field

READING = frozenset({"Read", "NotebookRead", "Glob", "Grep", "LS", "ToolSearch"})
EDITING = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})
MAX_READ = 20_000


@dataclass(frozen=True)
class ToolCall:
    tool: str
    files: list[str]
    input: str
    output: str
    failed: bool


@dataclass
class Turn:
    id: int = 0
    at: float = 0
    prompt: str = ""
    replies: list[str] = field(default_factory=list)  # the final one last
    answered: bool = False
    calls: list[ToolCall] = field(default_factory=list)
    messages: list[int] = field(default_factory=list)

    @property
    def edited(self) -> list[str]:
        edits = (call for call in self.calls if call.tool in EDITING and not call.failed)
        return list(dict.fromkeys(path for call in edits for path in call.files))

    @property
    def files(self) -> list[str]:
        """The edited ones first."""
        return list(dict.fromkeys([*self.edited, *(path for call in self.calls for path in call.files)]))


def load(db: sqlite3.Connection, turn_id: int) -> Turn:
    turn = Turn(turn_id, db.execute("SELECT at FROM turns WHERE id = ?", (turn_id,)).fetchone()[0])
    for seq, role, text in db.execute(
        """SELECT seq, role, substr(description, 1, ?) FROM turn_records JOIN records ON seq = record
           WHERE turn = ? AND role != 'observation' ORDER BY role = 'final', happened, seq""",
        (MAX_READ, turn_id),
    ):
        turn.messages.append(seq)
        turn.answered |= role == "final"
        if role == "prompt":
            turn.prompt = f"{turn.prompt}\n{text}".strip()
        elif role != "subagent":
            turn.replies.append(text)
    calls = "SELECT tool, files, input, output, failed FROM tool_calls WHERE turn = ? ORDER BY at, id"
    turn.calls = [
        ToolCall(tool, json.loads(files), given, output, bool(failed))
        for tool, files, given, output, failed in db.execute(calls, (turn_id,))
    ]
    return turn


def mark_stale(db: sqlite3.Connection, turn_id: int) -> None:
    # Observations of a sealed turn were made with tool calls that are gone, and would only get poorer.
    db.execute("UPDATE turns SET stale = 1, by_model = 0 WHERE id = ? AND (erased OR NOT sealed)", (turn_id,))
    revise(db, turn_id)


def revise(db: sqlite3.Connection, turn_id: int) -> None:
    db.execute(
        "UPDATE conversations SET revision = revision + 1 WHERE id = (SELECT conversation FROM turns WHERE id = ?)",
        (turn_id,),
    )


def seal(db: sqlite3.Connection, turn_id: int) -> None:
    db.execute("DELETE FROM tool_calls WHERE turn = ?", (turn_id,))
    db.execute("UPDATE turns SET sealed = 1 WHERE id = ?", (turn_id,))


def mark_erased(db: sqlite3.Connection, turn_id: int) -> None:
    seal(db, turn_id)
    db.execute("UPDATE turns SET erased = 1 WHERE id = ?", (turn_id,))


def prune_calls(db: sqlite3.Connection, kept: int) -> None:
    """Drops all but about the last `kept` tool calls, by whole turns that have been distilled."""
    old = db.execute(
        """SELECT DISTINCT turn FROM tool_calls CROSS JOIN turns ON turns.id = turn
           WHERE tool_calls.id <= (SELECT max(id) FROM tool_calls) - ? AND NOT stale LIMIT 200""",
        (kept,),
    )
    for (turn_id,) in old.fetchall():
        seal(db, turn_id)


def digest(*parts: str) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).hexdigest()
