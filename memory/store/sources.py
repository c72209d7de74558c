"""What a derived record, such as a summary, was made from."""

import sqlite3
from collections.abc import Sequence

from memory.store.database import EACH, each


def set_for(db: sqlite3.Connection, seq: int, sources: Sequence[int]) -> None:
    listed = each(sources)
    db.execute(f"DELETE FROM sources WHERE record = ? AND source NOT IN {EACH}", (seq, listed))
    db.execute(f"INSERT OR IGNORE INTO sources SELECT ?, value FROM {EACH}", (seq, listed))


def derived_from(db: sqlite3.Connection, seqs: Sequence[int]) -> set[int]:
    """Whatever was made from these, or from what was made from them."""
    found = db.execute(
        f"""WITH RECURSIVE reached (seq) AS (
                SELECT value FROM {EACH} UNION SELECT record FROM sources JOIN reached ON source = seq
            ) SELECT seq FROM reached""",
        (each(seqs),),
    )
    return {seq for (seq,) in found} - set(seqs)
