"""A background thread that repeats one step."""

import logging
import threading
from collections.abc import Callable

from workers.clock import Clock

PAUSE_AFTER_ERROR_SECONDS = 5.0
log = logging.getLogger(__name__)


class Loop(threading.Thread):
    """Calls `step`, then waits for the seconds that it returned or until woken. None waits only to be woken.

    A step that raises is logged, unless the error is one of `unlogged`, and is tried again after a pause.
    `finish` runs on the thread when it stops.
    """

    def __init__(
        self,
        name: str,
        step: Callable[[], float | None],
        *,
        clock: Clock | None = None,
        finish: Callable[[], None] = lambda: None,
        unlogged: tuple[type[Exception], ...] = (),
    ) -> None:
        super().__init__(name=name, daemon=True)
        self.clock = clock or Clock()
        self.stopping = False
        self._step = step
        self._finish = finish
        self._unlogged = unlogged
        self._alarm = threading.Event()

    def wake(self) -> None:
        self._alarm.set()

    def stop(self) -> None:
        """Asks the thread to end, without waiting for it."""
        self.stopping = True
        self.wake()

    def join(self, timeout: float | None = 10) -> None:
        if self.is_alive():
            super().join(timeout)

    def run(self) -> None:
        paused_until = None
        while True:
            # Cleared first, so that a wake or a stop that comes during the step is not lost.
            self._alarm.clear()
            if self.stopping:
                break
            if paused_until is not None and self.clock.monotonic() < paused_until:
                self.clock.sleep(self._alarm, paused_until)
                continue
            try:
                seconds = self._step()
                self.clock.sleep(self._alarm, None if seconds is None else self.clock.monotonic() + seconds)
            except Exception as error:
                if not isinstance(error, self._unlogged) and not self.stopping:
                    log.exception("The %s thread failed, and goes on.", self.name)
                paused_until = self.clock.monotonic() + PAUSE_AFTER_ERROR_SECONDS
        self._finish()
