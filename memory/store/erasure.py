"""Forgetting and correcting: afterwards the old text and the picture are in no file of the data folder.

Every copy is reached in one of four ways. A row goes with its record by a foreign key. A record that was made from
others names them in `sources`. Whatever is neither belongs to one of `DerivedRecords`. Text that is held outside the
database is dropped by a listener, or by `finish`.
"""

import sqlite3
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from memory.store import audit, client_cache, disk_reserve, extracted, ids, passage_table, provenance, versions
from memory.store.assets import Assets
from memory.store.correction import Correction, wording
from memory.store.database import EACH, Database, each, get_meta, request_scrub
from memory.store.jobs import Urgency
from workers.clock import Clock

# Past this many corrections in a minute, as from a script, housekeeping scrubs for many of them at once.
SCRUBBED_AT_ONCE, BURST_SECONDS = 20, 60


class DerivedRecords(Protocol):
    """Whatever makes records from other records. It is called within the transaction that forgets or corrects."""

    def before_erasure(self, db: sqlite3.Connection, erased: Sequence[int]) -> None:
        """Drops any copies of these records that it keeps outside the `records` table."""

    def after_correction(self, db: sqlite3.Connection, correction: Correction, affected: Collection[int]) -> set[int]:
        """Drops such copies of the removed words, and returns its own `affected` records that can stay as they are."""

    def remake(self, db: sqlite3.Connection, affected: Collection[int]) -> set[int]:
        """Rewrites its own `affected` records from what is left, and returns them. The rest are deleted."""


class Eraser:
    def __init__(self, database: Database, assets: Assets, clock: Clock) -> None:
        self._database = database
        self._assets = assets
        self._clock = clock
        self.derived: list[DerivedRecords] = []  # One that builds on the records of another comes after it.
        self.listeners: list[Callable[[], object]] = []
        self._corrected_at: deque[float] = deque(maxlen=SCRUBBED_AT_ONCE)

    def erase(self, choose: Callable[[sqlite3.Connection], Sequence[int]]) -> list[str]:
        """Erases the rows that `choose` picks, all or none, and returns their ids."""
        with self.transaction() as db:
            return self.erase_within(db, choose(db))

    @contextmanager
    def transaction(self, *, is_a_correction: bool = False) -> Iterator[sqlite3.Connection]:
        """What the block deletes has left every file when it ends, if it has called `request_scrub`."""
        disk_reserve.release_if_full(self._database.path.parent)
        with self._database.write() as db:
            yield db
        for listener in self.listeners:
            listener()
        if not (is_a_correction and self._is_in_a_burst()):
            self.finish()

    def _is_in_a_burst(self) -> bool:
        now, earlier = self._clock.uptime(), self._corrected_at
        is_in_a_burst = len(earlier) == SCRUBBED_AT_ONCE and now - earlier[0] < BURST_SECONDS
        earlier.append(now)
        return is_in_a_burst

    def erase_within(self, db: sqlite3.Connection, seqs: Sequence[int]) -> list[str]:
        """With all that was derived from them, except what is made again without them."""
        erased = db.execute(f"SELECT seq, id, ref, asset FROM records WHERE seq IN {EACH}", (each(seqs),)).fetchall()
        for seq, memory_id, ref, asset in erased:
            audit.note(db, "forgotten", seq, self._clock.now())
            for key in filter(None, (ref, asset, audit.key_of("id", ids.without_stem(memory_id)))):
                audit.mark_forgotten(db, key)
        affected = provenance.derived_from(db, seqs)
        affected -= provenance.spared(db, affected, seqs)
        for maker in self.derived:
            maker.before_erasure(db, seqs)
        versions.before_erasure(db, seqs)
        db.execute(f"DELETE FROM records WHERE seq IN {EACH}", (each(seqs),))
        self._remake_or_delete(db, affected)
        if erased:
            request_scrub(db, had_vectors=True)
        return [row["id"] for row in erased]

    @contextmanager
    def correcting(self, db: sqlite3.Connection, seq: int) -> Iterator[None]:
        """The block changes the record, within a `transaction`. What was made from the record then follows."""
        before, quotable = wording(db, seq), provenance.quotable(db, [seq])
        yield
        correction = Correction(seq, before, wording(db, seq))
        if correction.before == correction.after:
            return
        if extracted.drop_generated_if(db, seq, correction.is_quoted_in):
            passage_table.refresh(db, seq, Urgency.FRESH)
        affected = provenance.derived_from(db, [seq])
        affected -= provenance.spared(db, affected, [seq], quotable - provenance.quotable(db, [seq], any_word=True))
        named = db.execute(f"SELECT seq, id FROM records WHERE seq IN {EACH}", (each(affected),)).fetchall()
        for maker in self.derived:
            affected -= maker.after_correction(db, correction, affected)
        self._remake_or_delete(db, affected)
        for derived, memory_id in named:
            if not db.execute("SELECT 1 FROM records WHERE seq = ?", (derived,)).fetchone():
                audit.mark_forgotten(db, audit.key_of("id", ids.without_stem(memory_id)))  # A backup still has it.
        if any(text not in correction.after[name] for name, text in before.items()):
            request_scrub(db, had_vectors=True)

    def _remake_or_delete(self, db: sqlite3.Connection, affected: set[int]) -> None:
        for maker in self.derived:
            affected -= maker.remake(db, affected)
        db.execute(f"DELETE FROM records WHERE seq IN {EACH}", (each(affected),))

    def finish(self) -> None:
        """Removes the last traces, also those of an erasure that a crash cut short."""
        self._assets.remove_discarded()
        with self._database.read() as db:
            needed = get_meta(db, "needs_scrub")
        if needed:
            client_cache.drop(self._database.path.parent)
            self._database.scrub()
