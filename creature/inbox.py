"""Events waiting for Claude or the owner. They are kept in the database, and each is handed out once."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from creature.settings import OutreachSettings, TalkingSettings
from memory import Draft, Memory, NotFound, Record, StorageFull
from memory.api import SensorContext

# The channels. A NEWS event waits until Claude asks; a WAKE event also starts a turn in an idle session.
NEWS, WAKE, VOICE, WEBHOOK, COMMAND = "news", "wake", "voice", "webhook", "command"
# Like WAKE, it is told at the next prompt, but it wakes nothing.
PROMPT = "prompt"
# A fired reminder waits here until the owner answers it.
SCREEN = "screen"
HEARD_WAKES = "heard wakes spent"
MAX_AT_ONCE = 50
MAX_RETURNABLE = 500


class Inbox:
    def __init__(self, memory: Memory, outreach: OutreachSettings, talking: TalkingSettings) -> None:
        self._memory = memory
        self._heard_wakes_a_day = talking.daily_cap if talking.wake_claude else 0
        self._counting = threading.Lock()
        self._deliveries = memory.deliveries
        self.waking_channels = [WAKE, *[WEBHOOK] * bool(outreach.webhook_url), *[COMMAND] * bool(outreach.command)]
        self.waking_ways = self.waking_channels  # the name in 0.1.0
        self._taking = threading.Lock()
        self._handed_out: dict[str, list[str]] = {}  # The channels of recently taken events, for `give_back`.
        self._listeners: list[Callable[[], object]] = []

    def post(self, event: Draft, context: SensorContext, *, wakes: bool) -> None:
        """Stores the event and queues it, in one transaction."""
        self._deliveries.post(event, self.waking_channels if wakes else [NEWS], context)
        # Older events leave the queue, and stay in the memory as records.
        self._deliveries.keep_latest(NEWS, MAX_AT_ONCE)
        self.notify()

    def post_heard(self, event: Draft, context: SensorContext) -> Record:
        record = self._deliveries.post(event, self.channels_for_heard(), context)
        self._deliveries.keep_latest(PROMPT, MAX_AT_ONCE)
        self.notify()
        return record

    def is_waiting(self, event_id: str) -> bool:
        return any(due.event.id == event_id for due in self._deliveries.waiting([WAKE, PROMPT], MAX_RETURNABLE))

    def heard_wakes_left(self) -> int:
        spent = self._memory.switches.get(HEARD_WAKES, {}).get(self._memory.now().date().isoformat(), 0)
        return max(0, self._heard_wakes_a_day - int(spent))

    def channels_for_heard(self) -> list[str]:
        """Anyone can speak, and a turn costs money. So waking needs the opt-in, and each call counts to its cap."""
        with self._counting, suppress(StorageFull):
            if left := self.heard_wakes_left():
                today = self._memory.now().date().isoformat()
                self._memory.switches.set(HEARD_WAKES, {today: self._heard_wakes_a_day - left + 1})
                return self.waking_channels
        return [PROMPT]

    def notify(self) -> None:
        """Calls the listeners, because there is a new event."""
        for listener in list(self._listeners):
            listener()

    ring = notify  # the name in 0.1.0

    def take(
        self,
        *,
        waking_only: bool = False,
        channels: Iterable[str] = (WAKE, PROMPT, NEWS),
        most: int = MAX_AT_ONCE,
        fits: Callable[[list[Record]], bool] = bool,
    ) -> list[Record]:
        """The oldest events, as many of them as `fits` accepts and no more than `most`."""
        with self._taking:
            events = [due.event for due in self._deliveries.waiting([WAKE] if waking_only else channels, most)]
            while events and not fits(events):
                events.pop()
            if events:
                self._hand_out([event.id for event in events])
        return events

    def give_back(self, event_ids: Iterable[str]) -> int:
        """Undoes `take` for events that never reached Claude, and returns how many wait again."""
        returned = 0
        with self._taking:
            for event_id in event_ids:
                if channels := self._handed_out.pop(event_id, None):
                    with suppress(NotFound):
                        self._deliveries.add(event_id, channels)
                        returned += 1
        if returned:
            self.notify()
        return returned

    def _hand_out(self, event_ids: list[str]) -> None:
        channels = (WAKE, PROMPT, NEWS, COMMAND)
        waiting = {
            channel: {due.event.id for due in self._deliveries.waiting([channel], len(event_ids))}
            for channel in channels
        }
        self._deliveries.remove(event_ids, channels)
        self._handed_out |= {one: [channel for channel in channels if one in waiting[channel]] for one in event_ids}
        self._handed_out = dict(list(self._handed_out.items())[-MAX_RETURNABLE:])

    @contextmanager
    def listening(self, listener: Callable[[], object]) -> Iterator[None]:
        """Within the block, `listener` is called on the poster's thread at each new event. It must be quick."""
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)
