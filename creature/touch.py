"""A touch gets an answer at once, and then becomes a memory."""

from contextlib import suppress

from body import Body, BodyError, Touch
from creature.inbox import Inbox
from memory import Draft, Memory
from memory.store.records import Circumstances

REFLEX_GESTURE, REFLEX_MOOD, REFLEX_SECONDS = "happy", "loving", 1.5
# The same words each time, so that like touches fold into one line; the figures go in the details.
DESCRIPTIONS = {
    "tap": "Touched: a tap, a quick pat",
    "double_tap": "Touched: a double tap, two quick pats",
    "petting": "Touched: petted, with affectionate strokes",
    "hold": "Touched: a hold, the hand resting",
    "long_hold": "Touched: a long hold",
}


class TouchSense:
    def __init__(self, body: Body, memory: Memory, inbox: Inbox) -> None:
        self._body = body
        self._memory = memory
        self._inbox = inbox

    def react(self) -> None:
        with suppress(BodyError):
            self._body.wag(REFLEX_GESTURE, REFLEX_SECONDS)
        with suppress(BodyError):
            self._body.glow(REFLEX_MOOD, REFLEX_SECONDS)

    def remember(self, touch: Touch) -> None:
        draft = Draft(type="touch", source="sensor", description=DESCRIPTIONS[touch.gesture])
        details = {"gesture": touch.gesture, "seconds": round(touch.seconds, 2), "strokes": touch.strokes}
        (record,) = self._memory.records.add([draft], Circumstances(touch.simulated, details))
        self._inbox.post(record)
