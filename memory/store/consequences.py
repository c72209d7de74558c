"""What else changes when records are forgotten, in words for the owner who is about to agree to it."""

import sqlite3
from collections.abc import Sequence

from memory.store import provenance
from memory.store.database import EACH, each
from memory.store.statements import NOT_REPLACED

_CHOSEN = "WITH chosen AS (SELECT value AS seq FROM json_each(?))"
# The rows to count, the words for one and for several, and the rest of the sentence.
_COUNTED = (
    (
        f"records WHERE pinned AND seq IN chosen AND {NOT_REPLACED}",
        "pinned memory leaves",
        "pinned memories leave",
        "Claude's briefing",
    ),
    (
        "reminders WHERE record IN chosen AND (armed OR kind != 'at')",
        "standing reminder is",
        "standing reminders are",
        "cancelled",
    ),
    ("examples WHERE record IN chosen", "example of a taught thing is", "examples of taught things are", "lost"),
    (
        """(SELECT 1 FROM links WHERE relation = 'supersedes' AND target NOT IN chosen
            AND target IN (SELECT target FROM links WHERE origin IN chosen)
            GROUP BY target HAVING min(origin IN chosen))""",
        "replaced memory counts",
        "replaced memories count",
        "as current again",
    ),
)
_REMADE = "rewritten without what is forgotten, or erased if nothing is left"
_DERIVED = {
    "summary": ("summary is", "summaries are", _REMADE),
    "observation": ("observation is", "observations are", _REMADE),
    "reminder": ("firing or snooze of a reminder is", "firings or snoozes of reminders are", "erased too"),
}


def of_forgetting(db: sqlite3.Connection, seqs: Sequence[int]) -> list[str]:
    affected = provenance.derived_from(db, seqs)
    affected -= provenance.spared(db, affected, seqs)
    by_type = db.execute(f"SELECT type, count(*) FROM records WHERE seq IN {EACH} GROUP BY type", (each(affected),))
    found = [
        (count, *_DERIVED.get(name, (f"{name} is", f"{name} records are", "erased too"))) for name, count in by_type
    ]
    for rows, one, several, rest in _COUNTED:
        (count,) = db.execute(f"{_CHOSEN} SELECT count(*) FROM {rows}", (each(seqs),)).fetchone()
        found.append((count, one, several, rest))
    return [f"{count:,} {one if count == 1 else several} {rest}" for count, one, several, rest in found if count]
