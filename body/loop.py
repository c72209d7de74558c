"""The thread that owns a part."""

import logging
import threading
from collections.abc import Callable

from body.clock import Clock

log = logging.getLogger(__name__)

PAUSE_AFTER_ERROR_SECONDS = 5.0


class Loop(threading.Thread):
    """Calls `step`, which returns when it is next due (None: only when woken), and calls `finish` at the end."""

    def __init__(
        self, name: str, clock: Clock, step: Callable[[], float | None], finish: Callable[[], None] = lambda: None
    ) -> None:
        super().__init__(name=f"body-{name}", daemon=True)
        self.clock = clock
        self.stopping = False
        self._step = step
        self._finish = finish
        self._alarm = threading.Event()

    def wake(self) -> None:
        self._alarm.set()

    def stop(self) -> None:
        """Asks the thread to end, without waiting for it."""
        self.stopping = True
        self.wake()

    def run(self) -> None:
        while True:
            # Cleared first, so that a wake or a stop that comes during the step is not lost.
            self._alarm.clear()
            if self.stopping:
                break
            try:
                due = self._step()
            except Exception:
                log.exception("%s hit an unexpected error and goes on", self.name)
                due = self.clock.now() + PAUSE_AFTER_ERROR_SECONDS
            self.clock.sleep(self._alarm, due)
        self._finish()


def earliest(*times: float | None) -> float | None:
    return min((time for time in times if time is not None), default=None)
