"""Calendar arithmetic. Days and longer follow the wall clock; hours and shorter are time that has really passed."""

import calendar
import functools
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from importlib import resources

SECONDS = {"second": 1, "minute": 60, "hour": 3600}
DAYS = {"day": 1, "week": 7, "fortnight": 14}
MONTHS = {"month": 1, "year": 12}


@dataclass(frozen=True)
class Period:
    """From `start` up to but not including `end`. A single moment has both the same."""

    start: datetime
    end: datetime


def moment(when: datetime) -> Period:
    return Period(when, when)


def days(first: date, zone: tzinfo | None, count: int = 1) -> Period:
    start = datetime.combine(first, time(), zone)
    return Period(start, start + timedelta(days=count))


def months(year: int, first: int, zone: tzinfo | None, count: int = 1) -> Period:
    start = datetime(year, first, 1, tzinfo=zone)
    return Period(start, shifted(start, count, "month"))


def shifted(when: datetime, count: float, unit: str) -> datetime:
    if unit in SECONDS:
        return (when.astimezone(UTC) + timedelta(seconds=count * SECONDS[unit])).astimezone(when.tzinfo)
    if unit in DAYS:
        return when + timedelta(days=count * DAYS[unit])
    whole, rest = divmod(count * MONTHS[unit], 1)
    year, month = divmod(when.year * 12 + when.month - 1 + int(whole), 12)
    day = min(when.day, calendar.monthrange(year, month + 1)[1])
    return when.replace(year=year, month=month + 1, day=day) + timedelta(days=round(rest * 30))


def widened(period: Period, count: float, unit: str) -> Period:
    return Period(shifted(period.start, -count, unit), shifted(period.end, count, unit))


def has_begun(period: Period, now: datetime) -> bool:
    # By timestamp, since two times in one zone compare by the wall clock, which repeats an hour in autumn.
    return period.start.timestamp() <= now.timestamp()


@functools.lru_cache(maxsize=8)
def is_southern(zone_name: str) -> bool:
    table = resources.files("tzdata").joinpath("zoneinfo/zone.tab").read_text(encoding="utf-8")
    rows = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
    return any(name == zone_name and position.startswith("-") for _, position, name, *_ in rows)
