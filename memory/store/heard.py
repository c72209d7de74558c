"""Anyone in the room can speak to the creature, so what it heard has none of the owner's authority."""

import sqlite3

from memory.errors import BadInput

ADOPT = "The owner can make it their own by changing its source to user, or a new note can say the same."


def require_no_authority(db: sqlite3.Connection, seq: int) -> None:
    """Call it after a write, in the same transaction, which the error then undoes."""
    heard = db.execute("SELECT pinned, statement FROM records WHERE seq = ? AND source = 'heard'", (seq,)).fetchone()
    if not heard:
        return
    if heard["pinned"] or heard["statement"]:
        raise BadInput(f"what was heard in the room cannot be pinned, or be a rule, a decision or a task. {ADOPT}")
    replaced = """SELECT 1 FROM links JOIN records ON seq = target
                  WHERE origin = ? AND relation = 'supersedes' AND source != 'heard'"""
    if db.execute(replaced, (seq,)).fetchone():
        raise BadInput(f"what was heard in the room can replace only something else that was heard. {ADOPT}")
