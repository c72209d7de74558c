"""Time, behind one seam so that tests can move it."""

import sys
import time
from pathlib import Path

TIMESYNC = Path("/run/systemd/timesync")
HARDWARE_CLOCK = Path("/sys/class/rtc/rtc0")
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class Clock:
    def now(self) -> float:
        """Seconds since 1970. It jumps when the machine learns the time."""
        return time.time()

    def uptime(self) -> float:
        """Seconds that never jump and go on while a laptop sleeps."""
        return time.clock_gettime(time.CLOCK_BOOTTIME if sys.platform == "linux" else time.CLOCK_MONOTONIC)

    def boot(self) -> str | None:
        """Names the span within which two values of `uptime` can be compared, where the system tells."""
        return BOOT_ID.read_text(encoding="ascii").strip() if BOOT_ID.exists() else None

    def is_trusted(self) -> bool:
        """False on a machine with no clock of its own, such as a Pi 4, until the network has told it the time."""
        return HARDWARE_CLOCK.exists() or not TIMESYNC.exists() or (TIMESYNC / "synchronized").exists()
