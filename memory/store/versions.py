"""A file that was edited replaces its earlier versions.

An `origin` is a client's key for a place, such as one path on one machine; only a hash of it is kept. The version last
seen there supersedes each of the others directly, so that a hit on any of them names the current one.
"""

import re
import sqlite3
from collections.abc import Sequence
from pathlib import PurePosixPath

from memory.store import audit, file_dates
from memory.store.database import EACH, each
from memory.store.links import SUPERSEDES, link_key, successors, supersede

# Cameras, recorders and scanners count from 1 again on each card, so these names say nothing about what a file is.
_COUNTED_MEDIA = re.compile(r"(?i)(?:[a-z_]{0,4}|image|photo|video|audio|voice|record(?:ing)?)[ _-]?\d{3,}.*")
_COUNTED_SCAN = re.compile(r"(?i)(?:scan|img)[\d() _-]*\.(?:pdf|tiff?|jpe?g|png)")
_MEDIA = ("image", "video", "audio")
_AT_ORIGIN = """SELECT seq, type, filename, happened, date_from, seen FROM versions JOIN records ON seq = record
                WHERE origin = ? ORDER BY seen DESC, seq DESC"""


def note(db: sqlite3.Connection, seq: int, origin: str) -> None:
    """This record's file is what the place now holds."""
    key = audit.digest(origin)
    latest = db.execute(_AT_ORIGIN, (key,)).fetchone()
    db.execute("DELETE FROM forgotten WHERE digest = ?", (audit.digest(_forgotten_key(key)),))
    if not latest or latest["seq"] != seq:
        db.execute("INSERT OR REPLACE INTO versions VALUES (?, ?, ?)", (seq, key, latest["seen"] + 1 if latest else 0))
        _relink(db, key)


def is_forgotten(db: sqlite3.Connection, origin: str) -> bool:
    """Whether the document from this place was forgotten. An edit does not bring it back unasked."""
    return audit.is_forgotten(db, _forgotten_key(audit.digest(origin)))


def before_erasure(db: sqlite3.Connection, seqs: Sequence[int]) -> None:
    """The latest of the remaining versions becomes the current one."""
    erased = set(seqs)
    for (key,) in db.execute(f"SELECT DISTINCT origin FROM versions WHERE record IN {EACH}", (each(seqs),)).fetchall():
        latest = db.execute(_AT_ORIGIN, (key,)).fetchone()
        if latest["seq"] in erased and latest["type"] in ("document", "note") and not _has_a_counted_name(latest):
            audit.mark_forgotten(db, _forgotten_key(key))
        db.execute(f"DELETE FROM versions WHERE origin = ? AND record IN {EACH}", (key, each(seqs)))
        _relink(db, key, seqs)


def earlier(db: sqlite3.Connection, seq: int) -> list[str]:
    """The ids of the versions that this one replaces, the latest first."""
    found = db.execute(
        """SELECT id FROM links JOIN records ON seq = target JOIN versions ON record = target
           WHERE links.origin = ? AND relation = ? GROUP BY seq ORDER BY max(seen) DESC""",
        (seq, SUPERSEDES),
    )
    return [memory_id for (memory_id,) in found]


def _relink(db: sqlite3.Connection, key: bytes, erased: Sequence[int] = ()) -> None:
    if len(found := db.execute(_AT_ORIGIN, (key,)).fetchall()) < 2:
        return
    current = found[0]["seq"]
    others = [row["seq"] for row in found[1:] if _is_the_same_file(found[0], row)]
    # Content that is outdated elsewhere replaces nothing: two files that swapped names would replace each other.
    if set(successors(db, current)) - {*others, *erased}:
        return
    outdated = f"DELETE FROM links WHERE relation = ? AND origin IN {EACH} AND target IN {EACH} RETURNING *"
    for link in db.execute(outdated, (SUPERSEDES, each(others), each([current, *others]))).fetchall():
        audit.mark_forgotten(db, link_key(db, *link))  # Or merging a backup would bring it back.
    for old in others[:1]:
        supersede(db, current, old)
        inherit = "UPDATE records SET project = (SELECT project FROM records WHERE seq = ?) WHERE seq = ?"
        db.execute(f"{inherit} AND project IS NULL", (old, current))
    db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?, ?)", [(current, SUPERSEDES, old) for old in others])


def _is_the_same_file(new: sqlite3.Row, old: sqlite3.Row) -> bool:
    """Editing a photograph or a recording leaves the time at which it was taken."""
    if new["type"] != old["type"]:
        return False
    own_dates = [row["happened"] if row["date_from"] == file_dates.METADATA else None for row in (new, old)]
    if new["type"] in _MEDIA and any(own_dates):
        return own_dates[0] == own_dates[1]
    return not _has_a_counted_name(new)


def _has_a_counted_name(row: sqlite3.Row) -> bool:
    name = PurePosixPath(row["filename"] or "").name
    return bool(_COUNTED_SCAN.fullmatch(name) or (row["type"] != "document" and _COUNTED_MEDIA.fullmatch(name)))


def _forgotten_key(key: bytes) -> str:
    return audit.key_of("origin", key.hex())
