"""A whole creature in this process, on clocks that move only when told, and with no thread of its own."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from body import Body, BodySettings
from creature import Creature
from creature.reminders.scheduler import RemindArguments
from creature.settings import CreatureSettings
from tests.support.manual_clock import ManualClock
from tests.support.memory import MovedClock

BERLIN = ZoneInfo("Europe/Berlin")


class Life:
    def __init__(self, open_memory, start, memory_options, body_settings, settings):
        self.clock = MovedClock(start.replace(tzinfo=BERLIN))
        self._open_memory = lambda: open_memory(clock=self.clock, timezone=BERLIN.key, **memory_options)
        # The voice is a real process in real time, which a moved clock would overtake.
        self._body_settings = BodySettings(**{"mode": "sim", "voice": {"enabled": False}} | body_settings)
        self._settings = CreatureSettings(**settings)
        self.spoken = []
        self.creature = None
        self.restart()

    def restart(self):
        self.close()
        self.body_clock = ManualClock()
        self.memory = self._open_memory()
        self.body = Body(self._body_settings, clock=self.body_clock)
        self.body.speak = lambda text, **_: self.spoken.append(text)
        self.creature = Creature(self.body, self.memory, self._settings)
        self.body.start()
        self.body_clock.settle()

    def close(self):
        if self.creature:
            self.creature.close()
            self.body.close()

    def wait(self, seconds, step=None):
        """Time passes for the creature. The body's own animations stand still."""
        for _ in range(round(seconds / (step or seconds))):
            self.clock.advance(step or seconds)
            self.creature.tick()

    def touch(self, seconds):
        self.body.sim.touch(seconds)
        self.body_clock.advance(seconds + 1)

    def remind(self, text=None, **options):
        return self.creature.reminders.handle(RemindArguments.parse({"text": text, **options}))

    def events(self, **options):
        return [event.description for event in self.creature.inbox.take(**options)]

    def ring(self):
        return self.body.state().ring


@pytest.fixture
def live(open_memory):
    lives = []

    def live(start=datetime(2026, 3, 11, 12), memory=None, body=None, **settings):  # noqa: DTZ001 - a Wednesday
        lives.append(Life(open_memory, start, memory or {}, body or {}, settings))
        return lives[-1]

    yield live
    for life in lives:
        life.close()
