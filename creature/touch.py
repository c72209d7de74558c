"""Handles a touch: an immediate reflex, then the gesture's action, then a record."""

from contextlib import suppress
from dataclasses import dataclass

from body import Body, BodyError, HoldStage, Layer, Mood, Touch
from creature.announcer import Announcer
from creature.hearing.listener import Listener
from creature.inbox import Inbox
from creature.privacy import Privacy
from creature.reminders.scheduler import ReminderScheduler
from creature.settings import ReflexSettings
from memory import Draft, StorageFull
from memory.api import SensorContext

REFLEX_GESTURE, REFLEX_MOOD, REFLEX_SECONDS = "happy", "loving", 1.5
# The same words each time, so that repeated touches are shown as one line; the figures go in the details.
DESCRIPTIONS = {
    "tap": "Touched: a tap, a quick pat",
    "double_tap": "Touched: a double tap, two quick pats",
    "petting": "Touched: petted, with affectionate strokes",
    "hold": "Touched: a hold, the hand resting",
    "long_hold": "Touched: a long hold",
}
COUNTDOWN = {"counting": Mood(color="#ff3c00", pattern="fill", period_seconds=4), "long": Mood(color="#ff3c00")}


@dataclass
class TouchHandler:
    body: Body
    settings: ReflexSettings
    inbox: Inbox
    privacy: Privacy
    announcer: Announcer
    reminders: ReminderScheduler
    listener: Listener

    def __post_init__(self) -> None:
        self.body.on_contact(self._reflex)
        self.body.on_hold(self._show_countdown)
        self.body.on_touch(self.handle)

    def handle(self, touch: Touch) -> None:
        meaning = self._act_on(touch)
        draft = Draft(type="touch", source="sensor", description=", ".join([DESCRIPTIONS[touch.gesture], *meaning]))
        details = {"gesture": touch.gesture, "seconds": round(touch.seconds, 2), "strokes": touch.strokes}
        wakes = not meaning and touch.gesture in self.settings.wake_on
        if touch.gesture == "double_tap" and not (meaning or wakes):
            self.listener.double_tapped()
        with suppress(StorageFull):  # `status` reports that, and a reminder may be waiting for this touch.
            self.inbox.post(draft, SensorContext(touch.simulated, details), wakes=wakes)
        if not meaning:
            self.reminders.touched(touch.simulated)

    def _act_on(self, touch: Touch) -> list[str]:
        """Switches privacy or answers a reminder, if the gesture means that, and returns words for the record."""
        if touch.gesture == "long_hold" and self.settings.privacy:
            self.privacy.set_privacy(on := not self.privacy.private_by, "touch")
            return [f"to switch privacy {'on' if on else 'off'}"]
        if touch.gesture in ("tap", "double_tap", "hold") and (sounding := self.announcer.answer()):
            if touch.gesture != "hold":
                return ["to acknowledge a reminder"]
            self.reminders.snooze(sounding)
            return ["to snooze a reminder"]
        return []

    def _reflex(self) -> None:
        if self.settings.wag:
            with suppress(BodyError):
                self.body.wag(REFLEX_GESTURE, REFLEX_SECONDS)
        if self.settings.glow:
            with suppress(BodyError):
                self.body.glow(REFLEX_MOOD, REFLEX_SECONDS)

    def _show_countdown(self, stage: HoldStage) -> None:
        if self.settings.privacy:
            self.body.show(Layer.COUNTDOWN, COUNTDOWN.get(stage))
