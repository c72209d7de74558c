"""Writes one record of the source into the local tables: as a new row, or into its existing row."""

import sqlite3
from collections.abc import Collection, Mapping
from typing import Any

from memory.backup.merge.files import FileMerger
from memory.inputs import MAX_TAGS, distinct_tags
from memory.record import FRAME_TYPES
from memory.store import audit, detections, extracted, jobs, passage_table, rows
from memory.store.assets import path_of
from memory.store.jobs import Urgency
from memory.store.passage_table import PICTURE, TEXT
from memory.vectors import vector_table

# The columns of each field that can be corrected.
COLUMNS = {
    **{name: (name,) for name in (*rows.PLAIN_COLUMNS, "pinned")},
    **dict.fromkeys(("lat", "lon"), ("lat", "lon", "place")),
    "description": ("description", "edited"),
    **dict.fromkeys(("kind", "done"), ("statement", "done", "edited", "details")),
    "timestamp": ("happened", "utc_offset", "time_uncertain", "date_from"),
    "extracted_text": ("extracted_text", "text_is_stray"),
}
TABLES = {"tags": "tags", "kind": "tags", "extracted_text": "spots"}
CHILD_TABLES = (
    "tags",
    "spots",
    "touched_files",
    "reminders",
    "examinations",
    "objects",
    "regions",
    "crops",
    "versions",
)


class RecordMerger:
    def __init__(self, source: sqlite3.Connection, files: FileMerger, models: Collection[str]) -> None:
        self._source = source
        self._files = files
        self._models = models

    def add(self, db: sqlite3.Connection, record: sqlite3.Row, renamed: Mapping[str, Any]) -> int:
        """Copies the record with its vectors, so that no model has to run."""
        old, columns = record["seq"], dict(record) | dict(renamed)
        del columns["seq"]
        columns["asset"] = self._asset(db, record["asset"])
        seq = rows.insert(db, columns)
        for table in CHILD_TABLES:
            self._copy(db, table, old, seq)
        self.add_examples(db, old, seq)
        db.execute("UPDATE reminders SET is_a_delay = 0 WHERE record = ?", (seq,))  # Or a clock repair would move it.
        paths = {path_of(self._source, record["asset"]): path_of(db, columns["asset"])} | self._frames(db, record, seq)
        passage_table.refresh(db, seq, Urgency.BACKLOG)
        self._take_vectors(db, old, seq, paths)
        for (kind,) in self._source.execute("SELECT kind FROM jobs WHERE record = ?", (old,)):
            if kind not in (TEXT, PICTURE) and columns["asset"]:
                jobs.enqueue(db, seq, kind, Urgency.BACKLOG)
        if record["type"] in FRAME_TYPES and columns["asset"] and not extracted.frames(db, seq):
            jobs.enqueue(db, seq, jobs.PREVIEW, Urgency.BACKLOG)
        return seq

    def complete(self, db: sqlite3.Connection, record: sqlite3.Row, seq: int, damaged: Collection[str]) -> None:
        """Fills in what a salvaged record has lost in the `damaged` tables."""
        for table in CHILD_TABLES:
            if table in damaged and not db.execute(f"SELECT 1 FROM {table} WHERE record = ?", (seq,)).fetchone():
                self._copy(db, table, record["seq"], seq)
        if record["asset"]:
            rows.change(db, seq, {"asset": self._asset(db, record["asset"])})
        paths = {path_of(self._source, record["asset"]): path_of(db, record["asset"])}
        if not extracted.frames(db, seq):
            paths |= self._frames(db, record, seq)
        passage_table.refresh(db, seq, Urgency.BACKLOG)
        self._take_vectors(db, record["seq"], seq, paths)

    def add_examples(self, db: sqlite3.Connection, old: int, seq: int) -> None:
        """Takes what the source has taught from a picture, unless that name was taught from it, or forgotten, here."""
        local = {name for (name,) in db.execute("SELECT name FROM examples WHERE record = ?", (seq,))}
        for _, name, *rest in self._source.execute("SELECT * FROM examples WHERE record = ?", (old,)):
            if name not in local and not audit.is_forgotten(db, detections.example_key(db, seq, name)):
                db.execute("INSERT INTO examples VALUES (?, ?, ?, ?, ?, ?)", (seq, name, *rest))

    def correct(self, db: sqlite3.Connection, source: Mapping[str, Any], seq: int, fields: Collection[str]) -> None:
        """Overwrites these fields with the source's values."""
        rows.change(db, seq, {name: source[name] for field in fields for name in COLUMNS.get(field, ())})
        for table in (TABLES[field] for field in fields if field in TABLES):
            db.execute(f"DELETE FROM {table} WHERE record = ?", (seq,))
            self._copy(db, table, source["seq"], seq)
        passage_table.refresh(db, seq, Urgency.BACKLOG)
        self._take_vectors(db, source["seq"], seq, {})

    def enrich(self, db: sqlite3.Connection, record: sqlite3.Row, local: sqlite3.Row, fields: Collection[str]) -> bool:
        """Adds the source's tags, pin and description, if among `fields`. Returns whether anything changed."""
        seq = local["seq"]
        local_tags = rows.own_tags(db, seq)
        source_tags = rows.own_tags(self._source, record["seq"]) if "tags" in fields else []
        tags = distinct_tags([*local_tags, *source_tags])[:MAX_TAGS]
        columns: dict[str, Any] = {}
        if "pinned" in fields and record["pinned"] and not local["pinned"]:
            columns["pinned"] = True
        if "description" in fields and record["description"].strip() not in local["description"]:
            columns["description"] = f"{local['description']}\n{record['description']}".strip()
        if tags == local_tags and not columns:
            return False
        if tags != local_tags:
            rows.set_tags(db, seq, tags)
        rows.change(db, seq, columns)
        passage_table.refresh(db, seq, Urgency.BACKLOG)
        return True

    def _frames(self, db: sqlite3.Connection, record: sqlite3.Row, seq: int) -> dict[str | None, str | None]:
        """Copies the frames, and returns the local path for each source path."""
        if not record["ingested"]:
            return {}
        self._files.copy_derived(record["seq"], seq)
        frames = extracted.frames(self._source, record["seq"])
        moved = [(f"{extracted.derived_folder(seq)}/{path.rpartition('/')[2]}", time) for path, time in frames]
        extracted.set_frames(db, seq, moved)
        return {before: after for (before, _), (after, _) in zip(frames, moved, strict=True)}

    def _asset(self, db: sqlite3.Connection, sha256: str | None) -> str | None:
        if not (asset := self._source.execute("SELECT * FROM assets WHERE sha256 = ?", (sha256,)).fetchone()):
            return None
        if db.execute("INSERT OR IGNORE INTO assets VALUES (?, ?, ?)", tuple(asset)).rowcount:
            db.execute("DELETE FROM discarded_files WHERE path = ?", (asset["path"],))
            self._files.copy(asset["path"], asset["path"])
        return sha256

    def _copy(self, db: sqlite3.Connection, table: str, old: int, seq: int) -> None:
        """The first column of each of these tables is the record."""
        for _, *rest in self._source.execute(f"SELECT * FROM {table} WHERE record = ?", (old,)):
            db.execute(f"INSERT INTO {table} VALUES (?{', ?' * len(rest)})", (seq, *rest))

    def _take_vectors(self, db: sqlite3.Connection, old: int, seq: int, paths: Mapping[Any, Any]) -> None:
        found = self._source.execute(
            """SELECT kind, text, model, data FROM placements CROSS JOIN passages ON passages.id = placements.passage
               CROSS JOIN vectors ON vectors.passage = passages.id WHERE record = ?""",
            (old,),
        )
        known = {
            (kind, paths.get(text) if kind == PICTURE else text): (model, data)
            for kind, text, model, data in found
            if model in self._models
        }
        for kind in (TEXT, PICTURE):
            lacking = passage_table.without_vectors(db, seq, kind, most=-1)
            taken = [(passage, *known[kind, text]) for passage, text in lacking if (kind, text) in known]
            for passage, model, data in taken:
                vector_table.save(db, passage, model, vector_table.matrix([data])[0])
            if len(taken) == len(lacking):
                db.execute("DELETE FROM jobs WHERE record = ? AND kind = ?", (seq, kind))
