"""Rebuilds the SQLite tables and indexes that are derived from the records.

Each repair works in short transactions that leave the database no worse than it was, so it may be cut off anywhere.
After each transaction it yields how many things it repaired.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

from memory.store import keyword_tables, passage_table
from memory.store.database import Database
from memory.store.jobs import Urgency
from memory.store.passage_table import PICTURE, TEXT
from memory.store.schema import MIGRATIONS
from memory.vectors import model_change

AT_ONCE = 500


def is_damage(error: sqlite3.DatabaseError) -> bool:
    """Whether a repair may help: not with a busy database or a failing disk. SQLITE_ERROR is a missing table."""
    codes = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CONSTRAINT)
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF in codes


def finds_by_keyword(db: sqlite3.Connection) -> bool:
    """A quick trial of the full-text index, with the newest passage."""
    newest = db.execute(
        "SELECT id, text, kind FROM passages WHERE kind != ? ORDER BY id DESC LIMIT 1", (PICTURE,)
    ).fetchone()
    if not newest or not (terms := passage_table.keywords(newest["text"], newest["kind"]).split()):
        return True
    try:
        trial = keyword_tables.union("SELECT terms FROM {table} WHERE {table} MATCH ?1 AND rowid = ?2")
        return bool(db.execute(trial, (f'"{terms[0]}"', newest["id"])).fetchall())
    except sqlite3.DatabaseError:
        return False


def table_indexes(database: Database) -> Iterator[int]:
    """Rebuilds SQLite's own indexes. Only missing ones are counted, since a wrong one cannot be detected."""
    for name, statement in _schema("type = 'index'").items():
        with database.write(synced=False) as db:
            is_there = db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (name,)).fetchone()
            db.execute(f"REINDEX {name}" if is_there else statement)
        yield not is_there


def full_text_index(database: Database) -> Iterator[int]:
    """The full-text index, from the keywords that it keeps. If that fails it starts empty, for `keywords` to fill."""
    for table in keyword_tables.TABLES:
        try:
            with database.write(synced=False) as db:
                keyword_tables.rebuild(db, table)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            statement = _schema(f"name = '{table}'")[table]
            with database.write() as db:
                _drop_full_text_table(db, table)
                db.execute(statement)
        yield 0


def passages(database: Database) -> Iterator[int]:
    """Counts the records whose passages were missing or wrong."""
    for span in _spans(database, "records"):
        with database.read() as db:
            seqs = db.execute("SELECT seq FROM records WHERE seq BETWEEN ? AND ?", span).fetchall()
            wrong = [seq for (seq,) in seqs if not passage_table.is_in_step(db, seq)]
        yield 0
        for seq in wrong:
            with database.write(synced=False) as db:
                if db.execute("SELECT 1 FROM records WHERE seq = ?", (seq,)).fetchone():
                    passage_table.refresh(db, seq, Urgency.BACKLOG)
            yield 1
    for span in _spans(database, "placements", "record"):
        with database.write(synced=False) as db:
            gone = "record BETWEEN ? AND ? AND NOT EXISTS (SELECT 1 FROM records WHERE seq = record)"
            db.execute(f"DELETE FROM placements WHERE {gone}", span)
        yield 0
    for span in _spans(database, "passages"):
        with database.write(synced=False) as db:
            unused = "id BETWEEN ? AND ? AND NOT EXISTS (SELECT 1 FROM placements WHERE passage = passages.id)"
            db.execute(f"DELETE FROM passages WHERE {unused}", span)
        yield 0


def keywords(database: Database) -> Iterator[int]:
    """Counts the passages whose keywords were missing or wrong, or should not have been there."""
    for span in _spans(database, "passages"):
        with database.read() as db:
            texts = db.execute(
                "SELECT id, text, kind FROM passages WHERE id BETWEEN ? AND ? AND kind != ?", (*span, PICTURE)
            )
            wanted = {passage: passage_table.keywords(text, kind) for passage, text, kind in texts}
            indexed = db.execute(
                keyword_tables.union("SELECT rowid, terms FROM {table} WHERE rowid BETWEEN ?1 AND ?2"), span
            )
            held = dict(map(tuple, indexed))
        if wrong := sorted(key for key in wanted.keys() | held.keys() if wanted.get(key) != held.get(key)):
            with database.write(synced=False) as db:
                for key in wrong:
                    keyword_tables.remove(db, key)
                    if key in wanted:
                        keyword_tables.add(db, key, wanted[key])
        yield len(wrong)


def vectors(database: Database) -> Iterator[int]:
    """Drops vectors with no passage or the wrong size, and counts the records queued because they lack one."""
    sizes: Counter[tuple[str, int]] = Counter()
    for span in _spans(database, "vectors"):
        with database.read() as db:
            rows = db.execute("SELECT model, length(data) FROM vectors WHERE id BETWEEN ? AND ?", span)
            sizes.update(map(tuple, rows))
        yield 0
    usual = dict(reversed([pair for pair, _ in sizes.most_common()]))
    for span in _spans(database, "vectors"):
        with database.write(synced=False) as db:
            rows = db.execute(
                """SELECT vectors.id, model, length(data), passages.id FROM vectors
                   LEFT JOIN passages ON passages.id = passage WHERE vectors.id BETWEEN ? AND ?""",
                span,
            )
            unfit = [(key,) for key, model, size, passage in rows if size != usual.get(model, size) or not passage]
            db.executemany("DELETE FROM vectors WHERE id = ?", unfit)
        yield 0
    for span in _spans(database, "records"):
        with database.write(synced=False) as db:
            queued = db.execute(
                """INSERT INTO jobs (record, kind, urgency)
                   SELECT DISTINCT record, kind, ? FROM placements JOIN passages ON passages.id = passage
                   WHERE record BETWEEN ? AND ? AND kind IN (?, ?)
                   AND NOT EXISTS (SELECT 1 FROM vectors WHERE vectors.passage = passages.id)
                   ON CONFLICT DO NOTHING""",
                (Urgency.BACKLOG, *span, TEXT, PICTURE),
            ).rowcount
        yield queued


def all_vectors_again(database: Database) -> Iterator[int]:
    with database.read() as db:
        (newest,) = db.execute("SELECT coalesce(max(id), 0) FROM vectors").fetchone()
    for first, last in _spans(database, "vectors"):
        with database.write(synced=False) as db:
            rows = db.execute("SELECT id FROM vectors WHERE id BETWEEN ? AND ?", (first, min(last, newest)))
            model_change.make_again(db, ids := [key for (key,) in rows])
        yield len(ids)


def _spans(database: Database, table: str, key: str = "rowid") -> Iterator[tuple[int, int]]:
    """Ranges that together cover every possible key, each with a few hundred rows."""
    first = 0
    while True:
        with database.read() as db:
            query = f"SELECT {key} FROM {table} WHERE {key} >= ? ORDER BY {key} LIMIT 1 OFFSET {AT_ONCE}"
            last = db.execute(query, (first,)).fetchone()
        yield first, last[0] if last else 2**63 - 1
        if not last:
            return
        first = last[0] + 1


def _schema(condition: str) -> dict[str, str]:
    """The statements of a new database, by name."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(";".join(MIGRATIONS))
        return dict(db.execute(f"SELECT name, sql FROM sqlite_master WHERE {condition}"))


def _drop_full_text_table(db: sqlite3.Connection, table: str) -> None:
    # DROP TABLE first opens a virtual table, which a damaged one does not survive. It has no pages of its own, so
    # striking it from the schema leaves only plain tables to drop.
    (version,) = db.execute("PRAGMA schema_version").fetchone()
    db.execute("PRAGMA writable_schema = ON")
    try:
        db.execute("DELETE FROM sqlite_master WHERE name = ?", (table,))
        db.execute(f"PRAGMA schema_version = {version + 1}")
    finally:
        db.execute("PRAGMA writable_schema = RESET")
    shadows = db.execute("SELECT name FROM sqlite_master WHERE name GLOB ? AND type = 'table'", (f"{table}_*",))
    for (name,) in shadows.fetchall():
        db.execute(f'DROP TABLE "{name}"')
