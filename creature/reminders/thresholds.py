"""Temperature and humidity thresholds, such as "temperature > 28"."""

import re
from dataclasses import dataclass

from body import ClimateReading
from memory import BadInput
from memory.errors import quoted

# How far a reading must come back before the trigger can fire again, so that fluctuation gives one event.
HYSTERESIS = {"temperature": 0.5, "humidity": 2.0}
POSSIBLE = {"temperature": (-40, 80), "humidity": (0, 100)}
_FORM = re.compile(
    r"(?P<what>temp(?:erature)?(?:_c)?|humidity(?:_pct)?) ?(?:is |goes |rises |falls |drops )?"
    r"(?P<side>>=?|<=?|above|over|below|under) ?(?P<value>-?\d{1,3}(?:[.,]\d{1,3})?)"
    r" ?(?:°? ?(?P<unit>[cf%])|°|degrees)?"
)


@dataclass(frozen=True)
class Threshold:
    what: str
    side: str
    value: float

    def __str__(self) -> str:
        return f"{self.what} {self.side} {self.value:g}"

    def is_crossed(self, reading: ClimateReading) -> bool:
        return self._excess(reading) > 0 or (self.side.endswith("=") and self._excess(reading) == 0)

    def is_well_clear(self, reading: ClimateReading) -> bool:
        return self._excess(reading) <= -HYSTERESIS[self.what]

    def _excess(self, reading: ClimateReading) -> float:
        measured = reading.temperature_c if self.what == "temperature" else reading.humidity_pct
        return measured - self.value if self.side.startswith(">") else self.value - measured


def parse_threshold(text: str) -> Threshold:
    if found := _FORM.fullmatch(" ".join(text.lower().split())):
        what = "temperature" if found["what"].startswith("temp") else "humidity"
        side = {"above": ">", "over": ">", "below": "<", "under": "<"}.get(found["side"], found["side"])
        value = float(found["value"].replace(",", "."))
        value = round((value - 32) / 1.8, 1) if found["unit"] == "f" else value
        if POSSIBLE[what][0] <= value <= POSSIBLE[what][1]:
            return Threshold(what, side, value)
    raise BadInput(
        f"{quoted(text)} is not a line that the room can cross; "
        'give one such as "temperature > 28" (°C) or "humidity < 30"'
    )
