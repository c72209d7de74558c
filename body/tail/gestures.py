"""Gestures: the positions that the tail moves through. Owners add their own as [gestures.NAME]."""

import math
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

MAX_WAG_SECONDS = 30.0


class Gesture(BaseModel):
    """`positions` run from -1 to 1, the calibrated limits, with 0 at rest. They repeat, one a beat."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    positions: tuple[Annotated[float, Field(ge=-1, le=1)], ...] = Field(min_length=1, max_length=64)
    beat_seconds: float = Field(default=0.25, ge=0.08, le=5)
    seconds: float = Field(default=2.0, gt=0, le=MAX_WAG_SECONDS)

    def position(self, elapsed: float, seconds: float) -> float:
        """Where the tail is `elapsed` into a gesture of `seconds`, which starts and ends at rest."""
        if not 0 < elapsed < seconds:
            return 0.0
        beats = max(2, round(seconds / self.beat_seconds))
        beat, progress = divmod(elapsed / seconds * beats, 1)
        start, end = (
            self.positions[(stop - 1) % len(self.positions)] if 0 < stop < beats else 0.0
            for stop in (int(beat), int(beat) + 1)
        )
        # When the beats are shortened to fit, the swings get smaller, not faster.
        reach = min(1.0, seconds / beats / self.beat_seconds)
        return reach * (start + (end - start) * (1 - math.cos(math.pi * progress)) / 2)


GESTURES = {
    "happy": Gesture(positions=(0.7, -0.7), beat_seconds=0.22, seconds=2.0),
    "excited": Gesture(positions=(0.8, -0.8), beat_seconds=0.17, seconds=2.4),
    "gentle": Gesture(positions=(0.4, -0.4), beat_seconds=0.45, seconds=2.7),
    "slow": Gesture(positions=(0.6, -0.6), beat_seconds=1.0, seconds=3.0),
    "curious": Gesture(positions=(0.6, 0.6, 0.4, 0.75, 0.75), beat_seconds=0.3, seconds=1.8),
    "twitch": Gesture(positions=(0.35, 0.0), beat_seconds=0.1, seconds=0.4),
    "nervous": Gesture(positions=(-0.25, -0.5), beat_seconds=0.1, seconds=1.5),
    "droop": Gesture(positions=(-0.9,), beat_seconds=1.0, seconds=3.0),
}
