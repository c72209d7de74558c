"""What a derived record, such as a summary, was made from."""

import sqlite3
from collections.abc import Sequence

from memory.store.database import EACH, each


def set_for(db: sqlite3.Connection, seq: int, sources: Sequence[int]) -> None:
    listed = each(sources)
    db.execute(f"DELETE FROM sources WHERE record = ? AND source NOT IN {EACH}", (seq, listed))
    db.execute(f"INSERT OR IGNORE INTO sources SELECT ?, seq FROM records WHERE seq IN {EACH}", (seq, listed))


def derived_from(db: sqlite3.Connection, seqs: Sequence[int]) -> set[int]:
    """Whatever was made from these, or from what was made from them."""
    found = db.execute(
        f"""WITH RECURSIVE reached (seq) AS (
                SELECT value FROM {EACH} UNION SELECT record FROM sources JOIN reached ON source = seq
            ) SELECT seq FROM reached""",
        (each(seqs),),
    )
    return {seq for (seq,) in found} - set(seqs)


def withdraw(db: sqlite3.Connection, seq: int) -> None:
    """Deletes a derived record. What was made from it now counts as made from its sources."""
    db.execute(
        """INSERT OR IGNORE INTO sources SELECT later.record, own.source FROM sources AS later, sources AS own
           WHERE later.source = ?1 AND own.record = ?1""",
        (seq,),
    )
    db.execute("DELETE FROM records WHERE seq = ?", (seq,))
