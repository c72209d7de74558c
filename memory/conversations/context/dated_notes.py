"""Notes that name a day still to come when they were written: "Dentist on 7 January"."""

import re
import sqlite3
from collections.abc import Iterator
from datetime import datetime, timedelta, tzinfo

from memory.store.statements import NOT_REPLACED
from memory.times import Period, mentions

MAX_NOTES, READ_CHARACTERS = 2000, 600
# A date without a year is taken as coming if it is this near. A longer period than a month is no appointment.
AHEAD, LONGEST = timedelta(days=180), timedelta(days=32)
_LOOKS_BACK = re.compile(r"(?i)\b(?:went|had|did|bought|paid|met|visited|since|last|ago|born|was on|were on)\b")
# In "the dentist is on Friday" the grammar takes the Friday that has passed.
_BARE_WEEKDAY = re.compile(
    r"(?i)(?:on )?(?:mon|tues|wednes|thurs|fri|satur|sun)day\b(?!,? (?:the )?\d+(?:st|nd|rd|th| [a-z]{3}))"
)
_PAST_TENSE = re.compile(r"(?i)\b(?:\w{2,}[^e\W]ed|was|were|came|got|took|saw|left|made|said|sent|gave|ran|broke)\b")
WEEK = timedelta(days=7)


def due_in(db: sqlite3.Connection, period: Period, project: str | None, zone: tzinfo) -> list[int]:
    """In the order of their dates."""
    notes = db.execute(
        f"""SELECT seq, happened, substr(description, 1, ?1) FROM records WHERE type = 'note' AND happened < ?2
            AND (?3 IS NULL OR project IS NULL OR project IN (?3, 'global')) AND NOT done AND {NOT_REPLACED}
            ORDER BY happened DESC LIMIT ?4""",
        (READ_CHARACTERS, period.end.timestamp(), project, MAX_NOTES),
    )
    due = [
        (day.start, seq)
        for seq, happened, text in notes
        for day in _coming(text, datetime.fromtimestamp(happened, zone))
        if day.start < period.end and day.end > period.start and day.end - day.start <= LONGEST
    ]
    return list(dict.fromkeys(seq for _, seq in sorted(due)))


def _coming(text: str, written: datetime) -> Iterator[Period]:
    named = mentions(text, written)
    yield from (time.periods[0] for time in named if time.periods[0].start > written)
    if not _LOOKS_BACK.search(text) and not _PAST_TENSE.search(text):
        weekdays = (time.periods[0] for time in named if _BARE_WEEKDAY.match(text, time.start))
        yield from (Period(day.start + WEEK, day.end + WEEK) for day in weekdays if day.start.date() < written.date())
    if any(not time.relative for time in named) and not _LOOKS_BACK.search(text):
        ahead = mentions(text, written + AHEAD)
        yield from (time.periods[0] for time in ahead if not time.relative and time.periods[0].start > written)
