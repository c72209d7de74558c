"""A reminder's time of day, and which half of the day a bare hour is in."""

import re
from dataclasses import dataclass

from memory.times.grammar import hour_of_day

DAY_MINUTES = 24 * 60
# The first and last hour that can be meant with each part of a day. A night runs into the next day.
PART_HOURS = {"morning": (0, 11), "afternoon": (12, 19), "evening": (15, 24), "night": (18, 29)}
_NAMED_HOURS = {"noon": 12, "midday": 12, "midnight": 0}
_PART_BY_PURPOSE = {
    "morning": r"^(?!.*\bnap\b).*\b(?:wake|waking|woken|wakeup|get(?: me)? up|out of bed|good morning)\b"
    r"|^breakfast|^alarm$",
    "night": r"\b(?:go to (?:bed|sleep)|bedtime|time for bed|good ?night)\b|^(?:dinner|supper)\b",
}
TIME_OF_DAY = re.compile(
    r"(?:(?P<minutes>\d\d?(?= min| past)|5|10|20|25) (?:min(?:ute)?s? )?(?P<side>past|after|to|till|before) )?"
    r"(?:(?P<named>noon|midday|midnight)|(?P<hour>\d\d?)(?:(?:[:.h ]|-(?=[3-5]))?(?P<minute>[0-5]\d)(?::00|h)?)?"
    r"(?: ?oclock)?(?: ?(?P<half>[ap])m)?)(?![\w:.])"
)


@dataclass(frozen=True)
class TimeOfDay:
    """As it was said. `minute` is negative in "ten to seven", so that the hour is still judged as a seven."""

    hour: int
    minute: int
    is_certain: bool
    has_leading_zero: bool

    @classmethod
    def read(cls, found: re.Match[str]) -> "TimeOfDay":
        """From a match of TIME_OF_DAY. Raises ValueError if there is no such time."""
        hour = _NAMED_HOURS[found["named"]] if found["named"] else hour_of_day(int(found["hour"]), found["half"])
        shift = int(found["minutes"] or 0) * (1 if found["side"] in ("past", "after") else -1)
        if hour > 23 or abs(shift) > 59 or (shift and found["minute"]):
            raise ValueError(found[0])
        is_certain = bool(found["named"] or found["half"]) or not 1 <= hour <= 12
        return cls(hour, shift + int(found["minute"] or 0), is_certain, (found["hour"] or "").startswith("0"))

    @property
    def is_bare(self) -> bool:
        return not (self.is_certain or self.has_leading_zero)

    def minutes(self, part: str = "", purpose: str = "") -> int:
        """After the day's first midnight. `part` is the part of the day that was named; `purpose`, the reminder's text.

        Raises:
            ValueError: if the time is not in that part.
        """
        hour = self.hour
        if part:
            first, last = PART_HOURS[part]
            possible = (hour, hour + 24) if self.is_certain else range(hour % 12, 36, 12)
            if not (fitting := [each for each in possible if first <= each <= last]):
                raise ValueError(f"{hour}:00 is not in the {part}")
            hour = fitting[0]
        elif self.is_bare and hour != 12:
            implied = next((name for name, words in _PART_BY_PURPOSE.items() if re.search(words, purpose.lower())), "")
            hour += 12 * (implied != "morning" and (hour <= 6 or implied == "night"))
        minutes = hour * 60 + self.minute
        return minutes % DAY_MINUTES if minutes < 0 else minutes
