"""Each way of naming a day or a longer period: a pattern, and a function that gets its groups in lower case.

A function raises ValueError or OverflowError for a date that does not exist.
"""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import Enum, auto

from memory.times import periods
from memory.times.periods import Period, days, has_begun, moment, months, shifted

YEARS_BACK = 30
MONTH_NAMES = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
WEEKDAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NUMBER_NAMES = (
    "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve",
    "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen", "twenty",
)  # fmt: skip
MONTH_NUMBERS = {name[:3]: number for number, name in enumerate(MONTH_NAMES, 1)}
WEEKDAY_NUMBERS = {name[:3]: number for number, name in enumerate(WEEKDAY_NAMES)}
COUNTS = {name: float(number) for number, name in enumerate(NUMBER_NAMES, 1)} | {
    "a": 1, "an": 1, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90,
    "half an": 0.5, "half a": 0.5, "a couple of": 2, "couple of": 2, "a couple": 2, "a few": 3, "few": 3,
}  # fmt: skip
UNITS = {name: name for name in (*periods.SECONDS, *periods.DAYS, *periods.MONTHS)} | {
    "sec": "second", "min": "minute", "hr": "hour", "h": "hour", "d": "day", "wk": "week", "w": "week", "yr": "year",
}  # fmt: skip
NORTHERN_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
NEAR_DAYS = {"day before yesterday": -2, "yesterday": -1, "today": 0, "tomorrow": 1, "day after tomorrow": 2}
STEPS = {"last": -1, "this": 0, "next": 1}
# The hours after midnight at which each part of a day starts and ends.
DAY_PARTS = {"morning": (5, 12), "afternoon": (12, 18), "evening": (17, 24), "night": (18, 30)}


class TimeKind(Enum):
    FIXED = auto()
    RELATIVE = auto()  # counted from today; of several periods, the latest that has begun is meant
    YEARLESS = auto()  # one period for each year
    AMBIGUOUS = auto()


@dataclass(frozen=True)
class ParsedTime:
    """`periods` come latest first. `vague_by` is the unit of "3 weeks ago", which nobody means to the day."""

    kind: TimeKind
    periods: tuple[Period, ...]
    vague_by: str | None = None


def _fixed(*candidates: Period) -> ParsedTime:
    distinct = sorted(set(candidates), key=lambda period: period.start, reverse=True)
    if not distinct:
        raise ValueError("no such day")
    return ParsedTime(TimeKind.AMBIGUOUS if len(distinct) > 1 else TimeKind.FIXED, tuple(distinct))


def _relative(*candidates: Period) -> ParsedTime:
    return ParsedTime(TimeKind.RELATIVE, candidates)


def _yearless(now: datetime, in_year: Callable[[int], Period]) -> ParsedTime:
    found = []
    for year in range(now.year, now.year - YEARS_BACK - 1, -1):
        with contextlib.suppress(ValueError):  # 29 February
            found.append(in_year(year))
    if not found:
        raise ValueError("no such day")
    return ParsedTime(TimeKind.YEARLESS, tuple(found[0 if has_begun(found[0], now) else 1 :][:YEARS_BACK]))


def _stepped(now: datetime, step: str, in_year: Callable[[int], Period]) -> ParsedTime:
    """The last one that is over, the next one to begin, or the one of this year unless an earlier one still runs."""
    around = [in_year(year) for year in range(now.year - 2, now.year + 2)]
    if step == "last":
        return _relative([period for period in around if period.end <= now][-1])
    if step == "next":
        return _relative(next(period for period in around if period.start > now))
    return _relative(around[1] if now < around[1].end else around[2])


def _year(now: datetime, digits: str) -> int:
    if len(digits) == 4:
        return int(digits)
    return now.year + 1 - (now.year + 1 - int(digits)) % 100


def _count(text: str) -> float:
    return COUNTS.get(text) or float(text)


def year_month_day(now: datetime, year: str, month: str, day: str) -> ParsedTime:
    number = int(month) if month.isdigit() else MONTH_NUMBERS[month[:3]]
    return _fixed(days(date(_year(now, year), number, int(day)), now.tzinfo))


def day_month_year(now: datetime, day: str, month: str, year: str) -> ParsedTime:
    return year_month_day(now, year, month, day)


def either_order(now: datetime, first: str, second: str, year: str) -> ParsedTime:
    candidates: list[Period] = []
    for day, month in ((first, second), (second, first)):
        with contextlib.suppress(ValueError):
            candidates += year_month_day(now, year, month, day).periods
    return _fixed(*candidates)


def day_month(now: datetime, day: str, month: str, year: str, step: str) -> ParsedTime:
    if year:
        return year_month_day(now, year, month, day)
    if step:
        return _relative(*year_month_day(now, str(now.year + STEPS[step]), month, day).periods)
    return _yearless(now, lambda year: days(date(year, MONTH_NUMBERS[month[:3]], int(day)), now.tzinfo))


def month_day(now: datetime, month: str, day: str, year: str, step: str) -> ParsedTime:
    return day_month(now, day, month, year, step)


def year_month(now: datetime, year: str, month: str) -> ParsedTime:
    return _fixed(months(int(year), int(month), now.tzinfo))


def iso_week(now: datetime, year: str, week: str) -> ParsedTime:
    return _fixed(days(date.fromisocalendar(int(year), int(week), 1), now.tzinfo, 7))


def whole_year(now: datetime, year: str) -> ParsedTime:
    return _fixed(months(int(year), 1, now.tzinfo, 12))


def month_or_season(now: datetime, step: str, name: str, year: str, year_step: str) -> ParsedTime:
    if name in NORTHERN_SEASONS:
        southern = periods.is_southern(str(now.tzinfo))
        first, count = (NORTHERN_SEASONS[name] + 6 * southern - 1) % 12 + 1, 3
    else:
        first, count = MONTH_NUMBERS[name[:3]], 1

    def in_year(number: int) -> Period:
        return months(number, first, now.tzinfo, count)

    if year:
        spans_new_year = first + count > 13
        return _fixed(in_year(int(year)), in_year(int(year) - spans_new_year))
    if year_step:
        return _relative(in_year(now.year + STEPS[year_step]))
    return _stepped(now, step, in_year) if step else _yearless(now, in_year)


def near_day(now: datetime, name: str) -> ParsedTime:
    return _relative(days(now.date() + timedelta(days=NEAR_DAYS[name]), now.tzinfo))


def weekday(now: datetime, step: str, name: str, week_step: str) -> ParsedTime:
    ahead = WEEKDAY_NUMBERS[name[:3]] - now.weekday()
    if week_step:
        offsets = [ahead + 7 * STEPS[week_step]]
    else:
        back = -ahead % 7
        offsets = {"": [-back, -back - 7], "last": [-back or -7], "this": [ahead], "next": [ahead % 7 or 7]}[step]
    return _relative(*(days(now.date() + timedelta(days=offset), now.tzinfo) for offset in offsets))


def day_part(day: Period, part: str) -> Period:
    start, end = (day.start + timedelta(hours=hours) for hours in DAY_PARTS[part])
    return Period(start, end)


def part_of_today(now: datetime, part: str) -> ParsedTime:
    return _relative(day_part(days(now.date(), now.tzinfo), part))


def near_night(now: datetime, name: str) -> ParsedTime:
    last, coming = (day_part(days(now.date() - timedelta(days=back), now.tzinfo), "night") for back in (1, 0))
    return _relative(last if name == "last night" or now < last.end else coming)


def calendar_unit(now: datetime, step: str, unit: str) -> ParsedTime:
    if unit == "year":
        return _relative(months(now.year + STEPS[step], 1, now.tzinfo, 12))
    if unit == "month":
        within = shifted(now, STEPS[step], unit)
        return _relative(months(within.year, within.month, now.tzinfo))
    monday = now.date() + timedelta(days=7 * STEPS[step] - now.weekday())
    return _relative(days(monday, now.tzinfo, 7) if unit == "week" else days(monday + timedelta(days=5), now.tzinfo, 2))


def up_to_now(now: datetime, count: str, unit: str) -> ParsedTime:
    return _relative(Period(shifted(now, -_count(count or "1"), UNITS[unit]), now))


def ago(now: datetime, count: str, unit: str) -> ParsedTime:
    return _away(now, -_count(count), UNITS[unit])


def ahead(now: datetime, count: str, unit: str) -> ParsedTime:
    return _away(now, _count(count), UNITS[unit])


def _away(now: datetime, count: float, unit: str) -> ParsedTime:
    then = shifted(now, count, unit)
    period = moment(then) if unit in periods.SECONDS else days(then.date(), now.tzinfo)
    return ParsedTime(TimeKind.RELATIVE, (period,), None if unit == "day" else unit)


def right_now(now: datetime) -> ParsedTime:
    return _relative(moment(now))


def any_of(names: Iterable[str]) -> str:
    return "|".join(sorted(names, key=len, reverse=True))


_MONTHS = any_of({*MONTH_NAMES, *MONTH_NUMBERS, "sept"})
_WEEKDAYS = any_of({*WEEKDAY_NAMES, *WEEKDAY_NUMBERS, "tues", "weds", "thur", "thurs"})
_MONTH = rf"({_MONTHS})\b"
_DAY = r"(\d\d?)(?:st|nd|rd|th)?\b"
_STEP = "(last|this|next)"
_WHICH_YEAR = rf"(?:\.?(?:, ?| of | )(?:(\d{{4}})|{_STEP} year)\b)?"
_ON_WEEKDAY = rf"(?:(?:{_WEEKDAYS}),? )?"
_COUNT = rf"(\d{{1,6}}(?:\.\d\d?)?|(?:{any_of(COUNTS)})\b)"
_UNIT = rf"({any_of(UNITS)})s?\b"

# The first that fits is taken, so a form comes before any that is the start of it. A space stands for any spacing.
RULES: tuple[tuple[str, Callable[..., ParsedTime]], ...] = (
    (rf"{_ON_WEEKDAY}(\d{{4}})[-/.](\d\d?)[-/.](\d\d?)", year_month_day),
    (rf"{_ON_WEEKDAY}(\d\d?)\. ?(\d\d?)\. ?(\d{{4}}|\d\d)", day_month_year),
    (rf"{_ON_WEEKDAY}(\d\d?)[-/](\d\d?)[-/](\d{{4}}|\d\d)", either_order),
    (rf"(\d\d?)[-/]{_MONTH}[-/](\d{{4}})", day_month_year),
    (r"(\d{4})[-/](\d\d)", year_month),
    (r"(\d{4})-?w(\d\d)", iso_week),
    (rf"{_ON_WEEKDAY}(?:the )?{_DAY}\.? (?:of )?{_MONTH}{_WHICH_YEAR}", day_month),
    (rf"{_ON_WEEKDAY}{_MONTH}\.? (?:the )?{_DAY}{_WHICH_YEAR}", month_day),
    (rf"(?:the )?(?:{_STEP} )?({_MONTHS}|{any_of(NORTHERN_SEASONS)})\b{_WHICH_YEAR}", month_or_season),
    (rf"(?:the (?=day))?({any_of(NEAR_DAYS)})", near_day),
    (rf"(?:{_STEP} )?({_WEEKDAYS})\b(?: (?:of )?{_STEP} week)?", weekday),
    ("this (morning|afternoon|evening)", part_of_today),
    ("(last night|tonight)", near_night),
    (rf"{_STEP} (weekend|week|month|year)", calendar_unit),
    (rf"(?:the |this )?(?:last|past) (?:{_COUNT} ?)?{_UNIT}", up_to_now),
    (rf"{_COUNT} ?{_UNIT} ago", ago),
    (rf"in {_COUNT} ?{_UNIT}", ahead),
    (r"(\d{4})", whole_year),
    ("(?:right |just )?now", right_now),
)
