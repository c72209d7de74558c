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
ZONE = re.compile(r"^BEGIN:VTIMEZONE\s*$(?:\n(?!(?:BEGIN|END):V).*)*", re.MULTILINE | re.IGNORECASE)
BOOKKEEPING = re.compile(
    r"^(?:BEGIN|END|VERSION|PRODID|CALSCALE|METHOD|UID|DTSTAMP|COLOR|REFRESH-INTERVAL|X-(?!WR-CAL(?:NAME|DESC))[\w-]+)[:;].*\n?",
    re.MULTILINE | re.IGNORECASE,
)
ABOUT = re.compile(r"^(?:X-WR-CAL(?:NAME|DESC)|NAME|DESCRIPTION)(?:;[^:\n]*)?:(.*)", re.MULTILINE | re.IGNORECASE)
LABELS = {
    "DUE": "Due", "COMPLETED": "Completed", "RRULE": "Repeats", "RDATE": "Also on", "EXDATE": "Except",
    "RECURRENCE-ID": "In place of", "LOCATION": "Where", "ORGANIZER": "Organiser", "ATTENDEE": "With",
    "CONTACT": "Contact", "RESOURCES": "Resources", "CATEGORIES": "Categories", "STATUS": "Status", "URL": "Link",
    "CONFERENCE": "Call", "X-GOOGLE-CONFERENCE": "Call", "ATTACH": "Attachment", "COMMENT": "Comment",
}  # fmt: skip
WEEKDAYS = {name[:2].upper(): name for name in "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()}  # noqa: SIM905
ORDINALS = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", -1: "last", -2: "last but one"}
RULE_WORDS = {
    "FREQ": "{}", "INTERVAL": "at intervals of {}", "COUNT": "{} times", "UNTIL": "until {}", "WKST": "",
    "BYDAY": "on {}", "BYMONTHDAY": "on day {}", "BYMONTH": "in month {}",
}  # fmt: skip


def read(path: Path, extension: str, builder: ResultBuilder) -> None:
    head, *entries = ENTRY_START.split(plain.whole_text(path, builder, is_folded=True))
    if len(entries) != 1:
        builder.add_text(_outside_entries(head))
    for number, source in enumerate(entries, 1):
        end = found.end() if (found := ENTRY_END.search(source)) else len(source)
        try:
            entry = icalendar.Component.from_ical(source[:end])
            text = "\n".join(_lines(entry, builder))
        except (ValueError, TypeError, AttributeError, OverflowError):
            builder.report(f"entry {number} is damaged, and is kept as written")
            text = source[:end]
        else:
            if entry.errors:
                builder.report(f"entry {number} has a damaged line")
            if any(isinstance(each, icalendar.vBinary) for each in _listed(entry, "ATTACH")):
                builder.report(f"the file attached to entry {number} was not read")
            if len(entries) == 1:
                builder.set_title(" ".join(_values(entry, "SUMMARY")))
                written = (each for name in ("CREATED", "DTSTAMP") for each in _listed(entry, name))
                builder.result.taken_at = first_date(each.to_ical().decode() for each in written)
        builder.add_text(f"{text}\n{_outside_entries(source[end:])}", f"entry {number}" if len(entries) > 1 else None)
    if len(entries) == 1:  # An invitation starts with its event, and not with the name of its calendar.
        builder.add_text(_outside_entries(head))
    if entries and "END:VCALENDAR" not in entries[-1].upper() and "BEGIN:VCALENDAR" in head.upper():
        builder.report("its end is cut off")


def _outside_entries(source: str) -> str:
    """The calendar's name and description. Whatever else is there, such as free and busy times, stays as written."""
    source = BOOKKEEPING.sub("", ZONE.sub("", re.sub(r"\n[ \t]", "", source)))
    return ABOUT.sub(lambda line: re.sub(r"\\([,;])", r"\1", line[1]).replace("\\n", "\n"), source).strip()


def _lines(entry: Any, builder: ResultBuilder) -> Iterator[str]:
    yield from _values(entry, "SUMMARY")
    if start := _values(entry, "DTSTART"):
        end = entry.get("DTEND")
        if (
            isinstance(end, icalendar.vDDDTypes) and type(end.dt) is date
        ):  # The end of a whole-day event is the day after it.
            ends = [_time(max(end.dt - timedelta(days=1), entry["DTSTART"].dt))]
        else:
            ends = _values(entry, "DTEND")
        length = "".join(f" for {duration}" for duration in _values(entry, "DURATION"))
        yield f"When: {' to '.join(dict.fromkeys(start + ends))}{length}"
    yield from (f"{label}: {', '.join(values)}" for name, label in LABELS.items() if (values := _values(entry, name)))
    for description in _values(entry, "DESCRIPTION") or _values(entry, "X-ALT-DESC"):
        yield html.without_tags(description, builder)  # Google Calendar writes HTML here.


def _values(entry: Any, name: str) -> list[str]:
    return [text for value in _listed(entry, name) if (text := _shown(value))]


def _listed(entry: Any, name: str) -> list[Any]:
    found = entry.get(name, [])
    return found if isinstance(found, list) else [found]


def _shown(value: Any) -> str:
    if isinstance(value, icalendar.vBinary):
        return ""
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
        text = re.sub(r"([-+]?\d+)?([A-Z]{2})", _weekday, text)
    return RULE_WORDS.get(name, f"{name.lower()} {{}}").format(text.lower() if name == "FREQ" else text)


def _weekday(match: re.Match[str]) -> str:
    """Such as "the last Friday" for -1FR."""
    day = WEEKDAYS.get(match[2], match[2])
    return f"the {ORDINALS.get(int(match[1]), match[1])} {day}" if match[1] else day


def _time(value: object, zone: str | None = None) -> str:
    """In the zone in which it was written."""
    if isinstance(value, datetime):
        return f"{value:%a %Y-%m-%d %H:%M} {zone or value.tzname() or ''}".strip()
    if isinstance(value, tuple):
        return " to ".join(_time(part, zone) for part in value)
    return f"{value:%a %Y-%m-%d}" if isinstance(value, date) else str(value)
