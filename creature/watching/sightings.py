"""Checks pictures against the `when_seen` triggers."""

import io
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from creature.reminders.scheduler import ReminderScheduler
from creature.watching.change import Change
from memory import Memory, NotFound, Record
from memory.api import ModelUnavailable, Reminder, SensorContext

# On the scale of `Memory.resemblance`. Objects are small in the frame, so the changed area is scored as well as the
# whole, and their mean decides; either alone mistakes a blurred leg for a dog, or misses a visitor.
SEEN, GONE = -5.0, -9.0
MARGIN, MIN_SHARE = 1.2, 0.25
_PLACE = re.compile(r" (?:on|in|at|by|near|under|behind|beside|next to|outside) ")


class Sightings:
    def __init__(self, memory: Memory, reminders: ReminderScheduler) -> None:
        self._memory = memory
        self._reminders = reminders

    def check(self, picture: Record | SensorContext, jpeg: bytes, change: Change | None) -> None:
        """A frame that a full disk refused has only its context. The detectors, which need a record, are left out."""
        if not (triggers := self._memory.reminders.standing("when_seen")):
            return
        whole = Image.open(io.BytesIO(jpeg))
        views = [whole, _crop_to_change(whole, change)] if change and change != (0, 0, 1, 1) else [whole]
        # An empty desk partly matches "a cat on the desk", so "a cat" must also match by itself.
        phrases = [phrase for trigger in triggers for phrase in (trigger.rule, _PLACE.split(trigger.rule)[0])]
        # Made when first needed, since a detector often decides alone.
        scores = cache(lambda: self._memory.resemblance(views, phrases).reshape(len(views), len(triggers), 2))
        for number, trigger in enumerate(triggers):
            with suppress(ModelUnavailable, NotFound):
                self._check_trigger(trigger, picture, partial(lambda column: scores()[:, column], number))

    def _check_trigger(
        self, trigger: Reminder, picture: Record | SensorContext, scores: Callable[[], NDArray[np.float32]]
    ) -> None:
        """`scores` has a row for each view, and columns for the whole rule and for its thing."""
        thing = _PLACE.split(trigger.rule)[0]
        picture_id = picture.id if isinstance(picture, Record) else None
        seen = self._memory.things.seen_in(picture_id, thing, lambda: float(scores()[0, 1])) if picture_id else None
        if seen and seen.box:
            # A detector finds the cat, but does not know the desk.
            is_seen, is_gone = thing == trigger.rule or scores()[:, 0].max() >= GONE, False
        elif seen and seen.is_certain:
            is_seen, is_gone = False, not seen.is_near_miss
        else:
            is_seen, is_gone = scores().mean(axis=0).min() >= SEEN, scores()[0].min() < GONE
        if is_seen and self._reminders.is_ready(trigger):
            details: dict[str, Any] = {"picture": picture_id} if picture_id else {}
            remark = f"seen: {trigger.rule}"
            if seen and seen.box:
                details, remark = details | {"box": seen.box}, f"{remark}; {seen.words}"
            self._reminders.fire(trigger, remark, SensorContext(picture.simulated, details))
        elif is_gone and not is_seen and not trigger.armed:
            self._memory.reminders.rearm(trigger)


def _crop_to_change(image: Image.Image, change: Change) -> Image.Image:
    width, height = image.size
    left, top, right, bottom = change
    reach = max((right - left) * width, (bottom - top) * height, height * MIN_SHARE) * MARGIN / 2
    x, y = (left + right) * width / 2, (top + bottom) * height / 2
    return image.crop((max(0, x - reach), max(0, y - reach), min(width, x + reach), min(height, y + reach)))
