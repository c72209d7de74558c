"""Schedules as release 0.1.0 read them, so that a reminder which was set then keeps its times. Not to be improved."""

import re
from datetime import time

from memory.times.future import USUAL_TIME, delay_seconds
from memory.times.grammar import NAMED_CLOCKS, hour_of_day
from memory.times.schedule_parser import DAY_GROUPS, DAY_PART_TIMES, days_in_range, weekday_number
from memory.times.schedules import Schedule

NAMED_INTERVALS = {"minute": "1 m", "hour": "1 h", "hourly": "1 h", "half hour": "30 m", "half an hour": "30 m"}
FILLER = frozenset({"every", "each", "on", "at", "and", "the", "of", "in", "o'clock"})

_CLOCK = re.compile(r"(\d{1,2})(?:[:.](\d\d))?(?:([ap])m)?")
_ORDINAL = re.compile(r"(\d{1,2})(?:st|nd|rd|th)")
_DAYS_APART = re.compile(r"(?:(\d{1,3}|other) (day|week)s?|(week)(?:ly)?)\b")


def released_schedule(text: str) -> Schedule:
    """`text` is one that the release accepted."""
    said = re.sub(r"(\d) (am|pm)\b", r"\1\2", " ".join(text.lower().replace(",", " ").split()))
    said = re.sub(r"^(?:every|each) ", "", said)
    if seconds := delay_seconds(NAMED_INTERVALS.get(said, said)):
        return Schedule(seconds_apart=seconds)
    days_apart = day_of_month = part = None
    if apart := _DAYS_APART.match(said):
        days_apart = (2 if apart[1] == "other" else int(apart[1] or 1)) * (1 if apart[2] == "day" else 7)
        said = said[apart.end() :]
    weekdays: set[int] = set()
    times: list[time] = []
    said = re.sub(r"([a-z]{3,9})(?: to |-)([a-z]{3,9})", days_in_range, said)
    for word in (word for word in said.split() if word not in FILLER):
        singular = word.removesuffix("s")
        if singular in DAY_GROUPS or weekday_number(word) is not None:
            weekdays.update(DAY_GROUPS.get(singular) or [weekday_number(word) or 0])
        elif singular in DAY_PART_TIMES:
            part = singular
        elif word in ("month", "monthly"):
            day_of_month = day_of_month or 1
        elif (ordinal := _ORDINAL.fullmatch(word)) and 1 <= int(ordinal[1]) <= 31:
            day_of_month = int(ordinal[1])
        else:
            times.append(_clock_time(word))
    if part and part != "morning":
        first_hour = 6 if part == "night" else 1  # "night at 2" stays 2:00
        times = [at.replace(hour=at.hour + 12) if first_hour <= at.hour < 12 else at for at in times]
    days_apart = None if len(weekdays) > 1 else days_apart
    at = tuple(sorted(set(times))) or (DAY_PART_TIMES.get(part or "", USUAL_TIME),)
    return Schedule(None, days_apart, frozenset(weekdays or range(7)), (day_of_month,) if day_of_month else (), at)


def _clock_time(word: str) -> time:
    if not (found := _CLOCK.fullmatch(NAMED_CLOCKS.get(word, word))):
        raise ValueError(word)
    return time(hour_of_day(int(found[1]), found[3]), int(found[2] or 0))
