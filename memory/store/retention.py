"""The one rule that deletes by itself, if the owner has set it: old periodic camera frames are thinned out."""

import sqlite3

from memory.settings import StorageSettings
from memory.store import audit
from memory.store.assets import Assets
from memory.store.clock_repair import JUMP_SECONDS, ClockRepair
from memory.store.database import EACH, Database, each
from workers.clock import Clock

DAY = 86_400
AT_ONCE = 500
# A frame that nobody asked for, and that no person or Claude has done anything with since.
_UNTOUCHED = """type = 'image' AND source = 'camera' AND json_extract(details, '$.glance')
    AND NOT pinned AND NOT time_uncertain AND trim(description) = '' AND project IS NULL
    AND NOT EXISTS (SELECT 1 FROM tags WHERE record = seq AND NOT guessed)
    AND NOT EXISTS (SELECT 1 FROM examples WHERE record = seq)
    AND NOT EXISTS (SELECT 1 FROM links WHERE origin = seq)
    AND NOT EXISTS (SELECT 1 FROM links WHERE target = seq)"""


class Retention:
    def __init__(self, settings: StorageSettings, database: Database, assets: Assets, time: ClockRepair) -> None:
        self._settings = settings
        self._database = database
        self._assets = assets
        self._time = time
        self._clock: Clock = time.clock
        self._offset: float | None = None
        self._not_before = 0.0
        self._reached = -float("inf")
        self._slot: float | None = None

    def step(self) -> bool:
        """Thins some frames, and says whether there may be more. It goes through all of them once a day."""
        if not (days := self._settings.thin_after_days) or not self._is_due():
            return False
        with self._database.write() as db:
            frames = db.execute(
                f"""SELECT seq, id, happened FROM records WHERE {_UNTOUCHED} AND happened > ? AND happened < ?2
                    AND stored < ?2 ORDER BY happened LIMIT ?3""",
                (self._reached, self._clock.now() - days * DAY, AT_ONCE),
            ).fetchall()
            self._thin(db, frames)
        self._assets.remove_discarded()
        if frames:
            self._reached = frames[-1]["happened"]
        else:
            self._reached, self._slot, self._not_before = -float("inf"), None, self._clock.uptime() + DAY
        return bool(frames)

    def _is_due(self) -> bool:
        """A clock that has just jumped may be wrong, and would make every frame old; it gets a day to be set right."""
        if not self._clock.is_trusted():
            return False
        uptime = self._clock.uptime()
        before, self._offset = self._offset, self._clock.now() - uptime
        if before is not None and abs(self._offset - before) > JUMP_SECONDS:
            self._not_before = uptime + DAY
        self._time.check()
        return uptime >= self._not_before

    def _thin(self, db: sqlite3.Connection, frames: list[sqlite3.Row]) -> None:
        spared = _mentioned(db, [frame["id"] for frame in frames]) if frames else set()
        thinned = []
        for seq, memory_id, happened in frames:
            slot = happened // (self._settings.thin_to_minutes * 60)
            if slot == self._slot and memory_id not in spared:
                audit.note(db, "thinned", seq, self._clock.now())
                thinned.append(seq)
            self._slot = slot
        # Not through the eraser: a day's digest quotes no unlinked frame, and should go on saying how many there were.
        db.execute(f"DELETE FROM records WHERE seq IN {EACH}", (each(thinned),))


def _mentioned(db: sqlite3.Connection, memory_ids: list[str]) -> set[str]:
    """Those that somebody has corrected, or that set off a standing watch."""
    found = db.execute(
        f"""SELECT memory FROM trail WHERE action = 'changed' AND memory IN {EACH} UNION
            SELECT json_extract(details, '$.picture') FROM records WHERE type = 'reminder'""",
        (each(memory_ids),),
    )
    return {memory_id for (memory_id,) in found}
