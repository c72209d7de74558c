"""The ring shows the highest of its layers. Its thread sleeps while that layer is not animated."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

from body.device import Closable, Device
from body.part import Part, PartContext
from body.part_settings import RingSettings
from body.ring.colors import BLACK, Color, Frame, output_levels, parse_color
from body.ring.moods import Mood
from body.ring.patterns import PATTERNS, Pattern


class RingDriver(Closable, Protocol):
    def show(self, frame: Frame) -> None: ...


class Layer(IntEnum):
    """A higher layer covers a lower one."""

    IDLE = 1
    MOOD = 10
    ACTIVITY = 12
    NEW_MOOD = 14
    CALLING = 16
    GLOW = 20
    SPEAKING = 30
    # These tell people about the microphone and the camera, so they show in quiet hours too.
    LISTENING = 33
    COUNTDOWN = 35
    CAMERA = 40


@dataclass(frozen=True)
class _Light:
    color: Color
    pattern: Pattern
    period_seconds: float
    since: float
    until: float | None

    def draw(self, now: float, pixels: int) -> Frame:
        return self.pattern.draw(self.color, (now - self.since) / self.period_seconds % 1, pixels)

    def changes_at(self, now: float) -> float | None:
        if self.pattern.frames_per_second and self.color != BLACK:
            return min(self.until or math.inf, now + 1 / self.pattern.frames_per_second)
        return self.until


class Ring(Part[RingSettings]):
    def __init__(self, context: PartContext[RingSettings], open_driver: Callable[[], RingDriver]) -> None:
        super().__init__(context)
        self.loop = self._add_loop(self._step, self._go_dark)
        self._pixels = self._settings.pixels
        self._levels = output_levels(self._settings.gamma, self._settings.brightness)
        self._device = Device(open_driver, self._health, self._clock)
        self._lock = threading.Lock()
        self._layers: dict[Layer, _Light] = {}
        self._sent: Frame | None = None
        self._marks: dict[int, Color] = {}
        self._quiet = False

    def show(self, layer: Layer, mood: Mood | None, seconds: float | None = None) -> None:
        """Sets a layer, for a while or until None clears it. A broken ring shows it once it recovers."""
        with self._lock:
            if mood:
                pattern, now = PATTERNS[mood.pattern], self._clock.monotonic()
                period = mood.period_seconds or pattern.period_seconds
                self._layers[layer] = _Light(parse_color(mood.color), pattern, period, now, seconds and now + seconds)
            else:
                self._layers.pop(layer, None)
        self.loop.wake()

    def mark(self, *colors: str | None) -> None:
        """Keeps evenly spaced pixels steady, over every layer: one for each colour. None leaves a gap."""
        self._marks = {
            number * self._pixels // len(colors): parse_color(color) for number, color in enumerate(colors) if color
        }
        self.loop.wake()

    def set_quiet(self, quiet: bool) -> None:
        self._quiet = quiet
        self.loop.wake()

    def frame(self) -> Frame:
        """The current frame, before gamma and the brightness cap."""
        if not self._health.working or self.loop.stopping:
            return (BLACK,) * self._pixels
        return self._draw()[0]

    def _draw(self) -> tuple[Frame, float | None]:
        """The current frame, and when it next changes."""
        with self._lock:
            now = self._clock.monotonic()
            lit = [layer for layer, light in self._layers.items() if now < (light.until or math.inf)]
            top = self._layers[max(lit)] if lit and (not self._quiet or max(lit) >= Layer.LISTENING) else None
        picture, marks = top.draw(now, self._pixels) if top else (BLACK,) * self._pixels, self._marks
        if marks:
            picture = tuple(marks.get(pixel, color) for pixel, color in enumerate(picture))
        return picture, top.changes_at(now) if top else None

    def _step(self) -> float | None:
        picture, changes_at = self._draw()
        level = self._levels
        frame = tuple((level[red], level[green], level[blue]) for red, green, blue in picture)
        if frame != self._sent:
            self._sent = frame if self._device.use(lambda driver: driver.show(frame)) else None
        return self._clock.seconds_until(self._device.retry_at or changes_at)

    def _go_dark(self) -> None:
        if self._device.is_open:
            self._device.use(lambda driver: driver.show((BLACK,) * self._pixels))
        self._device.close()
