"""Stored text as Claude is shown it unasked."""

import re

from memory.record import LOCAL_TIME, Record

_OUR_TAG = re.compile(r"<(?=\s*+/?\s*+engram-memory)", re.IGNORECASE)


def escaped(text: str) -> str:
    return _OUR_TAG.sub("‹", text)


def wrapped(text: str) -> str:
    """Marked as recalled material, in a way that the text itself cannot undo."""
    return f"<engram-memory>\n{escaped(text)}\n</engram-memory>"


def clipped(text: str, most: int) -> str:
    """On one line, cut at a word."""
    text = " ".join(text[: most * 20].split())
    if len(text) <= most:
        return text
    space = text.rfind(" ", most // 2, most)
    return text[: space if space > 0 else max(0, most - 1)].rstrip(",;:") + "…"


def when(record: Record) -> str:
    return record.timestamp.astimezone(record.stored_at.tzinfo).strftime(LOCAL_TIME)


def gist(record: Record) -> str:
    return record.description or record.filename or record.extracted_text or "(a picture, not described)"
