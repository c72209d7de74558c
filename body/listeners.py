"""Calls listeners so that one that raises or blocks cannot stop a part."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from workers.clock import Clock
from workers.loop import Loop

log = logging.getLogger(__name__)

MAX_BACKLOG = 1000

Event = TypeVar("Event")


def call_each(listeners: Iterable[Callable[..., object]], *arguments: object) -> None:
    for listener in listeners:
        try:
            listener(*arguments)
        except Exception:
            log.exception("A listener to the body failed")


class ListenerQueue(Generic[Event]):
    """Calls listeners in order, on a thread of its own, so that they may block."""

    def __init__(self, name: str, clock: Clock) -> None:
        self.listeners: list[Callable[[Event], object]] = []
        self.loop = Loop(f"body-{name}-relay", self._deliver, clock=clock, finish=self._deliver)
        self._backlog: deque[tuple[Event, threading.Event]] = deque(maxlen=MAX_BACKLOG)

    def send(self, event: Event) -> threading.Event:
        """Returns an event that is set once every listener has been called."""
        delivered = threading.Event()
        self._backlog.append((event, delivered))
        self.loop.wake()
        return delivered

    def _deliver(self) -> None:
        while self._backlog:
            event, delivered = self._backlog.popleft()
            call_each(self.listeners, event)
            delivered.set()
