"""Where in its file a hit lies: the page, the slide or the time."""

import re
import sqlite3

from memory.errors import BadInput, quoted
from memory.readers.result import clock_time
from memory.search.parse_query import ParsedQuery
from memory.store import extracted
from memory.store.extracted import Location
from memory.text import words


def of_frame(db: sqlite3.Connection, seq: int, passage: int) -> Location | None:
    row = db.execute(
        "SELECT seconds FROM frames JOIN passages ON text = path WHERE record = ? AND id = ?", (seq, passage)
    ).fetchone()
    return None if row is None or row[0] is None else Location(0, None, row[0])


def of_text(db: sqlite3.Connection, seq: int, text: str, passage: str, question: ParsedQuery) -> Location | None:
    """A passage of speech spans several moments, and the one that has most of the question is meant."""
    if not (spots := extracted.locations(db, seq)) or (at := text.find(passage)) < 0:
        return None
    ends = [*(spot.start for spot in spots[1:]), len(text)]
    spanned = {
        spot: text[max(spot.start, at) : min(end, at + len(passage))]
        for spot, end in zip(spots, ends, strict=True)
        if spot.start < at + len(passage) and end > at
    }
    wanted = set(question.every_term)
    return max(spanned, key=lambda spot: len(wanted.intersection(words.terms(spanned[spot]))), default=None)


def label(spot: Location) -> str | None:
    return spot.label if spot.seconds is None else clock_time(spot.seconds)


def parse_clock_time(text: str) -> float:
    """The seconds in "83", "1:23" or "1:02:03"."""
    if not re.fullmatch(r"\d{1,6}(:\d\d?){0,2}(\.\d+)?", text.strip()):
        raise BadInput(f"{quoted(text)} is not a time in a recording; one looks like 1:23")
    return float(sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":")))))
