"""Forgetting: afterwards the text and the picture are in no file of the data folder."""

import sqlite3
from collections.abc import Callable, Sequence

from memory.clock import Clock
from memory.store import trail
from memory.store.assets import Assets
from memory.store.database import EACH, Database, each, get_meta, set_meta


class Eraser:
    def __init__(self, database: Database, assets: Assets, clock: Clock) -> None:
        self._database = database
        self._assets = assets
        self._clock = clock

    def erase(self, choose: Callable[[sqlite3.Connection], Sequence[int]]) -> list[str]:
        """Erases the rows that `choose` picks, all or none, and returns their ids."""
        with self._database.write() as db:
            chosen = each(choose(db))
            erased = db.execute(f"SELECT seq, id, ref, asset FROM records WHERE seq IN {EACH}", (chosen,)).fetchall()
            for seq, _, ref, asset in erased:
                trail.note(db, "forgotten", seq, self._clock.now())
                for key in filter(None, (ref, asset)):
                    trail.mark_forgotten(db, key)
            db.execute(f"DELETE FROM records WHERE seq IN {EACH}", (chosen,))
            set_meta(db, "needs_scrub", bool(erased) or get_meta(db, "needs_scrub"))
        self.finish()
        return [row["id"] for row in erased]

    def finish(self) -> None:
        """Removes the last traces, also those of an erasure that a crash cut short."""
        with self._database.read() as db:
            needed = get_meta(db, "needs_scrub")
        if needed:
            self._assets.remove_discarded()
            self._database.scrub()
