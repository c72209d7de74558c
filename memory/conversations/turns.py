"""A turn as summaries read it, and the flags that say what is to be done with it."""

import hashlib
import json
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from memory.store import audit

READING = frozenset({"Read", "NotebookRead", "Glob", "Grep", "LS", "ToolSearch"})
EDITING = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})
# How a client words a plan that the owner approved, and how Claude Code does when it starts afresh with one.
APPROVED_PLAN = ("The user approved this plan:\n", "Implement the following plan:")
MAX_READ = 20_000


class Message(NamedTuple):
    seq: int
    id: str
    role: str  # prompt, reply, final or subagent
    text: str
    at: float


class ToolCall(NamedTuple):
    tool: str
    files: list[str]
    input: str
    output: str
    failed: bool
    at: float = 0

    @property
    def refused(self) -> bool:
        return self.failed and self.output.startswith("The user doesn't want")


@dataclass
class Turn:
    """A prompt and all that followed it, in order. The owner may speak again before it ends."""

    id: int = 0
    at: float = 0
    messages: list[Message] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)

    @property
    def prompts(self) -> list[Message]:
        return [message for message in self.messages if message.role == "prompt"]

    @property
    def replies(self) -> list[Message]:
        said = (message for message in self.messages if message.role in ("reply", "final"))
        return [message for message in said if not message.text.startswith(APPROVED_PLAN)]

    @property
    def answer(self) -> Message | None:
        """The reply that ended it. Many transcripts do not mark one, and then it is a reply that nothing followed."""
        if not (replies := self.replies):
            return None
        if final := [reply for reply in replies if reply.role == "final"]:
            return final[-1]
        followed = any(last.at > replies[-1].at for others in (self.prompts, self.calls) for last in others[-1:])
        return None if followed else replies[-1]

    @property
    def edited(self) -> list[str]:
        edits = (call for call in self.calls if call.tool in EDITING and not call.failed)
        return list(dict.fromkeys(path for call in edits for path in call.files))

    @property
    def files(self) -> list[str]:
        """The edited ones first."""
        return list(dict.fromkeys([*self.edited, *(path for call in self.calls for path in call.files)]))


def load(db: sqlite3.Connection, turn_id: int) -> Turn:
    (at,) = db.execute("SELECT at FROM turns WHERE id = ?", (turn_id,)).fetchone()
    messages = db.execute(
        """SELECT seq, id, role, substr(description, 1, ?), happened FROM turn_records JOIN records ON seq = record
           WHERE turn = ? AND role != 'observation' ORDER BY happened, seq""",
        (MAX_READ, turn_id),
    )
    turn = Turn(turn_id, at, [Message(*row) for row in messages])
    calls = "SELECT tool, files, input, output, failed, at FROM tool_calls WHERE turn = ? ORDER BY at, id"
    turn.calls = [ToolCall(tool, json.loads(files), *rest) for tool, files, *rest in db.execute(calls, (turn_id,))]
    return turn


def latest(db: sqlite3.Connection, conversation: int, limit: int) -> list[Turn]:
    """The latest first."""
    found = db.execute("SELECT id FROM turns WHERE conversation = ? ORDER BY at DESC LIMIT ?", (conversation, limit))
    return [load(db, turn) for (turn,) in found.fetchall()]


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
    db.execute("UPDATE turns SET erased = 1, branch = NULL WHERE id = ?", (turn_id,))
    db.execute(
        "UPDATE conversations SET title = NULL WHERE id = (SELECT conversation FROM turns WHERE id = ?)", (turn_id,)
    )


def mark_corrected(db: sqlite3.Connection, turn_id: int, is_outdated: Callable[[str | None], bool]) -> None:
    """Words left one of its messages. As after an erasure, an import adds no title or compaction that may have them."""
    conversation, branch, title = db.execute(
        """SELECT conversation, branch, title FROM turns JOIN conversations ON conversations.id = conversation
           WHERE turns.id = ?""",
        (turn_id,),
    ).fetchone()
    db.execute(
        "UPDATE turns SET erased = 1, branch = ? WHERE id = ?", (None if is_outdated(branch) else branch, turn_id)
    )
    if is_outdated(title):
        db.execute("UPDATE conversations SET title = NULL WHERE id = ?", (conversation,))


def delete(db: sqlite3.Connection, turn_id: int) -> None:
    """Of a turn with no records. A hash of its key stays, for `is_forgotten`."""
    seal(db, turn_id)
    (key,) = db.execute("DELETE FROM turns WHERE id = ? RETURNING key", (turn_id,)).fetchone()
    audit.mark_forgotten(db, audit.key_of("turn", key))


def is_forgotten(db: sqlite3.Connection, key: str) -> bool:
    return audit.is_forgotten(db, audit.key_of("turn", key))


def prune_calls(db: sqlite3.Connection, kept: int) -> None:
    """Drops all but about the last `kept` tool calls, by whole turns that have been distilled."""
    old = db.execute(
        """SELECT DISTINCT turn FROM tool_calls CROSS JOIN turns ON turns.id = turn
           WHERE tool_calls.id <= (SELECT max(id) FROM tool_calls) - ? AND NOT stale
           AND (SELECT summarised = revision FROM conversations WHERE id = conversation) LIMIT 200""",
        (kept,),
    )
    for (turn_id,) in old.fetchall():
        seal(db, turn_id)


def digest(*parts: str) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).hexdigest()
