"""Ids: `{type}_{12 hex digits}`, plus `_{stem}` for an ingested file."""

import hashlib
import re
import secrets
import sqlite3
from pathlib import PurePosixPath

from memory.errors import BadInput, NotFound, quoted
from memory.text.words import fold

DIGITS = 12
MAX_STEM = 24
_ID = re.compile(r"([a-z]+)_([0-9a-f]{12})(_[a-z0-9-]*)?")


def hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:DIGITS]


def unused_digits(db: sqlite3.Connection, preferred: str | None) -> str:
    digits = preferred or secrets.token_hex(DIGITS // 2)
    while db.execute("SELECT 1 FROM records WHERE digits = ?", (digits,)).fetchone():
        digits = hashed(digits)
    return digits


def stem_of(filename: str) -> str:
    stem = PurePosixPath(filename.replace("\\", "/")).stem
    return re.sub(r"[^a-z0-9]+", "-", fold(stem)).strip("-")[:MAX_STEM].strip("-")


def without_stem(memory_id: str) -> str:
    if not (parts := _ID.fullmatch(memory_id.strip().lower())):
        raise MalformedId(f"{quoted(memory_id)} is not an id; one looks like note_3fa85f64c2b1")
    return f"{parts[1]}_{parts[2]}"


def find(db: sqlite3.Connection, memory_id: str) -> int:
    """The row of the record with this id, with or without its stem."""
    bare = without_stem(memory_id)
    row = db.execute("SELECT seq FROM records WHERE type = ? AND digits = ?", bare.split("_")).fetchone()
    if not row:
        raise NotFound(f"There is no memory {bare}. Search to find its id.")
    return int(row[0])


class MalformedId(NotFound, BadInput):
    """Text that no memory could have as its id."""
