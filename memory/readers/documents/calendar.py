"""iCalendar files: each event, task or journal entry as a few lines."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import icalendar

from memory.readers.documents import html, plain
from memory.readers.metadata_dates import first_date
from memory.readers.result import ResultBuilder

# Entries are parsed one by one, so that a damaged one costs only itself and a calendar of years takes little memory.
ENTRY_START = re.compile(r"^(?=BEGIN:V(?:EVENT|TODO|JOURNAL)\s*$)", re.MULTILINE | re.IGNORECASE)
ENTRY_END = re.compile(r"^END:V(?:EVENT|TODO|JOURNAL)\b", re.MULTILINE | re.IGNORECASE)
LABELS = {
    "DUE": "Due", "RRULE": "Repeats", "RDATE": "Also on", "EXDATE": "Except", "LOCATION": "Where",
    "ORGANIZER": "Organiser", "ATTENDEE": "With", "CONTACT": "Contact", "CATEGORIES": "Categories",
    "STATUS": "Status", "URL": "Link", "COMMENT": "Comment",
}  # fmt: skip
WEEKDAYS = {name[:2].upper(): name for name in "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()}  # noqa: SIM905
RULE_WORDS = {"FREQ": "{}", "INTERVAL": "at intervals of {}", "COUNT": "{} times", "UNTIL": "until {}", "WKST": ""}


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    head, *entries = ENTRY_START.split(plain.whole_text(path, builder))
    if not entries:
        builder.add_text(head)
    for number, source in enumerate(entries, 1):
        end = ENTRY_END.search(source)
        try:
            entry = icalendar.Component.from_ical(source[: end and end.end()])
            text = "\n".join(_lines(entry, builder))
        except (ValueError, TypeError, AttributeError, OverflowError):
            builder.report(f"entry {number} is damaged, and is kept as written")
            text = source[: end and end.end()]
        else:
            if entry.errors:
                builder.report(f"entry {number} has a damaged line")
            if len(entries) == 1:
                builder.set_title(str(entry.get("SUMMARY", "")))
                written = (getattr(entry.get(name), "dt", None) for name in ("CREATED", "DTSTAMP"))
                builder.result.taken_at = first_date(written)
        builder.add_text(text, f"entry {number}" if len(entries) > 1 else None)


def _lines(entry: Any, builder: ResultBuilder) -> Iterator[str]:
    yield from _values(entry, "SUMMARY")
    if start := _values(entry, "DTSTART"):
        end = entry.get("DTEND")
        if type(getattr(end, "dt", None)) is date:  # The end of a whole-day event is the day after it.
            ends = [_time(max(end.dt - timedelta(days=1), entry["DTSTART"].dt))]
        else:
            ends = _values(entry, "DTEND")
        length = "".join(f" for {duration}" for duration in _values(entry, "DURATION"))
        yield f"When: {' to '.join(dict.fromkeys(start + ends))}{length}"
    yield from (f"{label}: {', '.join(values)}" for name, label in LABELS.items() if (values := _values(entry, name)))
    for description in _values(entry, "DESCRIPTION") or _values(entry, "X-ALT-DESC"):
        yield html.without_tags(description, builder)  # Google Calendar writes HTML here.


def _values(entry: Any, name: str) -> list[str]:
    found = entry.get(name, [])
    return [text for value in (found if isinstance(found, list) else [found]) if (text := _shown(value))]


def _shown(value: Any) -> str:
    if isinstance(value, icalendar.vRecur):
        return ", ".join(filter(None, (_rule_part(name, parts) for name, parts in value.items())))
    if isinstance(value, icalendar.vDDDLists):
        return ", ".join(map(_shown, value.dts))
    if isinstance(value, icalendar.vDDDTypes):
        return _time(value.dt, value.params.get("TZID"))
    if isinstance(value, icalendar.vCalAddress):
        address, name = re.sub("(?i)^mailto:", "", value), value.params.get("CN")
        return f"{name} <{address}>" if name and name != address else address
    return ", ".join(value.cats) if isinstance(value, icalendar.vCategory) else str(value).strip()


def _rule_part(name: str, parts: list[Any]) -> str:
    text = ", ".join(_time(part) for part in parts)
    if name == "BYDAY":
        return (
            "on " + re.sub("[A-Z]{2}", lambda day: f" {WEEKDAYS.get(day[0], day[0])}", text).replace("  ", " ").strip()
        )
    return RULE_WORDS.get(name, f"{name.lower()} {{}}").format(text.lower() if name == "FREQ" else text)


def _time(value: object, zone: str | None = None) -> str:
    """In the zone in which it was written."""
    if isinstance(value, datetime):
        return f"{value:%a %Y-%m-%d %H:%M} {zone or value.tzname() or ''}".strip()
    if isinstance(value, tuple):
        return " to ".join(_time(part, zone) for part in value)
    return f"{value:%a %Y-%m-%d}" if isinstance(value, date) else str(value)
