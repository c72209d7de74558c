"""A time in the future, as people say it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from memory.errors import BadInput, quoted
from memory.times.parse import AmbiguousTime, parse_period
from memory.times.periods import SECONDS, Period
from memory.times.rules import DAY_PARTS, WEEKDAY_NAMES, any_of
from memory.times.spoken import Rewrites, as_typed, rewritten
from memory.times.time_of_day import DAY_MINUTES, TIME_OF_DAY, TimeOfDay

EXAMPLES = 'such as "in 20 minutes", "17:30", "tomorrow 9:00" or "2027-03-14T09:30"'
# Used for a day with no time, and for "morning", which would otherwise mean 5:00.
USUAL_TIME = time(9)
UNIT_SECONDS = {unit[0]: seconds for unit, seconds in SECONDS.items()}
MAX_WORDS = 16
ZONE_HOURS = {
    "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10, "aedt": 11,
    "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip
ZONE_NAMES = {
    "et": "America/New_York", "eastern": "America/New_York", "ct": "America/Chicago", "central": "America/Chicago",
    "pt": "America/Los_Angeles", "pacific": "America/Los_Angeles", "mt": "America/Denver", "mountain": "America/Denver",
}  # fmt: skip

_AMOUNT = r"(\d{1,7}(?:\.\d{1,3})?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?)(?![a-z])"
_DELAY = re.compile(rf"(?:in )?(?:{_AMOUNT},? ?(?:and )?){{1,3}}")
_COUNTED_FROM_TODAY = re.compile(r"\b(?:today|tonight|tomorrow|yesterday|this|next|last|past|ago|now)\b")
_FROM_NOW = re.compile(
    r"(?:(?:in|after|for) )?(?:about )?(\d.*?)(?:'? time| from now| later)|(?:in|after|for) (?:about )?(\d.*)"
)
_PART = re.compile(rf"\b(?:in the |at |(this) )?({any_of(DAY_PARTS)})\b")
_ZONE = re.compile(rf" ({any_of({*ZONE_HOURS, *ZONE_NAMES})})(?: time)?(?= |$)")
_DAY_OF_MONTH = re.compile(
    rf"(?:(?P<weekday>{any_of(WEEKDAY_NAMES)}) )?(?:the )?(?P<day>\d\d?)(?:st|nd|rd|th)(?P<next> of next month)?"
)
_WEEKDAY = any_of(WEEKDAY_NAMES)
_WEEKS_AFTER = re.compile(rf"(?:in )?(\d\d?) weeks? from (tomorrow|{_WEEKDAY})")
_REWRITES: Rewrites = (
    (r"^please |,? please$| starting now$|(?<=\d)[ -]?ish\b|\b(?:early|1th thing) (?=tomorrow|in the|on )", ""),
    (r"^(?:within |\+|in (?:another|like|around|roughly|exactly) |a (?=\d))", "in "),
    (r"^in (\d\d?):(\d\d)(?: ?h(?:ours?)?)?$", r"in \1h\2"),
    (rf" ?\(?(?<=[\dm (])({any_of(ZONE_HOURS)})\)?$", r" \1"),
    (r" (?:standard|daylight) time\b", ""),
    (rf"\b(?:(?:this|the) )?coming (?={_WEEKDAY})", "next "),
    (rf"\bthis (?=(?:{_WEEKDAY}))", ""),
    (rf"\bnext week,? (?:on )?({_WEEKDAY})", r"\1 next week"),
    (r"^(?:at|on|over) the weekend$", "saturday"),
    (r"^(?:at )?(?:the same|same|this) time tomorrow$|^tomorrow at (?:the same|this) time$", "in 1 day"),
    (r"^(?:at )?(?:the same|same|this) time next week$", "in 1 week"),
    (r"\bnext month,? (?:on )?(the \d\d?\w\w)", r"\1 of next month"),
    (r"(?<=\d(?:st|nd|rd|th)) of (?:the|this) month\b", ""),
    # "In 2 days" keeps the time of day, but these are lengths of time.
    (r"\b(\d{1,3}\.\d\d?) days?\b", lambda found: f"{float(found[1]) * 24:g} hours"),
    (r"\b(\d{1,3}) days?(?=,? (?:and )?[\d.]+ ?(?:h|min))", lambda found: f"{int(found[1]) * 24} hours"),
)
_LOOK_AHEAD = (timedelta(0), timedelta(days=1), timedelta(days=7), timedelta(days=366))


@dataclass(frozen=True)
class Moment:
    when: datetime
    is_a_delay: bool


def future_moment(text: str, now: datetime, purpose: str = "") -> Moment:
    """A form that could mean several times, such as "Friday 9:00", means the next.

    `purpose` is the reminder's text, whose "wake me" puts a bare hour in the morning.

    Raises:
        BadInput: if it is not understood or has passed, with an example.
    """
    said = rewritten(as_typed(text), _REWRITES)
    if (span := _FROM_NOW.fullmatch(said)) and re.search(r"\d ?(?:[smhdw]\b|sec|min|h[or]|day|week|month|year)", said):
        said = f"in {span[1] or span[2]}"
    if (seconds := delay_seconds(re.sub(r"(hours? \d\d?|^in \d\d?h\d\d)$", r"\1 minutes", said))) is not None:
        candidates = [(now.astimezone(UTC) + timedelta(seconds=seconds)).astimezone(now.tzinfo)]
    else:
        try:
            candidates = _on_a_day(said, now, purpose) or _in_periods(text, said, now)
        except AmbiguousTime:
            raise
        except (BadInput, ValueError, OverflowError):
            raise BadInput(f"{quoted(text)} is not a time that I understand; give one {EXAMPLES}") from None
    for candidate in candidates:
        if candidate.timestamp() > now.timestamp():
            return Moment(datetime.fromtimestamp(candidate.timestamp(), now.tzinfo), seconds is not None)
    raise BadInput(f"{quoted(text)} is already past (it is {now:%a %Y-%m-%d %H:%M}); give a later time, {EXAMPLES}")


def delay_seconds(said: str) -> float | None:
    if not _DELAY.fullmatch(said):
        return None
    seconds = sum(float(amount) * UNIT_SECONDS[unit[0]] for amount, unit in re.findall(_AMOUNT, said))
    return seconds if seconds < 100 * 365 * 86_400 else None


def _on_a_day(said: str, now: datetime, purpose: str) -> list[datetime]:
    """For a text that is a day, a part of a day and a time of day, in any order. Any two may be missing."""
    if re.fullmatch(r"(?:in )?20[2-9]\d", said):  # A year, unless "at" comes first.
        return []
    zone, part = now.tzinfo, ""
    said = re.sub(r"(?:in )?(\d+ (?:day|week|month)s?) from (?:now|today)", r"in \1", said)
    said = re.sub(r"(?<=week) on |(?<=weeks) on ", " from ", said)
    said = said.replace("tonight", "this night").replace(",", " ")
    if named_zone := _ZONE.search(said):
        zone, said = _zone(named_zone[1]), _ZONE.sub("", said, count=1)
    if named_part := _PART.search(said):
        part, said = named_part[2], _PART.sub("today" if named_part[1] else "", said, count=1)
    words = [
        word for word in said.split() if word not in ("at", "on", "by", "around", "about", "for", "sharp", "later")
    ]
    for day, clock in _splits(words) if len(words) <= MAX_WORDS else ():
        if not (day or clock or part) or not (days := _days(day, now)):
            continue
        if day == "today" and part == "night" and now.hour < DAY_PARTS["night"][1] - 24 and clock:
            days.insert(0, now.date() - timedelta(days=1))
        if not clock:
            if part or day == "today":
                return _in_part(days, DAY_PARTS.get(part, (0, 24)), now.astimezone(zone))
            return [] if day.startswith("in ") else _at(days, [USUAL_TIME.hour * 60], zone)
        if zone is UTC or (re.match(r"\d{4}-", day) and ":" in said):  # Written for a machine, so on the 24-hour clock.
            clock = replace(clock, has_leading_zero=True)
        minutes = [clock.minutes(part, purpose)]
        if (
            day == "today" and not part and ":" not in said and minutes[0] < DAY_MINUTES // 2
        ):  # "Today at 8", said at noon.
            minutes += [minutes[0] + DAY_MINUTES // 2] if clock.is_bare else [DAY_MINUTES] * (minutes == [0])
        return _at(days, minutes, zone)
    return []


def _splits(words: list[str]) -> Iterator[tuple[str, TimeOfDay | None]]:
    """Each way to take a time of day out of the words, and what is left. The longest time comes first."""
    yield " ".join(words), None
    for length in range(len(words), 0, -1):
        for start in reversed(range(len(words) - length + 1)):
            if found := TIME_OF_DAY.fullmatch(" ".join(words[start : start + length])):
                with suppress(ValueError):
                    yield " ".join(words[:start] + words[start + length :]), TimeOfDay.read(found)


def _days(said: str, now: datetime) -> list[date]:
    """The days that `said` may mean, in order. Empty if it is not a day."""
    if not said:
        return [now.date() + timedelta(days=ahead) for ahead in range(-1, 3)]
    if found := _DAY_OF_MONTH.fullmatch(said):
        coming = (now.date() + timedelta(days=ahead) for ahead in range(93))
        days = [day for day in coming if day.day == int(found["day"])]
        days = [day for day in days if not found["next"] or day.month == now.month % 12 + 1]
        return [day for day in days if found["weekday"] in (None, WEEKDAY_NAMES[day.weekday()])]
    if found := _WEEKS_AFTER.fullmatch(said):
        return [day + timedelta(weeks=int(found[1])) for day in _days(found[2], now) if day > now.date()]
    try:
        periods = _periods(said, now)
    except AmbiguousTime:
        raise
    except BadInput:
        return []
    return [period.start.date() for period in periods if period.end - period.start == timedelta(days=1)]


def _at(days: list[date], minutes: list[int], zone: tzinfo | None) -> list[datetime]:
    return [datetime.combine(day, time(), zone) + timedelta(minutes=each) for day in days for each in minutes]


def _in_part(days: list[date], hours: tuple[int, int], now: datetime) -> list[datetime]:
    """Its start. Once it has begun: the next full hour a quarter of an hour away or, near its end, that quarter."""
    first, end = hours
    starts = _at(days, [max(first, USUAL_TIME.hour) * 60], now.tzinfo)
    if days != [now.date()] or now.hour >= end:
        return starts
    hour = now.hour + 1 + (now.minute > 45)
    return starts + _at(days, [hour * 60 if hour < min(end, 24) else now.hour * 60 + now.minute + 15], now.tzinfo)


def _zone(name: str) -> tzinfo:
    return ZoneInfo(ZONE_NAMES[name]) if name in ZONE_NAMES else timezone(timedelta(hours=ZONE_HOURS[name]))


def _periods(said: str, now: datetime) -> list[Period]:
    # The parser takes the latest time that has begun, so asking it from a little later gives the next one.
    shifts = _LOOK_AHEAD[:1] if _COUNTED_FROM_TODAY.search(said.lower()) else _LOOK_AHEAD
    return [parse_period(said, now + shift) for shift in shifts]


def _in_periods(text: str, said: str, now: datetime) -> list[datetime]:
    """For an ISO time, a time with an offset, and a span such as "next week" or "in 3 days"."""
    is_counted = said.startswith("in ")
    if re.fullmatch(r"at \d{4}", said):  # No time of day, and hardly meant as a year.
        raise ValueError(said)
    return [
        _moment_in(period, now, keeps_the_time=is_counted) for period in _periods(said if is_counted else text, now)
    ]


def _moment_in(period: Period, now: datetime, *, keeps_the_time: bool) -> datetime:
    if period.start == period.end:
        return period.start
    usual = datetime.combine(period.start.date(), now.time() if keeps_the_time else USUAL_TIME, period.start.tzinfo)
    return max(period.start, usual)
