"""The daemon's side of the wake word's worker. A fault is a problem in `status`, and the double tap goes on working."""

from importlib.util import find_spec

from workers import Worker, WorkerError

DEADLINE_SECONDS = 30.0
NO_EXTRA = (
    "The wake word needs Engram's `wake` extra. Run `sudo systemd/install` again on a Pi, or elsewhere "
    "`scripts/setup media wake`, and restart the daemon."
)


class WakeWord:
    def __init__(self, name: str) -> None:
        self._is_installed = find_spec("pymicro_wakeword") is not None
        self.problem = None if self._is_installed else NO_EXTRA
        self._worker = Worker("wake word", "workers.wake_word:WakeWord", name, environment={"OMP_NUM_THREADS": "1"})

    def reset(self) -> bool:
        """Prepares for a new recording, and returns whether the worker is ready."""
        if self._is_installed:
            self._call("reset")
        return not self.problem

    def hears(self, chunk: bytes) -> bool:
        return self._call("hears", chunk)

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
