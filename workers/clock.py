"""Time and waiting in one class, so that tests can replace them."""

import sys
import threading
import time
from pathlib import Path

TIMESYNC = Path("/run/systemd/timesync")
HARDWARE_CLOCK = Path("/sys/class/rtc/rtc0")
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class Clock:
    def now(self) -> float:
        """Seconds since 1970. It jumps when the machine learns the time."""
        return time.time()

    def monotonic(self) -> float:
        """Seconds that never jump, for timeouts and motion."""
        return time.monotonic()

    def seconds_until(self, *moments: float | None) -> float | None:
        """How long it is to the earliest of these monotonic times. None if all of them are None."""
        return min((moment - self.monotonic() for moment in moments if moment is not None), default=None)

    def sleep(self, alarm: threading.Event, until: float | None) -> None:
        """Returns when `alarm` is set or the monotonic time is `until`. None waits for the alarm alone."""
        alarm.wait(self.seconds_until(until))

    def uptime(self) -> float:
        """Seconds that never jump and go on while a laptop sleeps."""
        return time.clock_gettime(time.CLOCK_BOOTTIME if sys.platform == "linux" else time.CLOCK_MONOTONIC)

    def boot(self) -> str | None:
        """The id of this boot, if the system has one. Values of `uptime` are comparable only within one boot."""
        return BOOT_ID.read_text(encoding="ascii").strip() if BOOT_ID.exists() else None

    def is_trusted(self) -> bool:
        """False on a machine with no clock of its own, such as a Pi 4, until the network has told it the time."""
        return HARDWARE_CLOCK.exists() or not TIMESYNC.exists() or (TIMESYNC / "synchronized").exists()


class MonotonicClock(Clock):
    """Exported as `body.Clock`. Its `now` is the monotonic time, which a subclass may override."""

    def now(self) -> float:
        return time.monotonic()

    def monotonic(self) -> float:
        return self.now()


class AdaptedClock(MonotonicClock):
    """Wraps an object that has only `now` and `sleep`, which is all that 0.1.0 asked of a body's clock."""

    def __init__(self, clock: Clock) -> None:
        self.now, self.sleep = clock.now, clock.sleep  # type: ignore[method-assign]
