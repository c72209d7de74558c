"""Whether a database is sound."""

import sqlite3
from collections import deque
from contextlib import closing, suppress
from pathlib import Path

from memory.errors import FolderUnusable
from memory.store.schema import MIGRATIONS

# Not their extended codes, which name the keyword index or another index: `engram reindex` mends those.
DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
DAMAGE_WORDS = ("Could not decode to UTF-8", "unsupported file format")
TEXT_TABLES = ("records", "passages", "tags", "assets", "meta", "scratchpads", "tool_calls")
# A condition on `records`: rows that no release writes, and that would fail whatever read them.
SENSELESS = """NOT json_valid(details) OR typeof(description) != 'text' OR typeof(id) != 'text'
    OR typeof(happened) != 'real' OR typeof(stored) != 'real' OR abs(happened) > 3e11 OR abs(stored) > 3e11"""


def is_damage(error: sqlite3.DatabaseError) -> bool:
    return getattr(error, "sqlite_errorcode", None) in DAMAGE_CODES or str(error).startswith(DAMAGE_WORDS)


def is_sound(db: sqlite3.Connection) -> bool:
    """SQLite checks its pages. A bit that flips within a row shows only when that row is read."""
    try:
        findings = db.execute("PRAGMA quick_check(10)").fetchall()
        if not all(finding == "ok" or "passage_terms" in finding for (finding,) in findings):
            return False
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
        for table in tables.intersection(TEXT_TABLES):
            deque(db.execute(f"SELECT * FROM {table}"), maxlen=0)
        return "records" not in tables or not db.execute(f"SELECT 1 FROM records WHERE {SENSELESS}").fetchone()
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            return False
        raise


def read_only(path: Path) -> sqlite3.Connection:
    """With no log beside it nobody has it open, and a plain reader would leave files there under its own name."""
    how = "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
    return sqlite3.connect(f"{path.absolute().as_uri()}?{how}", uri=True, timeout=30)


def is_damaged(path: Path, *, thorough: bool) -> bool:
    """Unless `thorough`, only its head is read. The file is not changed.

    Raises:
        FolderUnusable: if it is from a newer release.
    """
    # Those folders are made after the database, so without it they mean that it was lost.
    if not path.exists():
        return any(path.parent.glob("assets/*/*/*"))
    if not path.stat().st_size:
        return path.with_name("assets").exists()
    try:
        with closing(read_only(path)) as db:
            require_known_release(db, path)
            db.execute("SELECT count(*) FROM sqlite_master").fetchone()
            return thorough and not is_sound(db)
    except sqlite3.DatabaseError as error:
        return is_damage(error)
    except UnicodeError:  # SQLite quoted a garbled schema in its complaint.
        return True


def require_known_release(db: sqlite3.Connection, path: Path) -> int:
    """Returns how many of the schema's steps it has had."""
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise FolderUnusable(f"{path} was written by a newer Engram and is left as it is. Upgrade Engram.")
    return int(version)


class DamageMark:
    """A file that says damage was met, so that the next start examines all of the database however long that takes."""

    def __init__(self, database: Path) -> None:
        self._path = database.with_name("database-is-damaged")
        self.is_set = self._path.exists()

    def set(self) -> None:
        self.is_set = True
        with suppress(OSError):
            self._path.touch()

    def clear(self) -> None:
        self.is_set = False
        self._path.unlink(missing_ok=True)
