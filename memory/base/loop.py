"""A background thread that repeats one step."""

import logging
import threading
from collections.abc import Callable

from memory.errors import DatabaseDamaged, StorageFull

PAUSE_AFTER_ERROR_SECONDS = 5.0
log = logging.getLogger(__name__)


class Loop:
    """Calls `step`, then waits for as many seconds as it returned or until woken. None waits only to be woken."""

    def __init__(self, name: str, step: Callable[[], float | None]) -> None:
        self._step = step
        self._woken = threading.Event()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()

    def join(self, seconds: float = 10) -> None:
        if self._thread.is_alive():
            self._thread.join(seconds)

    def _run(self) -> None:
        while True:
            self._woken.clear()
            if self._stopping.is_set():
                return
            try:
                self._woken.wait(self._step())
            except Exception as error:
                if not isinstance(error, StorageFull | DatabaseDamaged) and not self._stopping.is_set():
                    log.exception("The %s thread failed, and goes on.", self._thread.name)
                self._stopping.wait(PAUSE_AFTER_ERROR_SECONDS)
