"""Speaks due reminders and held speech, one at a time and never in quiet hours."""

from contextlib import suppress

from body import Body, BodyError, Layer, Mood
from creature.inbox import SCREEN, VOICE
from creature.quiet_hours import QuietHours
from creature.spoken import SpokenRecords
from memory import Memory, Record

SOUNDING_SECONDS = 60
# Long enough to answer one reminder with a touch before the next begins.
GAP_SECONDS = 5
HELD_SECONDS = 120
MAX_SPOKEN = 1000
CALLING = Mood(color="#ffb400", pattern="heartbeat")


class Announcer:
    def __init__(self, body: Body, memory: Memory, quiet_hours: QuietHours, spoken: SpokenRecords) -> None:
        self._body = body
        self._memory = memory
        self._quiet = quiet_hours
        self._spoken = spoken
        self._sounding: Record | None = None
        self._began = -float("inf")

    def step(self) -> None:
        if not self._body.present or self._quiet.is_quiet or self._memory.clock.uptime() - self._began < GAP_SECONDS:
            return
        due = self._memory.deliveries.waiting([VOICE], 1)
        if not due or (state := self._body.state()).speaking or state.parts["voice"] == "starting":
            return
        event = due[0].event
        was_held = (self._memory.now() - event.stored_at).total_seconds() > HELD_SECONDS
        # If one part is broken the others still act, and the event still reaches Claude.
        with suppress(BodyError):
            text = (f"From {event.stored_at:%H:%M}. " if was_held else "") + event.description[:MAX_SPOKEN]
            self._body.speak(text)
            self._spoken.add(event, text)
        if event.type == "reminder":
            self._sounding = event
            self._body.show(Layer.CALLING, CALLING, SOUNDING_SECONDS)
            with suppress(BodyError):
                self._body.wag("excited")
        self._began = self._memory.clock.uptime()
        self._memory.deliveries.remove([event.id], [VOICE])

    def answer(self, only: str | None = None) -> Record | None:
        """Silences the reminder that is sounding, and returns its event. `only` is the id that it must have."""
        if only and self._sounding and self._sounding.id != only:
            return None
        event, self._sounding = self._sounding, None
        if not event or self._memory.clock.uptime() - self._began > SOUNDING_SECONDS:
            return None
        self._body.show(Layer.CALLING, None)
        self._memory.deliveries.remove([event.id], [SCREEN])
        with suppress(BodyError):
            self._body.hush()
        return event
