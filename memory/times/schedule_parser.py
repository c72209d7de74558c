"""Reads a repeating time. Every word must count, so a schedule is understood whole or refused."""

import itertools
import re
from datetime import time

from memory.errors import BadInput, quoted
from memory.times.future import USUAL_TIME, delay_seconds
from memory.times.rules import WEEKDAY_NAMES
from memory.times.schedules import EVERY_DAY, Schedule
from memory.times.spoken import Rewrites, as_typed, rewritten
from memory.times.time_of_day import DAY_MINUTES, TIME_OF_DAY, TimeOfDay

EXAMPLES = 'such as "weekdays at 9", "Monday and Thursday at 18:30", "2 hours" or "month on the 1st"'
MIN_SECONDS = 1
DAY_GROUPS = {"day": range(7), "daily": range(7), "weekday": range(5), "workday": range(5), "weekend": range(5, 7)}
DAY_PART_TIMES = {"morning": time(8), "afternoon": time(15), "evening": time(19), "night": time(22)}
FILLER = frozenset({"every", "each", "on", "at", "the", "of", "in"})
_REWRITES: Rewrites = (
    (r"(?<=[a-z]) ?/ ?(?=[a-z])", ", "),
    (r"(?<=day)['’]s\b|\bsingle (?=day|morning|night)", ""),
    (r" ?[,&] ?(?:and )?", " and "),
    (r"^(?:every|each|once an?|once every|once per) ", ""),
    (r"^(?:alternate|second) days?\b", "2 days"),
    (r"^(\d)th day\b(?! of)", r"\1 days"),
    (r"\b(?:work|working|business) day", "weekday"),
    (r"^(?=\d\d? and \d)", "day at "),
    (r"^(?:the )?end of (?=(?:the|every|each) month)", "last day of "),
    (
        r"(?:at )?\b(\d[\d:.]*)(?: oclock)? (?:in the )?morning and (?:in the |at )?(afternoon|evening|night)$",
        r"morning and \2 at \1",
    ),
    (r"^(second|minute|hour)(?:ly)?$", r"1 \1"),
    (r"^hour and a half$", "90 minutes"),
    (r"^other (?=minute|hour|day|week(?!day|end))", "2 "),
    (r"^other (?=morning|afternoon|evening|night)", "2 days on "),
    (r"^other ", "2 weeks on "),
    (r"^fortnight(?:ly)?\b", "2 weeks"),
    (r"^week(?:ly)?\b(?! day)", "1 week"),
    (r"^1 month\b", "month"),
    (r"\b(week) (day)|\b(every)(day)", lambda found: "weekday" if found[1] else "day"),
    (r"\bnightly\b", "night"),
    (r"\bweeknight", "weekday night"),
    (r"\blast day\b", "31st"),
    (r"(\d(?:st|nd|rd|th)) day of\b", r"\1 of"),
)
_DAYS_APART = re.compile(r"(\d{1,3}) (day|week)s?\b")
_ORDINAL = re.compile(r"(\d{1,2})(?:st|nd|rd|th)")
_DAY_RANGE = re.compile(r"(?:from )?([a-z]{3,9})(?: (?:to|through|thru) | ?[-–] ?)([a-z]{3,9})")


def parse_schedule(text: str, purpose: str = "") -> Schedule:
    """`purpose` is the reminder's text, whose "wake me" puts a bare hour in the morning.

    Raises:
        BadInput: with examples.
    """
    said = rewritten(as_typed(text), _REWRITES)
    try:
        if (seconds := delay_seconds(said)) is None:
            return _by_the_calendar(said, purpose)
        if seconds < MIN_SECONDS:
            raise ValueError(said)
        return Schedule(seconds_apart=round(seconds, 3))
    except ValueError:
        raise BadInput(
            f"{quoted(text)} is not a schedule that I understand in full; give one {EXAMPLES}. "
            "Days with different times need a reminder each"
        ) from None


def _by_the_calendar(said: str, purpose: str) -> Schedule:
    days_apart = None
    if apart := _DAYS_APART.match(said):
        days_apart, said = int(apart[1]) * (1 if apart[2] == "day" else 7), said[apart.end() :]
    days, groups = _days_and_times(_DAY_RANGE.sub(_range_or_time, said))
    named = [DAY_GROUPS.get(word.removesuffix("s")) or [weekday_number(word)] for word in days]
    weekdays = {day for group in named for day in group if day is not None}
    of_month = sorted({int(found[1]) for word in days if (found := _ORDINAL.fullmatch(word))})
    of_month = of_month or [1] * ("month" in said)
    minutes = _minutes(groups, purpose) or [USUAL_TIME.hour * 60]
    if (
        days_apart == 0
        or re.search(r"\bday and night|night and day\b", said)
        or not (days or groups or of_month or days_apart)
        or not all(1 <= day <= 31 for day in of_month)
        or (of_month and (weekdays or days_apart))
        or (len(days) > 1 and range(7) in named)
        or (days_apart and weekdays and (days_apart % 7 or (len(weekdays) > 1 and days_apart != 7)))
        or len({each % DAY_MINUTES for each in minutes}) < len(minutes)
    ):
        raise ValueError(said)
    if max(minutes) >= DAY_MINUTES and (of_month or days_apart or 0 < len(weekdays) < 7):  # "Friday night at 1"
        if of_month or min(minutes) < DAY_MINUTES:
            raise ValueError(said)
        weekdays = {(day + 1) % 7 for day in weekdays}
    days_apart = None if days_apart == 1 or (days_apart == 7 and weekdays) else days_apart
    times = tuple(sorted(time(*divmod(each % DAY_MINUTES, 60)) for each in minutes))
    return Schedule(None, days_apart, frozenset(weekdays) or EVERY_DAY, tuple(of_month), times)


def _days_and_times(said: str) -> tuple[list[str], list[tuple[str, TimeOfDay | None]]]:
    """The words for days; and, for each stretch between two "and"s, its part of the day and its time."""
    days, groups, kinds = [], [], ""
    for stretch in said.split(" and "):
        parts, clocks = [], []
        for found in re.finditer(rf"{TIME_OF_DAY.pattern}|\S+", stretch):
            word, singular = found[0], found[0].removesuffix("s")
            if found["hour"] or found["named"]:
                before = stretch[: found.start()].split()[-1:]
                follows_a_time = not before and kinds.endswith("t&")
                is_a_time = before == ["at"] or follows_a_time or (before and kinds[-1:] in ("d", "t"))
                is_in_a_part = re.match(r" (?:in the|at|every|each|on) ", stretch[found.end() :])
                if word.isdigit() and (before in (["on"], ["the"]) or not (is_a_time or is_in_a_part)):
                    raise ValueError(f"{word} may be a count or a date")
                clocks.append(TimeOfDay.read(found))
                kinds += "t"
            elif singular in DAY_PART_TIMES:
                parts.append(singular)
                kinds += "t"
            elif singular in DAY_GROUPS or weekday_number(word) is not None or _ORDINAL.fullmatch(word):
                days.append(word)
                kinds += "d"
            elif word not in FILLER and word not in ("month", "monthly"):
                raise ValueError(word)
        if len(parts) > 1 or len(clocks) > 1:
            raise ValueError(stretch)
        if parts or clocks:
            groups.append(("".join(parts), clocks[0] if clocks else None))
        kinds += "&"
    # The days must stand together, or else each may have a time of its own: "Monday at 9 and Friday at 5".
    if not re.fullmatch(r"[t&]*[d&]*|[d&]*[t&]*|t+[d&]*d[t&]*", kinds) or re.search(r"t.*d&t", kinds):
        raise ValueError(said)
    return days, groups


def _minutes(groups: list[tuple[str, TimeOfDay | None]], purpose: str) -> list[int]:
    parts, clocks = [part for part, _ in groups if part], [clock for _, clock in groups if clock]
    if len(clocks) == 1 and len(parts) == len(groups) and groups[-1][1]:  # "morning and evening at 7"
        return [clocks[0].minutes(part) for part in parts]
    if parts and any(clock and clock.is_bare and not part for part, clock in groups):  # "evening at 7 and 9"
        minutes = [clock.minutes(parts[0]) for clock in clocks]
        if len(parts) > 1 or len(clocks) < len(groups) or any(a >= b for a, b in itertools.pairwise(minutes)):
            raise ValueError("an hour may be in either part of the day")
        return minutes
    last = clocks[-1].hour if clocks and clocks[-1].is_certain and not parts else 0
    if 0 < last < 12 and all(clock.is_bare and clock.hour < last for clock in clocks[:-1]):  # "5, 6 and 7 am"
        return [clock.minutes("morning") for clock in clocks]
    return [clock.minutes(part, purpose) if clock else DAY_PART_TIMES[part].hour * 60 for part, clock in groups]


def _range_or_time(span: re.Match[str]) -> str:
    """The end of "ten minutes to noon" looks like a range of days."""
    return span[0] if weekday_number(span[1]) is None else days_in_range(span)


def weekday_number(word: str) -> int | None:
    stem = word.removesuffix("s")
    return next((day for day, name in enumerate(WEEKDAY_NAMES) if len(stem) >= 3 and name.startswith(stem)), None)


def days_in_range(span: re.Match[str]) -> str:
    first, last = weekday_number(span[1]), weekday_number(span[2])
    if first is None or last is None:
        raise ValueError(span[0])
    return " ".join(WEEKDAY_NAMES[(first + step) % 7] for step in range((last - first) % 7 + 1))
