"""A repeating time, as people say it. Times of day follow the owner's wall clock; intervals are time that passes."""

import calendar
import math
import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from memory.errors import BadInput, quoted
from memory.times.future import USUAL_TIME, delay_seconds
from memory.times.grammar import NAMED_CLOCKS, hour_of_day
from memory.times.rules import WEEKDAY_NAMES

EXAMPLES = 'such as "weekdays at 9", "Monday and Thursday at 18:30", "2 hours" or "month on the 1st"'
MIN_SECONDS = 1
DAY_GROUPS = {"day": range(7), "daily": range(7), "weekday": range(5), "workday": range(5), "weekend": range(5, 7)}
DAY_PART_TIMES = {"morning": time(8), "afternoon": time(15), "evening": time(19), "night": time(22)}
NAMED_INTERVALS = {"minute": "1 m", "hour": "1 h", "hourly": "1 h", "half hour": "30 m", "half an hour": "30 m"}
FILLER = frozenset({"every", "each", "on", "at", "and", "the", "of", "in", "o'clock"})

_CLOCK = re.compile(r"(\d{1,2})(?:[:.](\d\d))?(?:([ap])m)?")
_ORDINAL = re.compile(r"(\d{1,2})(?:st|nd|rd|th)")
_DAYS_APART = re.compile(r"(?:(\d{1,3}|other) (day|week)s?|(week)(?:ly)?)\b")


@dataclass(frozen=True)
class Schedule:
    seconds_apart: float | None = None
    days_apart: int | None = None
    weekdays: frozenset[int] = frozenset(range(7))
    day_of_month: int | None = None
    times: tuple[time, ...] = (USUAL_TIME,)

    def next_after(self, now: datetime, last_due: float | None = None) -> float:
        """The first occurrence after `now`, in step with `last_due`. Those in between are skipped."""
        previous = now.timestamp() if last_due is None else last_due
        if self.seconds_apart:
            return previous + self.seconds_apart * (math.floor((now.timestamp() - previous) / self.seconds_apart) + 1)
        previous_day, day = datetime.fromtimestamp(previous, now.tzinfo).date(), now.date()
        # In another zone the last time may fall on another weekday, with which no day would ever be in step.
        nearby = (previous_day + timedelta(days=away) for away in sorted(range(-3, 4), key=abs))
        previous_day = next(near for near in nearby if near.weekday() in self.weekdays)
        while True:
            if self._falls_on(day, None if last_due is None else previous_day):
                # A time that a change of the clocks skips comes an hour later; one that it repeats comes once.
                moments = (datetime.combine(day, at, now.tzinfo).timestamp() for at in self.times)
                if later := [moment for moment in moments if moment > now.timestamp()]:
                    return min(later)
            day += timedelta(days=1)

    def _falls_on(self, day: date, previous: date | None) -> bool:
        if self.day_of_month:
            return day.day == min(self.day_of_month, calendar.monthrange(day.year, day.month)[1])
        out_of_step = self.days_apart and previous and (day - previous).days % self.days_apart
        return day.weekday() in self.weekdays and not out_of_step


def parse_schedule(text: str) -> Schedule:
    """Raises BadInput, with examples."""
    said = re.sub(r"(\d) (am|pm)\b", r"\1\2", " ".join(text.lower().replace(",", " ").split()))
    said = re.sub(r"^(?:every|each) ", "", said)
    try:
        if (seconds := delay_seconds(NAMED_INTERVALS.get(said, said))) is not None:
            if seconds < MIN_SECONDS:
                raise ValueError(said)
            return Schedule(seconds_apart=seconds)
        return _by_the_calendar(said)
    except ValueError:
        raise BadInput(f"{quoted(text)} is not a schedule that I understand; give one {EXAMPLES}") from None


def _by_the_calendar(said: str) -> Schedule:
    days_apart = day_of_month = part = None
    if apart := _DAYS_APART.match(said):
        days_apart = (2 if apart[1] == "other" else int(apart[1] or 1)) * (1 if apart[2] == "day" else 7)
        said = said[apart.end() :]
    weekdays: set[int] = set()
    times: list[time] = []
    said = re.sub(r"([a-z]{3,9})(?: to |-)([a-z]{3,9})", _days_in_range, said)
    for word in (word for word in said.split() if word not in FILLER):
        singular = word.removesuffix("s")
        if singular in DAY_GROUPS or _weekday(word) is not None:
            weekdays.update(DAY_GROUPS.get(singular) or [_weekday(word) or 0])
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
    mixed = (day_of_month and (weekdays or days_apart)) or (weekdays and days_apart and days_apart % 7)
    if mixed or days_apart == 0 or not (weekdays or times or part or day_of_month or days_apart):
        raise ValueError(said)
    if days_apart and len(weekdays) > 1:
        if days_apart != 7:
            raise ValueError(said)
        days_apart = None
    at = tuple(times) or (DAY_PART_TIMES.get(part or "", USUAL_TIME),)
    return Schedule(None, days_apart, frozenset(weekdays or range(7)), day_of_month, at)


def _weekday(word: str) -> int | None:
    stem = word.removesuffix("s")
    return next((day for day, name in enumerate(WEEKDAY_NAMES) if len(stem) >= 3 and name.startswith(stem)), None)


def _days_in_range(span: re.Match[str]) -> str:
    first, last = _weekday(span[1]), _weekday(span[2])
    if first is None or last is None:
        raise ValueError(span[0])
    return " ".join(WEEKDAY_NAMES[(first + step) % 7] for step in range((last - first) % 7 + 1))


def _clock_time(word: str) -> time:
    if not (found := _CLOCK.fullmatch(NAMED_CLOCKS.get(word, word))):
        raise ValueError(word)
    return time(hour_of_day(int(found[1]), found[3]), int(found[2] or 0))
