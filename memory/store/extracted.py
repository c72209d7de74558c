"""Text, frames and descriptions read from a file. Never overwrites what a person or Claude supplied."""

import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from enum import StrEnum

from memory.readers.result import CAPTION

THUMBNAIL = "thumbnail.jpg"


class Describer(StrEnum):
    """Where a generated description came from."""

    TEXT = "text"
    TITLE = "title"
    PIXELS = "pixels"
    VISION = "vision"


@dataclass(frozen=True)
class Location:
    """A page, slide or moment, and the character of `extracted_text` at which it starts."""

    start: int
    label: str | None
    seconds: float | None


def derived_folder(seq: int) -> str:
    """Within the data folder. The schema's `derived_folder_gone` names the same one."""
    return f"derived/{seq // 1000}/{seq}"


def locations(db: sqlite3.Connection, seq: int) -> list[Location]:
    found = db.execute("SELECT start, label, seconds FROM spots WHERE record = ? ORDER BY start", (seq,))
    return [Location(*row) for row in found]


def has_supplied_text(db: sqlite3.Connection, seq: int) -> bool:
    """Text read from the file has rows in `spots`; text that a caller supplied has none."""
    found = db.execute(
        """SELECT 1 FROM records WHERE seq = ? AND extracted_text != ''
           AND NOT EXISTS (SELECT 1 FROM spots WHERE record = seq)""",
        (seq,),
    )
    return found.fetchone() is not None


def caption_start(db: sqlite3.Connection, seq: int) -> int | None:
    """A picture's own caption ends its text, after whatever OCR found."""
    return next((location.start for location in locations(db, seq) if location.label == CAPTION), None)


def set_text(db: sqlite3.Connection, seq: int, text: str, found: Sequence[Location], *, stray: bool) -> bool:
    """Returns False, and changes nothing, if a caller supplied the text."""
    if has_supplied_text(db, seq):
        return False
    db.execute("UPDATE records SET extracted_text = ?, text_is_stray = ? WHERE seq = ?", (text, stray, seq))
    db.execute("DELETE FROM spots WHERE record = ?", (seq,))
    db.executemany("INSERT INTO spots VALUES (?, ?, ?, ?)", [(seq, *astuple(location)) for location in found])
    return True


def set_encoding(db: sqlite3.Connection, seq: int, encoding: str) -> None:
    db.execute("UPDATE records SET details = json_set(details, '$.encoding', ?) WHERE seq = ?", (encoding, seq))


def mark_text_as_supplied(db: sqlite3.Connection, seq: int) -> None:
    db.execute("DELETE FROM spots WHERE record = ?", (seq,))
    db.execute("UPDATE records SET text_is_stray = 0 WHERE seq = ?", (seq,))


def frames(db: sqlite3.Connection, seq: int) -> list[tuple[str, float | None]]:
    """The pictures that stand for a record, and their times: the worker's frames, or a capture's own file."""
    found = db.execute(
        """SELECT path, seconds FROM frames WHERE record = ?1 UNION ALL
           SELECT path, NULL FROM records JOIN assets ON sha256 = asset WHERE seq = ?1 AND NOT ingested
           ORDER BY seconds""",
        (seq,),
    )
    return [(path, seconds) for path, seconds in found]


def set_frames(db: sqlite3.Connection, seq: int, found: Sequence[tuple[str, float | None]]) -> None:
    db.execute("DELETE FROM frames WHERE record = ?", (seq,))
    db.executemany("INSERT INTO frames VALUES (?, ?, ?)", [(seq, *frame) for frame in found])


def drop_generated_if(db: sqlite3.Connection, seq: int, is_outdated: Callable[[str | None], bool]) -> bool:
    """Drops guessed tags and the generated description, which quote the file's text. True if the latter went."""
    guessed = db.execute("SELECT position, tag FROM tags WHERE record = ? AND guessed", (seq,)).fetchall()
    dropped = [(seq, position) for position, tag in guessed if is_outdated(tag)]
    db.executemany("DELETE FROM tags WHERE record = ? AND position = ?", dropped)
    (generated,) = db.execute("SELECT generated_description FROM records WHERE seq = ?", (seq,)).fetchone()
    if outdated := is_outdated(generated):
        db.execute("UPDATE records SET generated_description = NULL, describer = NULL WHERE seq = ?", (seq,))
    return outdated


def set_description(db: sqlite3.Connection, seq: int, description: str, tags: Sequence[str], by: Describer) -> None:
    """Only a vision endpoint replaces a vision endpoint's description. With no `tags`, the earlier ones stay."""
    changed = db.execute(
        """UPDATE records SET generated_description = :description, describer = :by
           WHERE seq = :seq AND (describer IS NOT :best OR :by = :best)""",
        {"description": description, "by": by, "seq": seq, "best": Describer.VISION},
    ).rowcount
    if changed and tags and not db.execute("SELECT 1 FROM tags WHERE record = ? AND NOT guessed", (seq,)).fetchone():
        db.execute("DELETE FROM tags WHERE record = ?", (seq,))
        db.executemany(
            "INSERT INTO tags (record, position, tag, folded, guessed) VALUES (?, ?, ?, ?, 1)",
            [(seq, position, tag, tag.casefold()) for position, tag in enumerate(tags)],
        )
