"""The full-text index, split over a few tables so that forgetting rewrites only a part of it.

FTS5 keeps a deleted row's terms until the whole table is rewritten. Its `secure-delete` option needs SQLite 3.42, and
leaves a file that Debian 12 cannot read. Each further table slows every search a little, so there are only four.
"""

import sqlite3

FIRST = "passage_terms"
TABLES = (FIRST, "passage_terms1", "passage_terms2", "passage_terms3")
# Consecutive passages share a table, so that an ordinary write touches only one.
RUN = 4096


def table_of(passage: int) -> str:
    return TABLES[passage // RUN % len(TABLES)]


def union(select: str) -> str:
    """The statement for every table, which it names as `{table}`."""
    return " UNION ALL ".join(select.format(table=table) for table in TABLES)


# The ids of the passages that match. Its parameters are `matching(expression)`.
MATCHES = union("SELECT rowid AS id FROM {table} WHERE {table} MATCH ?")


def matching(expression: str) -> list[str]:
    return [expression] * len(TABLES)


def add(db: sqlite3.Connection, passage: int, terms: str) -> None:
    """Does nothing if the passage is gone."""
    db.execute(
        f"INSERT INTO {table_of(passage)} (rowid, terms) SELECT id, ? FROM passages WHERE id = ?", (terms, passage)
    )


def remove(db: sqlite3.Connection, passage: int) -> None:
    """For a repair. The schema's `last_placement_gone` does the same for a passage that is deleted."""
    for table in TABLES:
        if db.execute(f"DELETE FROM {table} WHERE rowid = ?", (passage,)).rowcount:
            db.execute("INSERT OR IGNORE INTO keyword_tables_to_scrub VALUES (?)", (table,))


def rebuild(db: sqlite3.Connection, table: str) -> None:
    # Unlike 'optimize', this reuses the pages that it frees, and so writes half as much.
    db.execute(f"INSERT INTO {table} ({table}) VALUES ('rebuild')")


def scrub(db: sqlite3.Connection) -> None:
    """Rebuilds the tables that have lost a row since their last scrub."""
    marked = {name for (name,) in db.execute("DELETE FROM keyword_tables_to_scrub RETURNING name")}
    if FIRST in marked:
        _spread_out(db)
    for table in marked.intersection(TABLES):
        rebuild(db, table)


def _spread_out(db: sqlite3.Connection) -> None:
    """Release 0.1.0 had only the first table. A migration that moved its rows would fail on a damaged index."""
    number = f"rowid / {RUN} % {len(TABLES)}"
    for position, table in enumerate(TABLES[1:], 1):
        db.execute(f"INSERT INTO {table} (rowid, terms) SELECT rowid, terms FROM {FIRST} WHERE {number} = {position}")
    db.execute(f"DELETE FROM {FIRST} WHERE {number} != 0")
