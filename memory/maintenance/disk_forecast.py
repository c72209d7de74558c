"""When the disk will be full, from a daily sample of its free space."""

from itertools import pairwise

from memory.settings import MEGABYTE, StorageSettings
from memory.store.assets import Assets
from memory.store.database import Database, get_meta, set_meta
from workers.clock import Clock

KEY = "free_space"
DAY = 86_400
DAYS_KEPT, WARNING_DAYS = 30, 30


class DiskForecast:
    def __init__(self, settings: StorageSettings, database: Database, assets: Assets, clock: Clock) -> None:
        self._reserve = settings.min_free_mb * MEGABYTE
        self._database = database
        self._assets = assets
        self._clock = clock
        with database.read() as db:
            self._samples: list[list[float]] = get_meta(db, KEY, [])

    def step(self) -> None:
        now = self._clock.now()
        if self._clock.is_trusted() and not (self._samples and 0 <= now - self._samples[-1][0] < DAY):
            earlier = [sample for sample in self._samples if sample[0] < now]
            self._samples = [*earlier[-DAYS_KEPT:], [now, self._assets.free_bytes()]]
            with self._database.write(synced=False) as db:
                set_meta(db, KEY, self._samples)

    def status(self) -> dict[str, float | None]:
        """Both are None during the first day, and the second also while the disk is not filling."""
        rate, usable = self._bytes_a_day(), max(0, self._assets.free_bytes() - self._reserve)
        return {
            "growth_mb_a_day": None if rate is None else round(rate / MEGABYTE, 1),
            "days_until_full": int(usable / rate) if rate and rate > 0 else None,
        }

    def problems(self) -> list[str]:
        if (days := self.status()["days_until_full"]) is None or days > WARNING_DAYS:
            return []
        when = f"{days} days" if days > 1 else "a day or so"
        return [f"At this rate the disk is full in {when}. Free some space, or set storage.thin_after_days."]

    def _bytes_a_day(self) -> float | None:
        spans = [(before[1] - after[1], (after[0] - before[0]) / DAY) for before, after in pairwise(self._samples)]
        # The two extreme days are left out: one import or clean-up is no trend.
        usual = sorted(spans, key=lambda span: span[0] / span[1])[1:-1] if len(spans) > 2 else spans
        return sum(lost for lost, _ in usual) / sum(days for _, days in usual) if usual else None
