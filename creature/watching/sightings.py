"""Checks pictures against the `when_seen` triggers."""

import io
import re

from PIL import Image

from creature.reminders.scheduler import ReminderScheduler
from creature.settings import CreatureSettings
from creature.watching.change import Change
from memory import Memory, Record
from memory.api import ModelUnavailable, SensorContext

# On the scale of `Memory.resemblance`. Objects are small in the frame, so the changed area is scored as well as the
# whole, and their mean decides; either alone mistakes a blurred leg for a dog, or misses a visitor.
SEEN, GONE = -5.0, -9.0
MARGIN, MIN_SHARE = 1.2, 0.25
_PLACE = re.compile(r" (?:on|in|at|by|near|under|behind|beside|next to|outside) ")


class Sightings:
    def __init__(self, memory: Memory, settings: CreatureSettings, reminders: ReminderScheduler) -> None:
        self._memory = memory
        self._reminders = reminders
        self._cooldown_seconds = settings.reminders.sighting_cooldown_glances * settings.watch.interval_seconds

    def check(self, picture: Record, jpeg: bytes, change: Change | None) -> None:
        if not (triggers := self._memory.reminders.standing("when_seen")):
            return
        whole = Image.open(io.BytesIO(jpeg))
        views = [whole, _crop_to_change(whole, change)] if change and change != (0, 0, 1, 1) else [whole]
        # An empty desk partly matches "a cat on the desk", so "a cat" must also match by itself.
        phrases = [phrase for trigger in triggers for phrase in (trigger.rule, _PLACE.split(trigger.rule)[0])]
        try:
            scores = self._memory.resemblance(views, phrases).reshape(len(views), len(triggers), 2)
        except ModelUnavailable:
            return
        for number, trigger in enumerate(triggers):
            if scores[:, number].mean(axis=0).min() >= SEEN:
                if self._reminders.is_ready(trigger, self._cooldown_seconds):
                    cause = SensorContext(picture.simulated, {"picture": picture.id})
                    self._reminders.fire(trigger, f"seen: {trigger.rule}", cause)
            elif not trigger.armed and scores[0, number].min() < GONE:
                self._memory.reminders.rearm(trigger)


def _crop_to_change(image: Image.Image, change: Change) -> Image.Image:
    width, height = image.size
    left, top, right, bottom = change
    reach = max((right - left) * width, (bottom - top) * height, height * MIN_SHARE) * MARGIN / 2
    x, y = (left + right) * width / 2, (top + bottom) * height / 2
    return image.crop((max(0, x - reach), max(0, y - reach), min(width, x + reach), min(height, y + reach)))
