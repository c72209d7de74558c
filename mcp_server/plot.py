"""The climate as a picture. Drawn with Pillow: a plotting library would cost a Pi seconds and much memory."""

import io
import math
from datetime import datetime, timedelta

from PIL import Image, ImageDraw, ImageFont

from memory.api import ClimateHistory

WIDTH, HEIGHT, LEFT, RIGHT, PANEL, TITLE = 900, 480, 50, 35, 185, 36
SCALE = 2  # Drawn larger and then shrunk, which smooths the lines.
TEXT_COLOUR, GRID = "#333333", "#e4e4e4"
PANELS = (("Temperature (Celsius)", "#d9480f"), ("Relative humidity (%)", "#1971c2"))
TICK_MINUTES = (1, 5, 15, 60, 180, 360, 720, 1440, 2880, 10_080, 20_160, 43_200, 131_040, 525_600)
MAX_TICKS = 9


def climate_plot(history: ClimateHistory) -> bytes:
    """A PNG with two panels, in which a gap is left blank."""
    image = Image.new("RGB", (WIDTH * SCALE, HEIGHT * SCALE), "white")
    course = history.course()
    for number, (title, colour) in enumerate(PANELS):
        lines = [[(point[0], point[number + 1]) for point in stretch] for stretch in course]
        label = f"{title}, SIMULATED" if history.rows[:, 3].any() else title
        _Panel(image, history, TITLE + number * (PANEL + TITLE + 12), lines).draw(label, colour)
    encoded = io.BytesIO()
    image.reduce(SCALE).save(encoded, "PNG")
    return encoded.getvalue()


class _Panel:
    def __init__(
        self, image: Image.Image, history: ClimateHistory, top: int, lines: list[list[tuple[float, float]]]
    ) -> None:
        self._pen = ImageDraw.Draw(image)
        self._font = ImageFont.load_default(13 * SCALE)
        self._history = history
        self._top = top
        self._lines = lines
        values = [value for line in lines for _, value in line] or [0]
        self._step = next(step for step in (0.5, 1, 2, 5, 10, 20, 50) if (max(values) - min(values)) / step <= 5)
        self._low = math.floor(min(values) / self._step - 0.05) * self._step
        self._high = math.ceil(max(values) / self._step + 0.05) * self._step

    def draw(self, title: str, colour: str) -> None:
        start, end = self._history.start.timestamp(), self._history.end.timestamp()
        self._write(self._at(start, self._high), title, "ld", colour, rise=6)
        for step in range(round((self._high - self._low) / self._step) + 1):
            value = self._low + step * self._step
            self._pen.line([self._at(start, value), self._at(end, value)], GRID, SCALE)
            self._write(self._at(start, value), f"{value:g}  ", "rm")
        for moment, label in _ticks(self._history.start, self._history.end):
            self._pen.line([self._at(moment, self._low), self._at(moment, self._high)], GRID, SCALE)
            self._write(self._at(moment, self._low), label, "ma", rise=-4)
        for line in self._lines:
            points = [self._at(*point) for point in line]
            self._pen.line(points, colour, 2 * SCALE, joint="curve")
            if len(points) == 1:
                self._pen.circle(points[0], 2 * SCALE, colour)

    def _at(self, moment: float, value: float) -> tuple[float, float]:
        start, end = self._history.start.timestamp(), self._history.end.timestamp()
        x = LEFT + (moment - start) / (end - start) * (WIDTH - LEFT - RIGHT)
        return x * SCALE, (self._top + (self._high - value) / (self._high - self._low) * PANEL) * SCALE

    def _write(self, at: tuple[float, float], text: str, anchor: str, colour: str = TEXT_COLOUR, rise: int = 0) -> None:
        self._pen.text((at[0], at[1] - rise * SCALE), text, colour, self._font, anchor)


def _ticks(start: datetime, end: datetime) -> list[tuple[float, str]]:
    min_step = (end - start) / MAX_TICKS
    step = next((step for minutes in TICK_MINUTES if (step := timedelta(minutes=minutes)) >= min_step), min_step)
    midnight = start.replace(hour=0, minute=0, second=0, microsecond=0)
    first, last = math.ceil((start - midnight) / step), math.floor((end - midnight) / step)
    moments = [midnight + step * number for number in range(first, last + 1)]
    day = "%Y-%m-%d" if step.days >= 14 else "%a %d %b"
    return [(at.timestamp(), at.strftime("%H:%M" if at.hour or at.minute else day)) for at in moments]
