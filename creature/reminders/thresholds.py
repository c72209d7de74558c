"""Temperature and humidity thresholds, such as "temperature > 28"."""

import re
from dataclasses import dataclass

from body import ClimateReading
from memory import BadInput
from memory.errors import quoted
from memory.times import as_typed

# How far a reading must come back before the trigger can fire again, so that fluctuation gives one event.
HYSTERESIS = {"temperature": 0.5, "humidity": 2.0}
POSSIBLE = {"temperature": (-40, 80), "humidity": (0, 100)}
_ABOVE = ("above", "over", "more than", "greater than", "higher than", "exceeds", "warmer than", "hotter than")
_BELOW = ("below", "under", "less than", "lower than", "colder than", "cooler than")
SIDES = {
    **dict.fromkeys((*_ABOVE, "more humid than", "damper than", "wetter than"), ">"),
    **dict.fromkeys((*_BELOW, "less humid than", "drier than", "dryer than"), "<"),
    **dict.fromkeys(("at least", "reaches", "hits", "rises to", "climbs to"), ">="),
    **dict.fromkeys(("drops to", "falls to"), "<="),
    "≥": ">=",
    "at most": "<=",
    "≤": "<=",
    ">=": ">=",
    "<=": "<=",
    ">": ">",
    "<": "<",
}
_FORM = re.compile(
    r"(?:(?:when|if|the|room|it's|it) )*(?:temp(?:erature)?(?:_c)?|humidity(?:_pct)?)? ?(?:in (?:the room|here) )?"
    r"(?:(?:is|goes|gets|rises|climbs|falls|drops)(?: up| down)? )?"
    rf"(?P<side>{'|'.join(SIDES)}) ?(?P<value>-?\d{{1,3}}(?:[.,]\d{{1,3}})?)"
    r" ?(?:°|degrees?)? ?(?P<unit>c|celsius|f|fahrenheit|%|per ?cent)?(?: humidity)?"
)
_OF_HUMIDITY = re.compile(r"humid|damp|wet|dr[iy]er|%|per ?cent")
_OF_TEMPERATURE = re.compile(r"temp|warm|hot|cold|cool|°|degree|[\d ][cf]$|celsius|fahrenheit")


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
    """With no word for either, it is the temperature."""
    said = re.sub(r"\bminus ", "-", as_typed(text)).replace(" point ", ".").replace("freezing", "0 c")
    said = re.sub(r"(-?\d.*) or (?:more|above|higher|warmer|hotter)$", r">= \1", said)
    said = re.sub(r"(-?\d.*) or (?:less|below|lower|colder|cooler)$", r"<= \1", said)
    what = "humidity" if _OF_HUMIDITY.search(said) else "temperature"
    if (found := _FORM.fullmatch(said)) and not (what == "humidity" and _OF_TEMPERATURE.search(said)):
        side, value = SIDES[found["side"]], float(found["value"].replace(",", "."))
        value = round((value - 32) / 1.8, 1) if found["unit"] in ("f", "fahrenheit") else value
        if POSSIBLE[what][0] <= value <= POSSIBLE[what][1]:
            return Threshold(what, side, value)
    raise BadInput(
        f"{quoted(text)} is not a line that the room can cross; "
        'give one such as "temperature > 28" (°C) or "humidity < 30"'
    )
