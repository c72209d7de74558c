"""After damage: the database is set aside as it is, and whatever can still be read from it is merged into a new one."""

import json
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from memory.backup.archive import ASSET
from memory.settings import MEGABYTE
from memory.store import data_folder, integrity
from memory.store.data_folder import DAMAGED, DATABASE
from memory.store.database import Database
from memory.store.key_values import PREFIX
from memory.store.schema import MIGRATIONS

REPORT, READABLE = "salvage.json", "readable.db"
# A larger one is examined after the start, which it would otherwise hold up.
EXAMINED_AT_START_BYTES = 32 * MEGABYTE
# Each table with its integer key, by which a scan steps over a bad page.
TABLES = {
    **dict.fromkeys(("records", "passages", "vectors", "jobs", "readings", "trail"), "rowid"),
    **dict.fromkeys(("conversations", "turns", "tool_calls", "scratchpads"), "rowid"),
    **dict.fromkeys(("tags", "placements", "spots", "frames", "reminders"), "record"),
    **dict.fromkeys(("sources", "touched_files", "turn_records", "versions"), "record"),
    **dict.fromkeys(("examinations", "objects", "regions"), "record"),
    **dict.fromkeys(("examples", "crops"), "rowid"),
    "links": "origin",
    **dict.fromkeys(("projects", "forgotten", "meta"), ""),
}
PRIVACY_ON = (f"{PREFIX}privacy", json.dumps("command"))
MAX_BAD_KEYS = 200_000
log = logging.getLogger(__name__)


def open_database(home: Path) -> Database:
    """Opens the database, after setting a damaged one aside. The caller holds the folder's lock."""
    path = home / DATABASE
    mark = integrity.DamageMark(path)
    thorough = mark.is_set or (path.exists() and path.stat().st_size < EXAMINED_AT_START_BYTES)
    if integrity.is_damaged(path, thorough=thorough):
        log.error("%s", _notice(data_folder.set_aside(home, DAMAGED)))
    mark.clear()
    database = Database(path)
    for aside in pending(home):
        # Copied before all else, so that privacy is never off for a moment. If it cannot be read, it is set on.
        damaged: set[str] = set()
        with _open_damaged(aside) as db, database.write() as new:
            switches = [row for row in _rows(db, "meta", "", damaged) if str(row[0]).startswith(PREFIX)]
            if damaged:
                switches.append(PRIVACY_ON)
            new.executemany("INSERT OR IGNORE INTO meta VALUES (?, ?)", switches)
    return database


def pending(home: Path) -> list[Path]:
    return [aside for aside in data_folder.kept_aside(home, DAMAGED) if not _report(aside)]


@contextmanager
def readable(aside: Path, damaged: set[str]) -> Iterator[sqlite3.Connection]:
    """A sound database of the rows that can be read. Tables that have lost some are added to `damaged`."""
    (path := aside / READABLE).unlink(missing_ok=True)
    try:
        with _open_damaged(aside) as db, closing(sqlite3.connect(path)) as copy:
            copy.executescript(";".join(["PRAGMA journal_mode = OFF", "PRAGMA synchronous = OFF", *MIGRATIONS]))
            for table, key in TABLES.items():
                width = len(copy.execute(f"PRAGMA table_info({table})").fetchall())
                whole = (row for row in _rows(db, table, key, damaged) if len(row) == width)
                for row in whole:
                    with suppress(sqlite3.IntegrityError):
                        copy.execute(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * width)})", row)
            for file in aside.glob("assets/*/*/*"):
                if asset := ASSET.fullmatch(file.relative_to(aside).as_posix()):
                    row = (asset[1], asset[0], file.stat().st_size)
                    copy.execute("INSERT OR IGNORE INTO assets VALUES (?, ?, ?)", row)
            if copy.execute(f"DELETE FROM records WHERE {integrity.SENSELESS}").rowcount:
                damaged.add("records")
            copy.commit()
            yield copy
    finally:
        path.unlink(missing_ok=True)


def note(aside: Path, **facts: Any) -> None:
    (aside / REPORT).write_text(json.dumps(_report(aside) | facts), encoding="utf-8")


def note_restore(home: Path) -> None:
    for aside in data_folder.kept_aside(home, DAMAGED):
        note(aside, restored=True)


def unrestored(home: Path) -> list[Path]:
    return [aside for aside in data_folder.kept_aside(home, DAMAGED) if not _report(aside).get("restored")]


def damaged_tables(home: Path) -> set[str]:
    """The tables that lost rows which no backup has brought back yet."""
    return {table for aside in unrestored(home) for table in _report(aside).get("harmed", TABLES)}


def saved_nothing(home: Path) -> bool:
    return not any(_report(aside).get("saved") for aside in unrestored(home))


def problems(home: Path) -> list[str]:
    return list(map(_notice, unrestored(home)))


def _notice(aside: Path) -> str:
    report = _report(aside)
    opening = f"The database was damaged, and is set aside unchanged in {aside}. Suspect the SD card."
    if report.get("harmed") == []:
        return f"{opening} All {report['saved']:,} memories were saved from it. Delete that folder to end this notice."
    state = f"Memories saved from it: {report['saved']:,}" if report else "What can be read from it is yet to be saved"
    privacy = " Privacy is switched on, in case it was." if "meta" in report.get("harmed", ()) else ""
    return (
        f"{opening} {state}. Bring back the rest from a backup with `engram restore --merge FILE`; without one, move "
        f"that folder away to end this notice.{privacy}"
    )


def _report(aside: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((aside / REPORT).read_bytes()))
    except (OSError, ValueError):
        return {}


@contextmanager
def _open_damaged(aside: Path) -> Iterator[sqlite3.Connection]:
    with closing(integrity.read_only(aside / DATABASE) if (aside / DATABASE).exists() else sqlite3.connect("")) as db:
        with suppress(sqlite3.DatabaseError):
            db.execute("PRAGMA writable_schema = ON")  # Lets SQLite read a file that is cut short.
            db.execute("PRAGMA cell_size_check = ON")
        yield db


def _rows(db: sqlite3.Connection, table: str, key: str, damaged: set[str]) -> Iterator[tuple[Any, ...]]:
    if not key:
        for order in ("ASC", "DESC"):
            try:
                yield from db.execute(f"SELECT * FROM {table} ORDER BY 1 {order}")
            except (sqlite3.DatabaseError, UnicodeError):
                damaged.add(table)
        return
    start, failures = 0, 0
    while failures < MAX_BAD_KEYS:
        try:
            # sqlite3 reads a row ahead, so after a failure each key is asked for alone until that works.
            where = f"{key} = ?" if failures else f"{key} >= ?"
            for found, *row in db.execute(f"SELECT {key}, * FROM {table} WHERE {where} ORDER BY 1", (start,)):
                yield tuple(row)
                start = max(start, found) if isinstance(found, int) else start
            if not failures:
                return
            start, failures = start + 1, 0
        except (sqlite3.DatabaseError, UnicodeError) as error:
            damaged.add(table)
            if getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                return
            start, failures = start + bool(failures), failures + 1
