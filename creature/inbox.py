"""Events on their way to Claude and to the owner. They are kept in the database, and each is handed out once."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from creature.settings import OutreachSettings
from memory import Memory, Record

# An event that is only NEWS waits for Claude to ask; one that should WAKE also starts a turn in an idle window.
NEWS, WAKE, VOICE, WEBHOOK, COMMAND = "news", "wake", "voice", "webhook", "command"
MOST_AT_ONCE = 50


class Inbox:
    def __init__(self, memory: Memory, outreach: OutreachSettings) -> None:
        self._deliveries = memory.deliveries
        self.waking_ways = [WAKE, *[WEBHOOK] * bool(outreach.webhook_url), *[COMMAND] * bool(outreach.command)]
        self._taking = threading.Lock()
        self._listeners: list[Callable[[], object]] = []

    def post(self, event: Record, *, wakes: bool) -> None:
        self._deliveries.add(event.id, self.waking_ways if wakes else [NEWS])
        # Old pats make way for new ones, and stay in the memory as records.
        self._deliveries.keep_latest(NEWS, MOST_AT_ONCE)
        self.ring()

    def ring(self) -> None:
        """Tells whoever is waiting that there is something new."""
        for listener in list(self._listeners):
            listener()

    def take(self, *, waking_only: bool = False, most: int = MOST_AT_ONCE) -> list[Record]:
        with self._taking:
            events = [due.event for due in self._deliveries.waiting([WAKE] if waking_only else [WAKE, NEWS], most)]
            if events:
                self._deliveries.remove([event.id for event in events], [WAKE, NEWS, COMMAND])
        return events

    @contextmanager
    def listening(self, listener: Callable[[], object]) -> Iterator[None]:
        """Within the block, `listener` is called on the poster's thread at each new event. It must be quick."""
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)
