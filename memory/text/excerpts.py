"""Stored text as it is shown."""

from memory.record import LOCAL_TIME, Record
from workers.excerpts import HEARD as HEARD
from workers.excerpts import clipped as clipped
from workers.excerpts import marked as marked

BEFORE_A_LATER_ONE = "\n  Later, and perhaps the current word: "


def local_time(record: Record) -> str:
    return record.timestamp.astimezone(record.stored_at.tzinfo).strftime(LOCAL_TIME)


def heard_mark(record: Record) -> str:
    return HEARD if record.source == "heard" else ""


def display_text(record: Record) -> str:
    return record.description or record.filename or record.extracted_text or "(a picture, not described)"
