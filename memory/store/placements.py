"""Keeps a record's passages, and their keywords, in step with the record."""

import hashlib
import re
import sqlite3
from pathlib import PurePosixPath

from memory import passages, words
from memory.store import jobs
from memory.store.database import EACH, each

TEXT, PICTURE, LABELS = "text", "picture", "labels"
EVENT_TYPES = ("touch", "climate", "mood")
_FIGURE = re.compile(r"\d+(?:[.,:]\d+)*")


def refresh(db: sqlite3.Connection, seq: int, urgency: jobs.Urgency) -> None:
    """Call after any change to a record. Passages that stay the same keep their vectors."""
    kept: dict[int, int] = {}
    for position, (kind, text) in enumerate(_passages_of(db, seq)):
        kept.setdefault(_passage_id(db, kind, text), position)
    db.executemany(
        "INSERT INTO placements VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET position = excluded.position",
        [(seq, passage, position) for passage, position in kept.items()],
    )
    db.execute(f"DELETE FROM placements WHERE record = ? AND passage NOT IN {EACH}", (seq, each(kept)))
    for kind in (TEXT, PICTURE):
        if without_vectors(db, seq, kind, most=1):
            jobs.enqueue(db, seq, kind, urgency)


def without_vectors(db: sqlite3.Connection, seq: int, kind: str, most: int) -> list[tuple[int, str]]:
    rows = db.execute(
        """SELECT id, text FROM placements JOIN passages ON id = passage WHERE record = ? AND kind = ?
           AND NOT EXISTS (SELECT 1 FROM vectors WHERE vectors.passage = passages.id) LIMIT ?""",
        (seq, kind, most),
    )
    return [(passage, text) for passage, text in rows]


def _passages_of(db: sqlite3.Connection, seq: int) -> list[tuple[str, str]]:
    record = db.execute(
        """SELECT type, description, extracted_text, filename, place, source_detail, path
           FROM records LEFT JOIN assets ON sha256 = asset WHERE seq = ?""",
        (seq,),
    ).fetchone()
    description, figures = record["description"], []
    if record["type"] in EVENT_TYPES:
        # Events that differ only in their figures share a passage, and so fold into one line.
        description, figures = _FIGURE.sub("", description), _FIGURE.findall(description)
    found = [
        (TEXT, passage)
        for text in (description, record["extracted_text"] or "")
        for passage in (*passages.split(text), *passages.asides(text))
    ]
    tags = [tag for (tag,) in db.execute("SELECT tag FROM tags WHERE record = ? ORDER BY position", (seq,))]
    name = record["filename"] and PurePosixPath(record["filename"]).name
    if labels := ", ".join(filter(None, [name, *tags, record["place"], record["source_detail"], *figures])):
        found.extend((LABELS, text) for text in passages.split(labels))
    if record["type"] == "image" and record["path"]:
        found.append((PICTURE, record["path"]))
    return found


def _passage_id(db: sqlite3.Connection, kind: str, text: str) -> int:
    digest = hashlib.blake2b(f"{kind}:{text}".encode(), digest_size=16).digest()
    if known := db.execute("SELECT id FROM passages WHERE digest = ?", (digest,)).fetchone():
        return int(known[0])
    passage = db.execute("INSERT INTO passages (digest, kind, text) VALUES (?, ?, ?)", (digest, kind, text)).lastrowid
    assert passage is not None
    if kind != PICTURE:
        db.execute("INSERT INTO passage_terms (rowid, terms) VALUES (?, ?)", (passage, " ".join(words.terms(text))))
    return passage
