"""Stored text as it is shown: cut to one line, and marked as recalled material."""

import re

from memory.record import LOCAL_TIME, Record


def marked(text: str, tag: str = "engram-memory") -> str:
    """Marks stored text as data, in a way that the text itself cannot undo. Tools use the tag `recalled`."""
    escaped = re.sub(rf"<(?=\s*+/?\s*+{tag})", "‹", text, flags=re.IGNORECASE)
    return f"<{tag}>\n{escaped}\n</{tag}>"


def clipped(text: str, limit: int) -> str:
    """On one line, cut at a word."""
    text = " ".join(text[: limit * 20].split())
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit // 2, limit)
    return text[: space if space > 0 else max(0, limit - 1)].rstrip(",;:") + "…"


def local_time(record: Record) -> str:
    return record.timestamp.astimezone(record.stored_at.tzinfo).strftime(LOCAL_TIME)


def display_text(record: Record) -> str:
    return record.description or record.filename or record.extracted_text or "(a picture, not described)"
