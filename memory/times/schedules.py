"""A repeating time, as people say it. Times of day follow the owner's wall clock; intervals are time that passes."""

import calendar
import math
import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from memory.errors import BadInput, quoted
from memory.times.future import USUAL_TIME, delay_seconds

EXAMPLES = 'such as "weekdays at 9", "Monday and Thursday at 18:30", "2 hours" or "month on the 1st"'
MIN_SECONDS = 1
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
GROUPS = {"day": range(7), "daily": range(7), "weekday": range(5), "workday": range(5), "weekend": range(5, 7)}
PARTS_OF_THE_DAY = {"morning": time(8), "afternoon": time(15), "evening": time(19), "night": time(22)}
NAMED_TIMES = {"noon": time(12), "midday": time(12), "midnight": time(0)}
FILLER = frozenset({"every", "each", "on", "at", "and", "the", "of", "in", "o'clock"})

_CLOCK = re.compile(r"(\d{1,2})(?:[:.](\d\d))?(am|pm)?")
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
        anchor = now.timestamp() if last_due is None else last_due
        if self.seconds_apart:
            return anchor + self.seconds_apart * (math.floor((now.timestamp() - anchor) / self.seconds_apart) + 1)
        anchor_day, day = datetime.fromtimestamp(anchor, now.tzinfo).date(), now.date()
        # In another zone the last time may fall on another weekday, with which no day would ever be in step.
        nearby = (anchor_day + timedelta(days=away) for away in sorted(range(-3, 4), key=abs))
        anchor_day = next(near for near in nearby if near.weekday() in self.weekdays)
        while True:
            if self._falls_on(day, None if last_due is None else anchor_day):
                # A time that a change of the clocks skips comes an hour later; one that it repeats comes once.
                moments = (datetime.combine(day, at, now.tzinfo).timestamp() for at in self.times)
                if later := [moment for moment in moments if moment > now.timestamp()]:
                    return min(later)
            day += timedelta(days=1)

    def _falls_on(self, day: date, anchor: date | None) -> bool:
        if self.day_of_month:
            return day.day == min(self.day_of_month, calendar.monthrange(day.year, day.month)[1])
        return day.weekday() in self.weekdays and not (
            self.days_apart and anchor and (day - anchor).days % self.days_apart
        )


def parse_schedule(text: str) -> Schedule:
    """Raises BadInput, with examples."""
    said = re.sub(r"(\d) (am|pm)\b", r"\1\2", " ".join(text.lower().replace(",", " ").split()))
    said = re.sub(r"^(?:every|each) ", "", said)
    interval = {"minute": "1 m", "hour": "1 h", "hourly": "1 h", "half hour": "30 m", "half an hour": "30 m"}.get(
        said, said
    )
    try:
        if (seconds := delay_seconds(interval)) is not None:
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
    said = re.sub(r"([a-z]{3,9})(?: to |-)([a-z]{3,9})", _spelt_out, said)
    for word in (word for word in said.split() if word not in FILLER):
        single = word.removesuffix("s")
        if single in GROUPS or _weekday(word) is not None:
            weekdays.update(GROUPS.get(single) or [_weekday(word) or 0])
        elif single in PARTS_OF_THE_DAY:
            part = single
        elif word in ("month", "monthly"):
            day_of_month = day_of_month or 1
        elif (ordinal := _ORDINAL.fullmatch(word)) and 1 <= int(ordinal[1]) <= 31:
            day_of_month = int(ordinal[1])
        else:
            times.append(NAMED_TIMES.get(word) or _clock_time(word))
    if part and part != "morning":
        times = [
            at.replace(hour=at.hour + 12) if 0 < at.hour < 12 and (part != "night" or at.hour > 5) else at
            for at in times
        ]
    mixed = (day_of_month and (weekdays or days_apart)) or (weekdays and days_apart and days_apart % 7)
    if mixed or days_apart == 0 or not (weekdays or times or part or day_of_month or days_apart):
        raise ValueError(said)
    if days_apart and len(weekdays) > 1:
        if days_apart != 7:
            raise ValueError(said)
        days_apart = None
    at = tuple(times) or (PARTS_OF_THE_DAY.get(part or "", USUAL_TIME),)
    return Schedule(None, days_apart, frozenset(weekdays or range(7)), day_of_month, at)


def _weekday(word: str) -> int | None:
    stem = word.removesuffix("s")
    return next((day for day, name in enumerate(WEEKDAYS) if len(stem) >= 3 and name.startswith(stem)), None)


def _spelt_out(span: re.Match[str]) -> str:
    first, last = _weekday(span[1]), _weekday(span[2])
    if first is None or last is None:
        raise ValueError(span[0])
    return " ".join(WEEKDAYS[(first + step) % 7] for step in range((last - first) % 7 + 1))


def _clock_time(word: str) -> time:
    found = _CLOCK.fullmatch(word)
    if not found or (found[3] and not 1 <= int(found[1]) <= 12):
        raise ValueError(word)
    hour = int(found[1]) % 12 + 12 * (found[3] == "pm") if found[3] else int(found[1])
    return time(hour, int(found[2] or 0))
