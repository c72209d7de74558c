"""A time in the future, as people say it."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from memory.errors import BadInput, quoted
from memory.times.parse import AmbiguousTime, parse_period
from memory.times.periods import SECONDS, Period

EXAMPLES = 'such as "in 20 minutes", "17:30", "tomorrow 9:00" or "2027-03-14T09:30"'
# Used for a day with no time, and for "morning", which would otherwise mean 5:00.
USUAL_TIME = time(9)
UNIT_SECONDS = {unit[0]: seconds for unit, seconds in SECONDS.items()}

_AMOUNT = r"(\d{1,7}(?:\.\d{1,3})?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?)(?![a-z])"
_DELAY = re.compile(rf"(?:in )?(?:{_AMOUNT},? ?(?:and )?){{1,3}}")
_COUNTED_FROM_TODAY = re.compile(r"\b(?:today|tonight|tomorrow|yesterday|this|next|last|past|ago|now)\b")
_BARE_HOUR = re.compile(r"(?:at )?(\d{1,2})(?: o'?clock)?")
_LOOK_AHEAD = (timedelta(0), timedelta(days=1), timedelta(days=7), timedelta(days=366))


@dataclass(frozen=True)
class Moment:
    when: datetime
    is_a_delay: bool


def future_moment(text: str, now: datetime) -> Moment:
    """A form that could mean several times, such as "Friday 9:00", means the next.

    Raises:
        BadInput: if it is not understood or has passed, with an example.
    """
    said = " ".join(text.lower().split())
    if (seconds := delay_seconds(said)) is not None:
        candidates = [(now.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(now.tzinfo)]
    elif (bare := _BARE_HOUR.fullmatch(said)) and int(bare[1]) < 24:
        hours = {int(bare[1]), (int(bare[1]) + 12) % 24} if 0 < int(bare[1]) <= 12 else {int(bare[1])}
        days = (now.date(), now.date() + timedelta(days=1))
        candidates = sorted(datetime.combine(day, time(hour), now.tzinfo) for day in days for hour in hours)
    else:
        candidates = _candidates(text, said, now)
    for candidate in candidates:
        if candidate.timestamp() > now.timestamp():
            is_a_delay = seconds is not None or bool(re.match("in .*(?:hour|minute|second)", said))
            return Moment(datetime.fromtimestamp(candidate.timestamp(), now.tzinfo), is_a_delay)
    raise BadInput(f"{quoted(text)} is already past (it is {now:%a %Y-%m-%d %H:%M}); give a later time, {EXAMPLES}")


def delay_seconds(said: str) -> float | None:
    if not _DELAY.fullmatch(said):
        return None
    seconds = sum(float(amount) * UNIT_SECONDS[unit[0]] for amount, unit in re.findall(_AMOUNT, said))
    return seconds if seconds < 100 * 365 * 86_400 else None


def _candidates(text: str, said: str, now: datetime) -> list[datetime]:
    # The parser takes the latest time that has begun, so asking it from a little later gives the next one.
    shifts = _LOOK_AHEAD[:1] if _COUNTED_FROM_TODAY.search(said) else _LOOK_AHEAD
    try:
        periods = [parse_period(text, now + shift) for shift in shifts]
    except AmbiguousTime:
        raise
    except BadInput:
        raise BadInput(f"{quoted(text)} is not a time that I understand; give one {EXAMPLES}") from None
    return [_moment_in(period, now, keeps_the_time=said.startswith("in ")) for period in periods]


def _moment_in(period: Period, now: datetime, *, keeps_the_time: bool) -> datetime:
    if period.start == period.end:
        return period.start
    usual = datetime.combine(period.start.date(), now.time() if keeps_the_time else USUAL_TIME, period.start.tzinfo)
    return max(period.start, usual)
