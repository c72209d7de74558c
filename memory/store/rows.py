"""Records as rows: in, changed and out, always inside the caller's transaction."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta, timezone, tzinfo
from typing import Any

from memory.record import Record
from memory.store import detections, jobs
from memory.store.database import EACH, each

PLAIN_COLUMNS = (
    "source", "source_detail", "description", "extracted_text", "filename", "original_path",
    "project", "session", "speaker", "lat", "lon", "place",
)  # fmt: skip
_FLAGS = ("pinned", "embedded", "simulated", "time_uncertain", "done")


def insert(db: sqlite3.Connection, columns: Mapping[str, Any]) -> int:
    names, slots = ", ".join(columns), ", ".join("?" * len(columns))
    seq = db.execute(f"INSERT INTO records ({names}) VALUES ({slots})", tuple(columns.values())).lastrowid
    assert seq is not None
    return seq


def change(db: sqlite3.Connection, seq: int, columns: Mapping[str, Any]) -> None:
    if columns:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        db.execute(f"UPDATE records SET {assignments} WHERE seq = ?", (*columns.values(), seq))


def set_tags(db: sqlite3.Connection, seq: int, tags: Sequence[str]) -> None:
    db.execute("DELETE FROM tags WHERE record = ?", (seq,))
    db.executemany(
        "INSERT INTO tags (record, position, tag, folded) VALUES (?, ?, ?, ?)",
        [(seq, position, tag, tag.casefold()) for position, tag in enumerate(tags)],
    )


def own_tags(db: sqlite3.Connection, seq: int) -> list[str]:
    """Those that were given, and not guessed."""
    found = db.execute("SELECT tag FROM tags WHERE record = ? AND NOT guessed ORDER BY position", (seq,))
    return [tag for (tag,) in found]


def time_columns(moment: datetime) -> dict[str, Any]:
    # Only an offset that was written out is kept; other times follow the owner's zone when that changes.
    offset = moment.utcoffset() if isinstance(moment.tzinfo, timezone) else None
    return {"happened": moment.timestamp(), "utc_offset": None if offset is None else int(offset.total_seconds())}


def load(db: sqlite3.Connection, seqs: Sequence[int], zone: tzinfo) -> list[Record]:
    """The records in the order asked for."""
    wanted = each(seqs)
    tags = defaultdict(list)
    guessed = {}
    for seq, tag, is_guess in db.execute(
        f"SELECT record, tag, guessed FROM tags WHERE record IN {EACH} ORDER BY position", (wanted,)
    ):
        tags[seq].append(tag)
        guessed[seq] = is_guess
    rows = db.execute(
        f"""SELECT records.*, path,
            NOT EXISTS (SELECT 1 FROM jobs WHERE record = seq AND {jobs.FOR_SEARCH}) AS embedded,
            (SELECT error FROM jobs WHERE record = seq AND +failed AND {jobs.FOR_SEARCH}) AS problem,
            (SELECT id FROM links JOIN records AS later ON later.seq = origin
             WHERE target = records.seq AND relation = 'supersedes' ORDER BY later.happened DESC) AS superseded_by
            FROM records LEFT JOIN assets ON sha256 = asset WHERE seq IN {EACH}""",
        (wanted,),
    )
    records = {row["seq"]: _record(row, tags[row["seq"]], bool(guessed.get(row["seq"])), zone) for row in rows}
    for seq, found in detections.objects_in(db, [seq for seq in records if records[seq].asset_path]).items():
        records[seq].objects.extend({"name": one.name, "score": one.score, "box": list(one.box)} for one in found)
    return [records[seq] for seq in seqs]


def _record(row: sqlite3.Row, tags: list[str], tags_are_guessed: bool, zone: tzinfo) -> Record:
    own_zone = zone if row["utc_offset"] is None else timezone(timedelta(seconds=row["utc_offset"]))
    copied = {name: row[name] for name in ("id", "type", "ref", "superseded_by", "problem", *PLAIN_COLUMNS)}
    copied.update({name: bool(row[name]) for name in _FLAGS})
    generated = ["tags"] if tags_are_guessed else []
    if row["generated_description"] and not row["description"].strip():
        copied["description"] = row["generated_description"]
        generated.insert(0, "description")
    return Record(
        generated=generated,
        kind=row["statement"],
        date_from=row["date_from"],
        timestamp=datetime.fromtimestamp(row["happened"], own_zone),
        stored_at=datetime.fromtimestamp(row["stored"], zone),
        tags=tags,
        asset_path=row["path"],
        details=json.loads(row["details"]),
        **copied,
    )
