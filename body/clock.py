"""Time and waiting, behind one seam so that tests can move them."""

import threading
import time


class Clock:
    def now(self) -> float:
        """Seconds that never jump."""
        return time.monotonic()

    def sleep(self, alarm: threading.Event, until: float | None) -> None:
        """Returns when `alarm` is set or the time is `until`. None waits for the alarm alone."""
        alarm.wait(None if until is None else max(0.0, until - self.now()))
