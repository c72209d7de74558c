"""What a derived record, such as a summary, was made from."""

import re
import sqlite3
from collections.abc import Collection, Sequence

from memory.store.database import EACH, each
from memory.text.words import STOP_WORDS, fold

# A shorter word in lower case is too common to show a quotation by itself.
MIN_DISTINCTIVE = 5
WORD = re.compile(r"[^\W_]+")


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


def is_the_owners(db: sqlite3.Connection, seq: int) -> bool:
    """Whether it was corrected, pinned or linked, other than by a day's digest or by another derived record."""
    found = db.execute(
        """SELECT 1 FROM records WHERE seq = ?1 AND (edited OR pinned) UNION ALL
           SELECT 1 FROM links JOIN records ON seq = iif(origin = ?1, target, origin)
           WHERE (origin = ?1 OR target = ?1) AND json_extract(details, '$.day') IS NULL
           AND NOT (relation = 'supersedes' AND json_extract(details, '$.source') IS NOT NULL)""",
        (seq,),
    )
    return found.fetchone() is not None


def spared(
    db: sqlite3.Connection, affected: Collection[int], erased: Sequence[int], lost: set[str] | None = None
) -> set[int]:
    """Those that the owner corrected or pinned, and that quote nothing which only the erased records say.

    Of a corrected record, `lost` is the part of `quotable` that the correction removed.
    """
    protected = db.execute(f"SELECT seq FROM records WHERE seq IN {EACH} AND (edited OR pinned)", (each(affected),))
    if not (seqs := [seq for (seq,) in protected]):
        return set()
    found, forgotten = set(), quotable(db, erased) if lost is None else lost
    for seq in seqs:
        sources = {source for (source,) in db.execute("SELECT source FROM sources WHERE record = ?", (seq,))}
        shared = forgotten & quotable(db, [seq], any_word=True)
        if not shared or shared <= quotable(db, sources - {*affected, *erased}, any_word=True):
            found.add(seq)
    return found


def quotable(db: sqlite3.Connection, seqs: Collection[int], *, any_word: bool = False) -> set[str]:
    """The records' distinctive words, and their runs of three words."""
    found: set[str] = set()
    for row in db.execute(
        f"SELECT description, extracted_text, filename FROM records WHERE seq IN {EACH}", (each(seqs),)
    ):
        words = WORD.findall(" ".join(filter(None, row)))
        folded = [fold(word) for word in words]
        found.update(
            " ".join(run) for run in zip(folded, folded[1:], folded[2:], strict=False) if set(run) - STOP_WORDS
        )
        for position, (word, plain) in enumerate(zip(words, folded, strict=True)):
            is_distinctive = len(word) >= MIN_DISTINCTIVE or not word.isalpha() or (position and not word.islower())
            if any_word or (plain not in STOP_WORDS and (is_distinctive or len(words) < 3)):
                found.add(plain)
    return found


def withdraw(db: sqlite3.Connection, seq: int) -> None:
    """Deletes a derived record. What was made from it now counts as made from its sources."""
    db.execute(
        """INSERT OR IGNORE INTO sources SELECT later.record, own.source FROM sources AS later, sources AS own
           WHERE later.source = ?1 AND own.record = ?1""",
        (seq,),
    )
    db.execute("DELETE FROM records WHERE seq = ?", (seq,))
