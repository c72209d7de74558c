"""Joins the rules and a time of day into one expression, and parses its matches."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo

from memory.times.periods import Period, moment
from memory.times.rules import DAY_PARTS, RULES, ParsedTime, any_of, day_part

FIRST_YEAR, LAST_YEAR = 1000, 9998
_AM_PM = r"[ap](?:m\b|\.m\b\.?)"
_OFFSET = r"(?:z\b|(?:utc|gmt)(?:[+-]\d\d?(?::?\d\d)?)?|[+-]\d\d:?\d\d)"
CLOCK = rf"(?:\d\d?(?::\d\d(?::\d\d(?:\.\d{{1,9}})?)?(?: ?{_AM_PM})?| ?{_AM_PM})(?: ?{_OFFSET})?|noon|midday|midnight)"
_CLOCK_FIELDS = re.compile(r"(\d+)(?::(\d+))?(?::([\d.]+))?\s*(?:([ap])\.?m\.?)?\s*(.*)")
NAMED_CLOCKS = {"noon": "12:00", "midday": "12:00", "midnight": "0:00"}

EXPRESSION = (
    rf"(?:(?P<clock_first>{CLOCK}),? (?:on )?)?"
    + "(?P<date>{})".format("|".join(f"(?P<rule{number}>{pattern})" for number, (pattern, _) in enumerate(RULES)))
    + rf"(?: (?:in the |at )?(?P<part>{any_of(DAY_PARTS)}))?"
    + rf"(?:(?:,? (?:at )?|(?<=\d)t)(?P<clock>{CLOCK}|(?<=at\s)\d\d?(?![\d:]| \w)))?"
)
_GROUP_COUNTS = [re.compile(pattern).groups for pattern, _ in RULES]


def compiled(pattern: str) -> re.Pattern[str]:
    # ASCII, or the letter U+017F would match "s" and then be missing from the tables.
    return re.compile(pattern.replace(" ", r"(?:[\s\xa0\u202f]{1,4})"), re.IGNORECASE | re.ASCII)


def plain(text: str | None) -> str:
    return " ".join(text.lower().split()) if text else ""


def rule_of(match: re.Match[str]) -> tuple[Callable[..., ParsedTime], list[str]]:
    """The function of the rule that matched, and its arguments."""
    number = next(number for number in range(len(RULES)) if match[f"rule{number}"])
    first = match.re.groupindex[f"rule{number}"]
    return RULES[number][1], [plain(group) for group in match.groups()[first : first + _GROUP_COUNTS[number]]]


def read(match: re.Match[str], now: datetime) -> ParsedTime:
    """Raises ValueError or OverflowError if there is no such time."""
    rule, arguments = rule_of(match)
    parsed = rule(now, *arguments)
    part, clock = plain(match["part"]), plain(match["clock"] or match["clock_first"])
    if match["clock"] and match["clock_first"]:
        raise ValueError("two times of day")
    if part or clock:
        parsed = ParsedTime(parsed.kind, tuple(within(period, part, clock) for period in parsed.periods))
    if not FIRST_YEAR <= parsed.periods[-1].start.year <= parsed.periods[0].start.year <= LAST_YEAR:
        raise ValueError("the year is out of range")
    return replace(parsed, periods=tuple(map(_in_order, parsed.periods)))


def _in_order(period: Period) -> Period:
    """A start that the clocks skipped counts as later than written, which may be after the end."""
    return period if period.start.timestamp() <= period.end.timestamp() else moment(period.end)


def within(period: Period, part: str, clock: str) -> Period:
    """That part of a day, or that time in a day or in a part of one."""
    if not timedelta() < period.end - period.start <= timedelta(days=1):
        raise ValueError("a time of day needs a day")
    if part:
        period = day_part(period, part)
    if not clock:
        return period
    fields = _CLOCK_FIELDS.fullmatch(NAMED_CLOCKS.get(clock, clock))
    assert fields
    hours, minutes, seconds, am_pm, offset = fields.groups()
    hour = hour_of_day(int(hours), am_pm)
    second, microsecond = divmod(int(float(seconds or 0) * 1e6), 1_000_000)
    written = datetime.combine(period.start, time(hour, int(minutes or 0), second, microsecond), period.start.tzinfo)
    # "Last night at 11" is 23:00, and "last night at 2" is on the next day.
    candidates = (written + timedelta(hours=later) for later in ((0, 24) if am_pm or hour > 12 else (0, 12, 24)))
    found = next((each for each in candidates if period.start <= each <= period.end), written)
    return moment(found.replace(tzinfo=_zone(offset)) if offset else found)


def hour_of_day(hour: int, am_pm: str | None) -> int:
    """On the 24-hour clock. `am_pm` is "a", "p" or None."""
    if am_pm and not 1 <= hour <= 12:
        raise ValueError("no such hour")
    return hour % 12 + 12 * (am_pm == "p") if am_pm else hour


def _zone(offset: str) -> tzinfo:
    if not (fields := re.search(r"([+-])(\d\d?):?(\d\d)?$", offset)):
        return UTC
    sign, hours, minutes = fields.groups()
    return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + (minutes or "0"))))
