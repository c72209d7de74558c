"""Dates, times and stored text as they are said aloud."""

import re
from contextlib import suppress
from datetime import date, datetime, time

from memory.api import listed

_ID = re.compile(r" ?\(?\b[a-z]+_[0-9a-f]{12}(?:_[a-z0-9-]+)?\b\)?")
_ISO_DATE = re.compile(r"\b(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?")
_LINK = re.compile(r"\bhttps?://(?:www\.)?([^\s/]*[^\s/.,])(?:\S*[^\s.,)])?")
_MARKUP = re.compile(r"</?\w[^<>]*>|[*`<>|\[\]{}]|~~|(?<!\w)_+|_+(?!\w)|#(?!\d)")
NEAR_DAYS = {-1: "yesterday", 0: "today", 1: "tomorrow"}


def clock(at: datetime | time) -> str:
    return f"{at.hour % 12 or 12}{f':{at.minute:02}' if at.minute else ''} {'AM' if at.hour < 12 else 'PM'}"


def full_date(when: date, *, year: bool) -> str:
    suffix = "th" if 10 < when.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(when.day % 10, "th")
    return f"the {when.day}{suffix} of {when:%B}" + (f" {when.year}" if year else "")


def day(when: datetime, now: datetime) -> str:
    """Such as "yesterday", "on Friday" or "on the 3rd of March". A weekday is named only for days to come."""
    when = when.astimezone(now.tzinfo)
    if (away := (when.date() - now.date()).days) in NEAR_DAYS:
        return NEAR_DAYS[away]
    named = full_date(when, year=when.year != now.year)
    return f"on {named}" if away < 0 else f"on {when:%A}" if away < 7 else f"on {when:%A} {named}"


def moment(when: datetime, now: datetime) -> str:
    return f"{day(when, now)} at {clock(when.astimezone(now.tzinfo))}"


def length(seconds: float) -> str:
    """To the minute from an hour on."""
    minutes, rest = divmod(round(seconds) if seconds < 3600 else round(seconds / 60) * 60, 60)
    parts = {"hour": minutes // 60, "minute": minutes % 60, "second": rest}
    return listed([counted(number, unit) for unit, number in parts.items() if number] or ["a moment"])


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def schedule(written: str) -> str:
    return re.sub(r"\d\d:\d\d", lambda found: clock(time.fromisoformat(found[0])), written)


def aloud(text: str) -> str:
    """Without ids, markup and the paths of links, and with dates in words."""
    text = _ISO_DATE.sub(_iso_date, _LINK.sub(r"\1", _ID.sub("", text)))
    return " ".join(_MARKUP.sub("", text).split())


def sentence(text: str) -> str:
    text = text.rstrip(" ,;:")
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?", "…")) else ".")


def _iso_date(found: re.Match[str]) -> str:
    with suppress(ValueError):
        at = f" at {clock(time.fromisoformat(found[2]))}" if found[2] else ""
        return full_date(date.fromisoformat(found[1]), year=True) + at
    return found[0]
