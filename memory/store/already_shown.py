"""What is already in Claude's context in one session, and so need not be recalled."""

import sqlite3
from collections.abc import Iterable

from memory.record import RECORD_TYPES
from memory.store.database import EACH, each

SHOWN_KEPT_SECONDS = 90 * 86_400

_RECALLED_TYPES = tuple(name for name, row in RECORD_TYPES.items() if row.is_recalled)


def worth_recalling(session: str, just_shown: Iterable[int]) -> tuple[str, ...]:
    """A condition on `records`, followed by its parameters."""
    condition = f"""+type IN {_RECALLED_TYPES} AND seq NOT IN {EACH}
        AND (session IS NOT ? OR happened < coalesce((SELECT since FROM windows WHERE windows.session = ?), 0))
        AND seq NOT IN (SELECT record FROM shown WHERE shown.session = ?)"""
    return condition, each(just_shown), session, session, session


def move(db: sqlite3.Connection, session: str, since: float) -> None:
    """What was said before `since` has left the context."""
    db.execute("INSERT INTO windows VALUES (?1, ?2) ON CONFLICT DO UPDATE SET since = max(since, ?2)", (session, since))


def empty(db: sqlite3.Connection, session: str) -> None:
    # By the client's clock, as the turns are.
    (last,) = db.execute("SELECT max(happened) FROM records WHERE session = ?", (session,)).fetchone()
    move(db, session, (last or 0) + 0.001)
    db.execute("DELETE FROM shown WHERE session = ?", (session,))


def show(db: sqlite3.Connection, session: str, seqs: Iterable[int], now: float) -> None:
    db.executemany(
        "INSERT OR IGNORE INTO shown SELECT ?, seq, ? FROM records WHERE seq = ?", [(session, now, seq) for seq in seqs]
    )


def prune(db: sqlite3.Connection, now: float) -> None:
    db.execute("DELETE FROM shown WHERE at < ?", (now - SHOWN_KEPT_SECONDS,))
