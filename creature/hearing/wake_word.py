"""The daemon's side of the wake word's worker. A fault is a problem in `status`, and the double tap goes on working."""

import time
from importlib.util import find_spec

from body.microphone.part import CHUNK_SECONDS, MAX_BACKLOG_SECONDS
from workers import Worker, WorkerError

DEADLINE_SECONDS = 30.0
LATE_SECONDS = 10.0
LATE = "The wake word is heard late or missed, because this machine is too busy. A double tap still works."
NO_EXTRA = (
    "The wake word needs Engram's `wake` extra. Run `sudo systemd/install` again on a Pi, or elsewhere "
    "`scripts/setup media wake`, and restart the daemon."
)


class WakeWord:
    def __init__(self, name: str) -> None:
        self._is_installed = find_spec("pymicro_wakeword") is not None
        self.problem = None if self._is_installed else NO_EXTRA
        self._seconds_behind = 0.0
        self._worker = Worker("wake word", "workers.wake_word:WakeWord", name, environment={"OMP_NUM_THREADS": "1"})

    def reset(self) -> bool:
        """Prepares for a new recording, and returns whether the worker is ready."""
        self._seconds_behind = 0.0
        if self._is_installed:
            self._call("reset")
        return not self.problem

    def hears(self, chunk: bytes) -> bool:
        began = time.monotonic()
        is_heard = self._call("hears", chunk)
        behind = self._seconds_behind + time.monotonic() - began - CHUNK_SECONDS
        self._seconds_behind = min(max(0.0, behind), MAX_BACKLOG_SECONDS)
        return is_heard

    def notices(self) -> list[str]:
        return [LATE] if self._seconds_behind > LATE_SECONDS else []

    def close(self) -> None:
        self._worker.close()

    def _call(self, method: str, *arguments: bytes) -> bool:
        try:
            result = self._worker.call(method, *arguments, deadline=DEADLINE_SECONDS)
        except WorkerError as error:
            self.problem = f"The wake word is not working ({error}). Install the `wake` extra again if this lasts."
            return False
        self.problem = None
        return bool(result)
