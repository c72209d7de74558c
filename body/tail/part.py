"""The tail plays queued gestures one after another, and gets no pulses in between. Angles are in degrees."""

import math
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from body.device import Device
from body.errors import BadCommand
from body.part import Part, PartContext
from body.part_settings import TailSettings
from body.tail.gestures import Gesture

FRAME_SECONDS = 0.02  # a servo takes one pulse in this time
SETTLE_SECONDS = 0.25
MAX_WAITING = 4
POSE_DEGREES_PER_SECOND = 60.0


class TailDriver(Protocol):
    def move(self, angle: float) -> None: ...

    def relax(self) -> None: ...

    def close(self) -> None:
        """Stops the pulses and releases the pin."""


@dataclass(frozen=True)
class Wag:
    style: str
    seconds: float


@dataclass(frozen=True)
class Pose:
    """Where the tail is going and how long that takes, with the calibration that is in force."""

    angle: float
    seconds: float
    min_angle: float
    rest_angle: float
    max_angle: float
    simulated: bool


class Tail(Part[TailSettings]):
    def __init__(self, context: PartContext[TailSettings], open_driver: Callable[[], TailDriver]) -> None:
        super().__init__(context)
        self.angle = self._settings.rest_angle
        self._device = Device(open_driver, self._health, self._clock)
        self.loop = self._add_loop(self._step, self._device.close)
        self._lock = threading.Lock()
        self._waiting: deque[tuple[Gesture, float]] = deque()
        self._playing: tuple[Gesture, float] | None = None
        self._began = 0.0
        self._posing: tuple[float, float] | None = None

    def play(self, gesture: Gesture, seconds: float) -> None:
        """Queues a gesture, unless the same one is waiting, so that many quick touches do not build a backlog."""
        self._health.require_working()
        with self._lock:
            if (gesture, seconds) in self._waiting:
                return
            if len(self._waiting) >= MAX_WAITING:
                raise BadCommand(f"The tail has {MAX_WAITING} gestures waiting already; try again in a few seconds.")
            self._waiting.append((gesture, seconds))
        self.loop.wake()

    def pose(self, angle: float) -> float:
        """Drops all gestures, turns slowly to `angle` and relaxes there. Returns the seconds that this takes."""
        self._health.require_working()
        with self._lock:
            self._waiting.clear()
            self._playing, self._posing, self._began = None, (self.angle, angle), self._clock.monotonic()
            seconds = abs(angle - self.angle) / POSE_DEGREES_PER_SECOND + SETTLE_SECONDS
        self.loop.wake()
        return seconds

    def _step(self) -> float | None:
        angle = self._next_angle()
        if angle is None:
            self._device.use(lambda servo: servo.relax())
            return self._clock.seconds_until(self._device.retry_at)
        if self._device.use(lambda servo: servo.move(angle)):
            self.angle = angle
            return FRAME_SECONDS
        with self._lock:
            self._waiting.clear()
            self._playing = self._posing = None
        return self._clock.seconds_until(self._device.retry_at)

    def _next_angle(self) -> float | None:
        now = self._clock.monotonic()
        with self._lock:
            if self._posing:
                start, end = self._posing
                turned = max(0.0, now - self._began) * POSE_DEGREES_PER_SECOND
                if turned < abs(end - start):
                    return start + math.copysign(turned, end - start)
                if turned < abs(end - start) + SETTLE_SECONDS * POSE_DEGREES_PER_SECOND or self.angle != end:
                    return end
                self._posing = None
            left = self._began + self._playing[1] - now if self._playing else 0.0
            if left <= 0 and self._waiting:
                self._playing, self._began = self._waiting.popleft(), now
            elif left <= -SETTLE_SECONDS and self.angle == self._settings.rest_angle:
                self._playing = None
            if self._playing is None:
                return None
            gesture, seconds = self._playing
        # Aimed one frame ahead, so that the very first pulse moves the tail.
        position = gesture.position(now - self._began + FRAME_SECONDS, seconds)
        rest = self._settings.rest_angle
        limit = self._settings.max_angle if position > 0 else self._settings.min_angle
        return rest + abs(position) * (limit - rest)
