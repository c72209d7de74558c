"""Fired reminders that nobody has answered yet, for a screen to show until somebody does."""

from dataclasses import dataclass
from typing import Any

from creature.announcer import Announcer
from creature.inbox import MAX_AT_ONCE, SCREEN, VOICE
from creature.reminders.scheduler import ReminderScheduler
from memory import Memory, Record
from memory.api import FIRED, local_time


@dataclass
class Alerts:
    memory: Memory
    scheduler: ReminderScheduler
    announcer: Announcer

    def waiting(self) -> list[dict[str, Any]]:
        """The latest first."""
        return [
            {
                "id": event.id,
                "text": event.description.removeprefix(FIRED),
                "local_time": local_time(event),
                "heard": event.source == "heard",
            }
            for event in reversed(self._events())
        ]

    def answer(self, event_ids: list[str], *, snooze: bool) -> None:
        """As a tap or a hold does. One that was answered already, perhaps on another screen, is passed over."""
        with self.scheduler.firing:
            for event in self._events():
                if event.id in event_ids:
                    if snooze:
                        self.scheduler.snooze(event)
                    self.memory.deliveries.remove([event.id], [SCREEN, VOICE])
                    self.announcer.answer(event.id)

    def _events(self) -> list[Record]:
        # A full disk can hold up the trimming of this queue.
        return [due.event for due in self.memory.deliveries.waiting([SCREEN], 2 * MAX_AT_ONCE)]
