"""Forgetting: afterwards the text and the picture are in no file of the data folder."""

import sqlite3
from collections.abc import Callable, Collection, Sequence
from typing import Protocol

from memory.store import audit, disk_reserve, ids, provenance
from memory.store.assets import Assets
from memory.store.database import EACH, Database, each, get_meta, set_meta
from workers.clock import Clock


class DerivedRecords(Protocol):
    """Whatever makes records from other records. It is called within the erasure's transaction."""

    def before_erasure(self, db: sqlite3.Connection, erased: Sequence[int]) -> None:
        """Drops any copies of these records that it keeps outside the `records` table."""

    def remake(self, db: sqlite3.Connection, affected: Collection[int]) -> set[int]:
        """Rewrites its own `affected` records from what is left, and returns them. The rest are deleted."""


class Eraser:
    def __init__(
        self,
        database: Database,
        assets: Assets,
        clock: Clock,
        derived: Sequence[DerivedRecords],
        on_change: Callable[[], None],
    ) -> None:
        """In `derived`, one that builds on the records of another comes after it."""
        self._database = database
        self._assets = assets
        self._clock = clock
        self._on_change = on_change
        self._derived = derived

    def erase(self, choose: Callable[[sqlite3.Connection], Sequence[int]]) -> list[str]:
        """Erases the rows that `choose` picks, all or none, and returns their ids."""
        disk_reserve.release_if_full(self._database.path.parent)
        with self._database.write() as db:
            chosen = each(choose(db))
            erased = db.execute(f"SELECT seq, id, ref, asset FROM records WHERE seq IN {EACH}", (chosen,)).fetchall()
            for seq, memory_id, ref, asset in erased:
                audit.note(db, "forgotten", seq, self._clock.now())
                for key in filter(None, (ref, asset, audit.key_of("id", ids.without_stem(memory_id)))):
                    audit.mark_forgotten(db, key)
            self._delete(db, [row["seq"] for row in erased])
            set_meta(db, "needs_scrub", bool(erased) or get_meta(db, "needs_scrub"))
        self.finish()
        self._on_change()
        return [row["id"] for row in erased]

    def _delete(self, db: sqlite3.Connection, seqs: Sequence[int]) -> None:
        """With all that was derived from them, except what is made again without them."""
        affected = provenance.derived_from(db, seqs)
        affected -= provenance.spared(db, affected, seqs)
        for maker in self._derived:
            maker.before_erasure(db, seqs)
        db.execute(f"DELETE FROM records WHERE seq IN {EACH}", (each(seqs),))
        for maker in self._derived:
            affected -= maker.remake(db, affected)
        db.execute(f"DELETE FROM records WHERE seq IN {EACH}", (each(affected),))

    def finish(self) -> None:
        """Removes the last traces, also those of an erasure that a crash cut short."""
        self._assets.remove_discarded()
        with self._database.read() as db:
            needed = get_meta(db, "needs_scrub")
        if needed:
            self._database.scrub()
