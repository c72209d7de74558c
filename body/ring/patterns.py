"""The ring's animations. Each draws one frame from a colour, a phase from 0 to 1 and the number of pixels.

All are bright at phase 0, so that a new light is seen at once.
"""

import colorsys
import math
from collections.abc import Callable
from dataclasses import dataclass

from body.ring.colors import Color, Frame, dim

GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


@dataclass(frozen=True)
class Pattern:
    draw: Callable[[Color, float, int], Frame]
    period_seconds: float = 1.0
    frames_per_second: float = 0  # 0 for a still picture


def _wave(phase: float) -> float:
    return (1 + math.cos(math.tau * phase)) / 2


def _whole_ring(level: Callable[[float], float]) -> Callable[[Color, float, int], Frame]:
    return lambda color, phase, pixels: (dim(color, level(phase)),) * pixels


def _heartbeat(phase: float) -> float:
    return 0.35 + 0.65 * max(math.exp(-(((phase - beat) / 0.07) ** 2)) for beat in (0, 0.25, 1))


def _spin(color: Color, phase: float, pixels: int) -> Frame:
    return tuple(dim(color, (1 - (phase - pixel / pixels) % 1) ** 2) for pixel in range(pixels))


def _fill(color: Color, phase: float, pixels: int) -> Frame:
    return tuple(dim(color, pixel <= phase * pixels) for pixel in range(pixels))


def _sparkle(color: Color, phase: float, pixels: int) -> Frame:
    # Steps of the golden ratio scatter the pixels' phases without a random number.
    return tuple(dim(color, 0.35 + 0.65 * _wave(phase + pixel * GOLDEN_RATIO) ** 3) for pixel in range(pixels))


def _rainbow(color: Color, phase: float, pixels: int) -> Frame:
    hues = (colorsys.hsv_to_rgb((phase + pixel / pixels) % 1, 1, max(color)) for pixel in range(pixels))
    return tuple((round(red), round(green), round(blue)) for red, green, blue in hues)


PATTERNS = {
    "solid": Pattern(_whole_ring(lambda phase: 1)),
    "breathe": Pattern(_whole_ring(lambda phase: 0.35 + 0.65 * _wave(phase)), 4.0, 15),
    "pulse": Pattern(_whole_ring(lambda phase: 0.3 + 0.7 * _wave(phase)), 0.9, 25),
    "blink": Pattern(_whole_ring(lambda phase: phase < 0.5), 0.8, 10),
    "heartbeat": Pattern(_whole_ring(_heartbeat), 1.3, 25),
    "spin": Pattern(_spin, 1.4, 20),
    "fill": Pattern(_fill, 4.0, 15),
    "sparkle": Pattern(_sparkle, 1.2, 15),
    "rainbow": Pattern(_rainbow, 3.0, 20),
}
