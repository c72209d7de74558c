"""Reads a text that is a time and nothing else."""

import re
from datetime import date, datetime, timedelta

from memory.errors import BadInput, quoted
from memory.times import grammar
from memory.times.periods import Period, days, has_begun, moment
from memory.times.rules import ParsedTime, TimeKind

# The standard library alone takes any character for the "T", and so reads an offset or an epoch as a time of day.
_ISO = re.compile(r"\d{4}-?(?:\d\d-?\d\d|W\d\d-?\d)([T ]\d.*)?", re.ASCII)
_WHOLE = grammar.compiled(rf"(?:(?:on|in|at|during) )??(?:(?P<alone>{grammar.CLOCK})|{grammar.EXPRESSION})\.?")


class AmbiguousTime(BadInput):
    """A text such as 03/04/2026 that names either of two times."""


def parse_period(text: str, now: datetime) -> Period:
    """The moment, day or longer period that `text` names; the latest that has begun, if it could be several.

    `now` carries the owner's zone, and so does the result unless `text` has an offset.

    Raises:
        BadInput: with examples of what is understood. AmbiguousTime names both possible dates.
    """
    text = text.strip()
    if period := _iso(text, now):
        return period
    refusal = f"{quoted(text)} is not a time"
    if not (match := _WHOLE.fullmatch(text)):
        raise BadInput(f"{refusal}; write it like 2026-03-14, 2026-03-14T09:30, yesterday, last Tuesday or 3 days ago")
    try:
        parsed = _time_of_day(match["alone"], now) if match["alone"] else grammar.read(match, now)
    except (ValueError, OverflowError) as error:
        raise BadInput(f"{refusal} ({error}); write it like 2026-03-14 or 2026-03-14T09:30") from None
    if parsed.kind is TimeKind.AMBIGUOUS:
        later, earlier = (_spelt_out(period) for period in parsed.periods)
        raise AmbiguousTime(f"{quoted(text)} is ambiguous: it could be {earlier} or {later}; write the one you mean")
    return next((period for period in parsed.periods if has_begun(period, now)), parsed.periods[0])


def _iso(text: str, now: datetime) -> Period | None:
    if not (match := _ISO.fullmatch(text)) or not grammar.FIRST_YEAR <= int(text[:4]) <= grammar.LAST_YEAR:
        return None
    try:
        if not match[1]:
            return days(date.fromisoformat(text), now.tzinfo)
        when = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment(when if when.tzinfo else when.replace(tzinfo=now.tzinfo))


def _time_of_day(clock: str, now: datetime) -> ParsedTime:
    recent = (days(now.date() - timedelta(days=back), now.tzinfo) for back in range(3))
    return ParsedTime(TimeKind.RELATIVE, tuple(grammar.within(day, "", grammar.plain(clock)) for day in recent))


def _spelt_out(period: Period) -> str:
    start = period.start
    if period.end - start > timedelta(days=1):
        return f"{start:%B %Y} to {period.end - timedelta(days=1):%B %Y}"
    return f"{start.day} {start:%B %Y} ({start:%Y-%m-%d})"
