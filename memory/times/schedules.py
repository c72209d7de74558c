"""A repeating time. Times of day follow the owner's wall clock; intervals are time that passes."""

import calendar
import json
import math
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from memory.times.future import USUAL_TIME
from memory.times.periods import SECONDS
from memory.times.rules import WEEKDAY_NAMES

EVERY_DAY = frozenset(range(7))


@dataclass(frozen=True)
class Schedule:
    seconds_apart: float | None = None
    days_apart: int | None = None
    weekdays: frozenset[int] = EVERY_DAY
    days_of_month: tuple[int, ...] = ()
    times: tuple[time, ...] = (USUAL_TIME,)

    def __str__(self) -> str:
        """What follows "every", with each time on the 24-hour clock."""
        if seconds := self.seconds_apart:
            unit = next((unit for unit in ("hour", "minute") if seconds % SECONDS[unit] == 0), "second")
            return unit if seconds == SECONDS[unit] else f"{seconds / SECONDS[unit]:.14g} {unit}s"
        days = {EVERY_DAY: "day", frozenset(range(5)): "weekday"}.get(self.weekdays)
        days = days or _listed([WEEKDAY_NAMES[day].title() for day in sorted(self.weekdays)])
        if self.days_of_month:
            days = f"month on the {_listed([_ordinal(day) for day in self.days_of_month])}"
        elif self.days_apart and self.days_apart > 1 and days == "day":
            days = f"{self.days_apart} days"
        elif self.days_apart and self.days_apart > 7:
            days = f"{self.days_apart // 7} weeks on {days}"
        return f"{days} at {_listed([f'{at:%H:%M}' for at in self.times])}"

    def to_json(self) -> str:
        """The form in which it is stored, so that no change to the grammar can move it."""
        return json.dumps(vars(self) | {"weekdays": sorted(self.weekdays), "times": list(map(str, self.times))})

    @classmethod
    def from_json(cls, stored: str) -> "Schedule":
        fields = json.loads(stored)
        days = frozenset(fields["weekdays"]), tuple(fields["days_of_month"])
        return cls(
            fields["seconds_apart"], fields["days_apart"], *days, tuple(map(time.fromisoformat, fields["times"]))
        )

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
        if self.days_of_month:
            last = calendar.monthrange(day.year, day.month)[1]
            return any(day.day == min(number, last) for number in self.days_of_month)
        out_of_step = self.days_apart and previous and (day - previous).days % self.days_apart
        return day.weekday() in self.weekdays and not out_of_step


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _ordinal(day: int) -> str:
    return f"{day}{'th' if 10 < day < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(day % 10, 'th')}"
