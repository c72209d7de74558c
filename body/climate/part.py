"""Reads the sensor in the background, and returns only recent, plausible values."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from body.device import Closable
from body.errors import DriverError
from body.listeners import ListenerQueue
from body.part import Part, PartContext
from body.part_settings import ClimateSettings

RETRY_SECONDS = 2.5  # a DHT22 needs two seconds between measurements
ATTEMPTS = 4  # single failures are normal
GRACE_SECONDS = 30.0


class ClimateDriver(Closable, Protocol):
    def read(self) -> tuple[float, float]:
        """Measures afresh: degrees Celsius and percent relative humidity."""


@dataclass(frozen=True)
class ClimateReading:
    temperature_c: float
    humidity_pct: float
    age_seconds: float
    simulated: bool


def is_plausible(temperature_c: float, humidity_pct: float) -> bool:
    """Within a DHT22's range. A frame of all zeros passes the checksum, but means that the data line is held low."""
    return -40 <= temperature_c <= 80 and 0 <= humidity_pct <= 100 and (temperature_c, humidity_pct) != (0, 0)


class Climate(Part[ClimateSettings]):
    def __init__(self, context: PartContext[ClimateSettings], open_driver: Callable[[], ClimateDriver]) -> None:
        super().__init__(context)
        self.loop = self._add_loop(self._step)
        self.readings: ListenerQueue[ClimateReading] = ListenerQueue("climate", self._clock)
        self.loops.append(self.readings.loop)
        self._interval = max(self._settings.interval_seconds, 0 if self._body.simulated else RETRY_SECONDS)
        self._driver = open_driver()
        self._lock = threading.Lock()
        self._latest: tuple[ClimateReading, float] | None = None
        self._failures = 0
        self._due = self._clock.monotonic()

    def before_start(self) -> None:
        if self._body.simulated:
            self.measure()  # It takes no time, so a simulated body always has a reading.

    def close(self) -> None:
        self._driver.close()

    def current(self) -> ClimateReading | None:
        if (latest := self._latest) is None:
            return None
        reading, taken_at = latest
        age = self._clock.monotonic() - taken_at
        return replace(reading, age_seconds=age) if age <= self._interval + GRACE_SECONDS else None

    def measure(self) -> threading.Event | None:
        """Reads now. If that gave a reading, returns an event that is set once the listeners have it."""
        with self._lock:
            try:
                reading = self._read()
            except Exception as error:  # noqa: BLE001 - whatever a hardware library raises becomes the part's state
                self._note_failure(error)
                return None
            now = self._clock.monotonic()
            self._latest, self._failures, self._due = (reading, now), 0, now + self._interval
            self._health.succeed()
            return self.readings.send(reading)

    def _read(self) -> ClimateReading:
        temperature_c, humidity_pct = self._driver.read()
        if not is_plausible(temperature_c, humidity_pct):
            raise DriverError(
                "it sends impossible values; check that it is a DHT22 on 3.3 V with a pull-up resistor on its data wire"
            )
        return ClimateReading(float(temperature_c), float(humidity_pct), 0.0, self._body.simulated)

    def _note_failure(self, error: Exception) -> None:
        self._failures += 1
        given_up = self._failures >= ATTEMPTS
        self._due = self._clock.monotonic() + (self._interval if given_up else RETRY_SECONDS)
        if given_up and not self.loop.stopping:
            self._latest = None
            self._health.fail(error)

    def _step(self) -> float | None:
        if self._clock.monotonic() >= self._due:
            self.measure()
        return self._clock.seconds_until(self._due)
