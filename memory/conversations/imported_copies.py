"""Another memory program's copies of a Claude Code conversation, which Engram may capture before or afterwards.

A copied message has a `ref` made of its session, speaker and words, by which the captured one finds it.
"""

import sqlite3

from memory.conversations import turns
from memory.store import audit, passage_table, rows
from memory.store.jobs import Urgency

# claude-mem cuts a prompt at 4,000 characters.
COMPARED_CHARACTERS = 2000
# Two programs' hooks date one prompt a little apart.
SLACK_SECONDS = 60


def ref(session: str, speaker: str | None, text: str, repeat: int | str) -> str:
    """`repeat` counts the earlier messages of the session that say the same."""
    return f"copy:{turns.digest(session, speaker or '', _opening(text))}:{repeat}"


def is_captured(db: sqlite3.Connection, session: str, text: str | None, repeat: int = 0) -> bool:
    """Whether Engram has that prompt of the conversation, or with None any message of it."""
    if not db.execute("SELECT 1 FROM conversations WHERE session = ?", (session,)).fetchone():
        return False
    found = db.execute(
        """SELECT description FROM conversations JOIN turns ON conversation = conversations.id
           JOIN turn_records ON turn = turns.id JOIN records ON seq = record
           WHERE conversations.session = ? AND role = 'prompt'""",
        (session,),
    )
    if text is None:
        return found.fetchone() is not None
    opening = _opening(text)
    return sum(_opening(said) == opening for (said,) in found) > repeat


def may_repeat_what_was_forgotten(db: sqlite3.Connection, session: str, at: float) -> bool:
    """What another program wrote down at or after a turn that the owner forgot or corrected may quote that turn."""
    erased = "SELECT 1 FROM conversations JOIN turns ON conversation = conversations.id WHERE session = ? AND erased"
    return audit.is_forgotten(db, audit.key_of("session", session)) or bool(
        db.execute(f"{erased} AND at <= ?", (session, at + SLACK_SECONDS)).fetchone()
    )


def was_forgotten(db: sqlite3.Connection, session: str, speaker: str, text: str) -> bool:
    return audit.is_forgotten(db, ref(session, speaker, text, 0))


def adopt(db: sqlite3.Connection, session: str, speaker: str, text: str, captured_ref: str, project: str) -> int | None:
    """The copy of a message that is now captured becomes that message, and keeps its id and the owner's changes."""
    prefix = ref(session, speaker, text, "")
    first = "SELECT seq, edited FROM records WHERE ref > ?1 AND ref < ?1 || '~' ORDER BY happened LIMIT 1"
    if not (copy := db.execute(first, (prefix,)).fetchone()):
        return None
    rows.change(
        db, copy["seq"], {"ref": captured_ref} | ({} if copy["edited"] else {"description": text, "project": project})
    )
    passage_table.refresh(db, copy["seq"], Urgency.BULK)
    return int(copy["seq"])


def _opening(text: str) -> str:
    return " ".join(text[: 4 * COMPARED_CHARACTERS].split())[:COMPARED_CHARACTERS]
