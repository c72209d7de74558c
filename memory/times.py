"""Times as people write them, read in the owner's zone."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from memory.errors import BadInput, quoted


@dataclass(frozen=True)
class Period:
    """From `start` up to but not including `end`. A single moment has both the same."""

    start: datetime
    end: datetime


def parse_period(text: str, now: datetime) -> Period:
    """The moment or the whole day that `text` names. `now` carries the owner's zone.

    Raises:
        BadInput: with an example of what is understood.
    """
    text = text.strip()
    try:
        try:
            start = datetime.combine(date.fromisoformat(text), time(), now.tzinfo)
            end = start + timedelta(days=1)
        except ValueError:
            moment = datetime.fromisoformat(text)
            start = end = moment if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)
        if 1000 <= start.year < 9999:
            return Period(start, end)
    except (ValueError, OverflowError):
        pass
    raise BadInput(f"{quoted(text)} is not a time; write it like 2026-03-14 or 2026-03-14T09:30")
