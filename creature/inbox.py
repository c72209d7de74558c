"""Events that Claude has not been told of yet."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from memory import Record

MOST_KEPT = 50


class Inbox:
    """Each event is handed out once. Older ones make way for newer, and stay in the memory as records."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._events: deque[Record] = deque(maxlen=MOST_KEPT)
        self._listeners: list[Callable[[], object]] = []

    def post(self, event: Record) -> None:
        with self._lock:
            self._events.append(event)
            for listener in self._listeners:
                listener()

    def take(self) -> list[Record]:
        with self._lock:
            events = list(self._events)
            self._events.clear()
        return events

    @contextmanager
    def listening(self, listener: Callable[[], object]) -> Iterator[None]:
        """Within the block, `listener` is called on the poster's thread at each new event. It must be quick."""
        with self._lock:
            self._listeners.append(listener)
        try:
            yield
        finally:
            with self._lock:
                self._listeners.remove(listener)
