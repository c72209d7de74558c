"""Identifies uploads in a child process of its own, so that none waits for the heavy worker's transcription."""

import threading
from pathlib import Path

from memory.base.heavy_worker import ENVIRONMENT
from memory.errors import Busy, Unreadable
from memory.readers import file_info
from memory.readers.file_info import FileInfo
from workers import Worker, WorkerError

DEADLINE_SECONDS = 120.0
IDLE_SECONDS = 60.0


class HeaderWorker:
    def __init__(self) -> None:
        self._worker = _new_worker()
        self._turn = threading.Lock()  # so that waiting for another upload does not count against the deadline
        self._is_closed = False

    def identify(self, path: Path, filename: str) -> FileInfo:
        """Raises Unreadable if the file makes the parser crash or hang."""
        if not file_info.has_headers(info := file_info.by_signature(path, filename)):
            return info
        with self._turn:
            try:
                function = "memory.readers.file_info:with_headers"
                found: FileInfo = self._worker.call("run", function, path, info, deadline=DEADLINE_SECONDS)
            except WorkerError as error:
                if self._is_closed:
                    raise Busy("Engram is stopping.") from None
                # A new one has no back-off, for which the next upload would be refused too.
                self._worker.close()
                self._worker = _new_worker()
                raise Unreadable(f"the file was not stored, because its header cannot be read: {error}") from None
        return found

    def close(self) -> None:
        self._is_closed = True
        self._worker.close()


def _new_worker() -> Worker:
    target = "memory.base.heavy_worker:HeavyWorker"
    return Worker("header", target, idle_seconds=IDLE_SECONDS, expendable=True, awaited=True, environment=ENVIRONMENT)
