"""Stores every climate reading, and adds a record when the change is large enough to notice."""

import threading
from contextlib import suppress

from body import ClimateReading
from memory import Draft, Memory, Query, StorageFull
from memory.api import SensorContext

NOTABLE_DEGREES = 1.5
NOTABLE_HUMIDITY = 8.0


class ClimateLog:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._lock = threading.Lock()
        self._last_recorded: tuple[float, float] | None = None

    def add(self, reading: ClimateReading) -> None:
        # `status` reports a full disk; a line in the log each minute would only fill it further.
        with self._lock, suppress(StorageFull):
            self._memory.readings.add(reading.temperature_c, reading.humidity_pct, simulated=reading.simulated)
            now = (reading.temperature_c, reading.humidity_pct)
            self._last_recorded = self._last_recorded or self._recorded_earlier(reading.simulated) or now
            if description := describe_change(self._last_recorded, now):
                draft = Draft(type="climate", source="sensor", description=description)
                details = {"temperature_c": reading.temperature_c, "humidity_pct": reading.humidity_pct}
                self._memory.records.add([draft], SensorContext(reading.simulated, details))
                self._last_recorded = now

    def _recorded_earlier(self, simulated: bool) -> tuple[float, float] | None:
        for hit in self._memory.search(Query(type=["climate"], source="sensor", limit=1)).hits:
            if hit.record.details and hit.record.simulated == simulated:
                return hit.record.details["temperature_c"], hit.record.details["humidity_pct"]
        return None


def describe_change(before: tuple[float, float], now: tuple[float, float]) -> str | None:
    """`before` is the last recorded change, so a slow drift adds up and small fluctuations do not."""
    degrees, humidity = now[0] - before[0], now[1] - before[1]
    changes = []
    if abs(degrees) >= NOTABLE_DEGREES:
        changes.append("warmer" if degrees > 0 else "colder")
    if abs(humidity) >= NOTABLE_HUMIDITY:
        changes.append("more humid" if humidity > 0 else "drier")
    if not changes:
        return None
    return (
        f"The room got {' and '.join(changes)}: temperature {now[0]:.1f} °C (was {before[0]:.1f}), "
        f"humidity {now[1]:.0f}% (was {before[1]:.0f})"
    )
