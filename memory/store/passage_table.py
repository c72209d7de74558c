"""Keeps a record's passages, and their keywords, in step with the record."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import PurePosixPath

from memory.record import EVENT_TYPES
from memory.store import extracted, jobs, keyword_tables, rows
from memory.store.database import EACH, each
from memory.store.extracted import Describer, Location
from memory.text import passages, words

TEXT, PICTURE, LABELS = "text", "picture", "labels"
# Commands that Claude ran and their errors have keywords and no vectors. A command's terms bear a prefix, so that only
# a search for its exact text finds it. In a message's `work`, a command starts with `COMMAND`.
COMMAND_LINE, ERROR_LINE, COMMAND, COMMAND_PREFIX = "command", "error", "$ ", "0cmd"
_FIGURE = re.compile(r"\d+(?:[.,:]\d+)*")
_CODE = re.compile(r"(?<!\S)(?=\S*\d)\S{4,}")


def refresh(db: sqlite3.Connection, seq: int, urgency: jobs.Urgency, prepared: Mapping[str, str] | None = None) -> None:
    """Call after any change to a record. Passages that stay the same keep their vectors.

    `prepared` are the passages of its extracted text with their keywords, if those were made beforehand.
    """
    kept: dict[int, int] = {}
    for position, (kind, text) in enumerate(_passages_of(db, seq, prepared)):
        kept.setdefault(_passage_id(db, kind, text, prepared or {}), position)
    db.executemany(
        "INSERT INTO placements VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET position = excluded.position",
        [(seq, passage, position) for passage, position in kept.items()],
    )
    db.execute(f"DELETE FROM placements WHERE record = ? AND passage NOT IN {EACH}", (seq, each(kept)))
    for kind in (TEXT, PICTURE):
        if without_vectors(db, seq, kind, most=1):
            jobs.enqueue(db, seq, kind, urgency)


def is_in_step(db: sqlite3.Connection, seq: int) -> bool:
    """Whether it has just the passages that `refresh` would give it."""
    held = db.execute("SELECT digest FROM placements LEFT JOIN passages ON id = passage WHERE record = ?", (seq,))
    return {digest for (digest,) in held} == {_digest(kind, text) for kind, text in _passages_of(db, seq, None)}


def cut(text: str, spots: Sequence[Location] = ()) -> list[str]:
    """No passage runs from one page or slide into the next."""
    starts = [spot.start for spot in spots[1:] if spot.seconds is None and spot.label]
    parts = [text[start:end] for start, end in pairwise([0, *starts, len(text)])]
    return [passage for part in parts for passage in (*passages.split(part), *passages.outlier_sentences(part))]


def keywords(text: str, kind: str = TEXT) -> str:
    prefix = COMMAND_PREFIX if kind == COMMAND_LINE else ""
    return " ".join(prefix + term for term in [*words.terms(text), *words.other_spellings(text)])


def without_vectors(db: sqlite3.Connection, seq: int, kind: str, most: int) -> list[tuple[int, str]]:
    found = db.execute(
        """SELECT id, text FROM placements JOIN passages ON id = passage WHERE record = ? AND kind = ?
           AND NOT EXISTS (SELECT 1 FROM vectors WHERE vectors.passage = passages.id) LIMIT ?""",
        (seq, kind, most),
    )
    return [(passage, text) for passage, text in found]


def _passages_of(db: sqlite3.Connection, seq: int, prepared: Mapping[str, str] | None) -> list[tuple[str, str]]:
    record = db.execute(
        """SELECT type, description, extracted_text, filename, place, source_detail, asset, ingested,
           text_is_stray, describer, generated_description, json_extract(details, '$.work') AS work
           FROM records WHERE seq = ?""",
        (seq,),
    ).fetchone()
    description, figures = record["description"], []
    if record["type"] in EVENT_TYPES:
        # Events that differ only in their figures share a passage, and so fold into one line.
        description, figures = _FIGURE.sub("", description), _FIGURE.findall(description)
    # A description guessed from the pixels adds nothing to them, and would keep repeated captures from folding.
    if not description and record["ingested"] and record["describer"] in (Describer.TITLE, Describer.VISION):
        description = record["generated_description"]
    found = [(TEXT, passage) for passage in cut(description)]
    if record["text_is_stray"]:
        figures = _CODE.findall(record["extracted_text"])  # A number plate or a serial number misleads no search.
        if (start := extracted.caption_start(db, seq)) is not None:
            found.extend((TEXT, passage) for passage in cut(record["extracted_text"][start:]))
    elif record["extracted_text"]:
        found.extend(
            (TEXT, passage) for passage in prepared or cut(record["extracted_text"], extracted.locations(db, seq))
        )
    tags = rows.own_tags(db, seq)
    name = record["filename"] and PurePosixPath(record["filename"]).name
    if labels := ", ".join(filter(None, [name, *tags, record["place"], record["source_detail"], *figures])):
        found.extend((LABELS, text) for text in passages.split(labels))
    found += [
        (COMMAND_LINE if line.startswith(COMMAND) else ERROR_LINE, line) for line in json.loads(record["work"] or "[]")
    ]
    if record["asset"]:
        found.extend((PICTURE, path) for path, _ in extracted.frames(db, seq))
    return found


def _digest(kind: str, text: str) -> bytes:
    return hashlib.blake2b(f"{kind}:{text}".encode(), digest_size=16).digest()


def _passage_id(db: sqlite3.Connection, kind: str, text: str, prepared: Mapping[str, str]) -> int:
    digest = _digest(kind, text)
    if known := db.execute("SELECT id FROM passages WHERE digest = ?", (digest,)).fetchone():
        return int(known[0])
    passage = db.execute("INSERT INTO passages (digest, kind, text) VALUES (?, ?, ?)", (digest, kind, text)).lastrowid
    assert passage is not None
    if kind != PICTURE:
        keyword_tables.add(db, passage, prepared.get(text) or keywords(text, kind))
    return passage
