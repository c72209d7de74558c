"""Housekeeping between calls: the clock, the last traces of erasures, disk space, and the day's digest."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from memory.errors import StorageFull
from memory.maintenance import repairs
from memory.maintenance.daily_digest import DailyDigest
from memory.maintenance.disk_forecast import DiskForecast
from memory.settings import MEGABYTE, StorageSettings
from memory.store import disk_reserve
from memory.store.assets import Assets
from memory.store.clock_repair import ClockRepair
from memory.store.database import Database, get_meta
from memory.store.erasure import Eraser
from memory.store.retention import Retention

SECONDS = 3.0
# Between two batches of thinning, so that a waiting write gets its turn.
PAUSE_SECONDS = 0.05


@dataclass
class Housekeeping:
    settings: StorageSettings
    database: Database
    assets: Assets
    time: ClockRepair
    eraser: Eraser
    days: DailyDigest
    on_change: Callable[[], None]

    def __post_init__(self) -> None:
        self._retention = Retention(self.settings, self.database, self.assets, self.time)
        self._forecast = DiskForecast(self.settings, self.database, self.assets, self.time.clock)
        self._keywords = _update_keywords(self.database)

    def step(self) -> float:
        if self._tidy():
            return PAUSE_SECONDS
        self.assets.require_room()
        disk_reserve.hold(self.database.path.parent)
        if self.days.step():
            self.on_change()
            return 0
        return SECONDS

    def catch_up(self) -> None:
        while self._tidy():
            pass

    def status(self) -> dict[str, Any]:
        return {"free_mb": self.assets.free_bytes() // MEGABYTE, **self._forecast.status()}

    def problems(self) -> list[str]:
        try:
            self.assets.require_room()
            found = self._forecast.problems()
        except StorageFull as full:
            found = [str(full)]
        if not self.time.clock.is_trusted():
            found.append("The clock has not been set from the network yet. Times are corrected once it is.")
        return found

    def _tidy(self) -> bool:
        """What goes on below the free-space floor too. Says whether there may be more."""
        self.time.check()
        self.eraser.finish()
        more = self._retention.step() or next(self._keywords, None) is not None
        self._forecast.step()
        return more


def _update_keywords(database: Database) -> Iterator[int]:
    """After an upgrade that changed how text becomes keywords. If it is cut short, the next start begins again."""
    with database.read() as db:
        is_outdated = get_meta(db, "keywords_outdated")
    if is_outdated:
        yield from repairs.keywords(database)
        with database.write() as db:
            db.execute("DELETE FROM meta WHERE key = 'keywords_outdated'")
