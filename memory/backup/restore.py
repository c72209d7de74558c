"""From an archive to a data folder. Nothing of the memory changes until all of the archive has been checked."""

import errno
import shutil
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from memory.backup import archive, salvage
from memory.backup.archive import BadArchive, damaged
from memory.errors import DatabaseDamaged, FolderNotEmpty, FolderUnusable, StorageFull
from memory.settings import MEGABYTE
from memory.store import data_folder, integrity
from memory.store.data_folder import DATABASE
from memory.store.database import EACH, Database, each
from memory.store.key_values import PREFIX
from memory.store.schema import MIGRATIONS

NOT_EMPTY = (
    "{} already holds memories, so nothing was restored. Add --merge to join the two, or --overwrite to set these "
    "aside and have the backup's in their place."
)
MACHINE_KEYS = ("clock_span", "backups", "free_space", "reindexing")
Switches = Sequence[tuple[str, str]]


class _Present(NamedTuple):
    has_memories: bool
    has_readings: bool = False
    switches: Switches = ()


def restore(chunks: Iterable[bytes], home: Path, *, overwrite: bool) -> dict[str, Any]:
    """Into a folder that no daemon has open."""
    lock = data_folder.take(home)
    try:
        data_folder.settle(home)
        present = _present(home)
        if present.has_memories and not overwrite:
            raise FolderNotEmpty(NOT_EMPTY.format(home))
        report = stage(chunks, home, present.switches)
        if not (present.has_memories or present.has_readings):
            for path in (home / part for part in data_folder.PARTS):
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        data_folder.settle(home)
        return report
    finally:
        lock.release()


def stage(chunks: Iterable[bytes], home: Path, switches: Switches) -> dict[str, Any]:
    """Unpacks and checks the archive, for `data_folder.settle` to put in place. `switches` keeps privacy on."""
    with unpacked(chunks, home) as staged:
        with closing(Database(staged / DATABASE)) as database, database.write() as db:
            db.executemany("REPLACE INTO meta VALUES (?, ?)", switches)
            memories, files, readings = db.execute(
                "SELECT (SELECT count(*) FROM records), (SELECT count(*) FROM assets), (SELECT count(*) FROM readings)"
            ).fetchone()
        settings = (staged / data_folder.SAVED_SETTINGS).exists()
        shutil.rmtree(home / data_folder.WAITING, ignore_errors=True)
        data_folder.rename(staged, home / data_folder.WAITING)
    salvage.note_restore(home)
    return {"memories": memories, "files": files, "readings": readings, "settings": settings}


@contextmanager
def unpacked(chunks: Iterable[bytes], home: Path, reserve: int = 0) -> Iterator[Path]:
    """The archive as a temporary data folder within `home`, migrated to this release.

    Raises:
        BadArchive, StorageFull
    """

    def require_space(size: int) -> None:
        if (needed := size + max(reserve, MEGABYTE)) > (free := shutil.disk_usage(home).free):
            raise StorageFull(
                f"This needs {needed // MEGABYTE + 1:,} MB and {free // MEGABYTE:,} MB are free, so nothing was "
                "changed. Free some space."
            )

    (staged := home / data_folder.UNPACKING).mkdir()
    try:
        try:
            damaged_files = archive.unpack(chunks, staged, require_space)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise StorageFull("The disk filled up, so nothing was changed. Free some space.") from error
            raise
        _prepare(staged, damaged_files)
        yield staged
    finally:
        shutil.rmtree(staged, ignore_errors=True)


def holds_nothing(db: sqlite3.Connection) -> bool:
    """A new Pi has climate readings within a minute, and those do not count."""
    return not (_has_rows(db, "records") or _has_rows(db, "scratchpads"))


def switches_on(db: sqlite3.Connection) -> Switches:
    if not _has_rows(db, "meta"):
        return []
    found = db.execute("SELECT key, value FROM meta WHERE key GLOB ? AND value != 'null'", (f"{PREFIX}*",))
    return [(key, value) for key, value in found]


def _has_rows(db: sqlite3.Connection, table: str) -> bool:
    exists = db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchone()
    return bool(exists and db.execute(f"SELECT 1 FROM {table}").fetchone())


def _present(home: Path) -> _Present:
    has_files = any(path.is_file() for part in ("assets", "derived") for path in (home / part).rglob("*"))
    if not (home / DATABASE).exists():
        return _Present(has_files)
    try:
        with closing(integrity.read_only(home / DATABASE)) as db:
            integrity.require_known_release(db, home / DATABASE)
            return _Present(has_files or not holds_nothing(db), _has_rows(db, "readings"), switches_on(db))
    except (sqlite3.DatabaseError, FolderUnusable, UnicodeError):
        return _Present(has_memories=True)


def _prepare(staged: Path, damaged_files: set[str]) -> None:
    """Checks the untrusted database, migrates it, and drops what applied only to its old machine."""
    if not (path := staged / DATABASE).exists():
        raise damaged("it holds no database")
    try:
        with closing(integrity.read_only(path)) as db:
            _check_schema(db)
            has_orphans = db.execute("PRAGMA foreign_key_check").fetchone()
        if has_orphans:
            _drop_orphans(path)
        with closing(Database(path)) as database, database.write() as db:
            _check_paths(db, staged, damaged_files)
            db.execute(f"DELETE FROM meta WHERE key GLOB 'chroma_*' OR key IN {EACH}", (each(MACHINE_KEYS),))
            db.execute("DELETE FROM discarded_vectors")
            db.execute("DELETE FROM discarded_files")
    except (sqlite3.DatabaseError, DatabaseDamaged, FolderUnusable, UnicodeError):
        raise damaged("its database cannot be read") from None


def _check_schema(db: sqlite3.Connection) -> None:
    db.execute("PRAGMA trusted_schema = OFF")
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise BadArchive("It was made by a newer Engram. Upgrade Engram.")
    if not integrity.is_sound(db):
        raise damaged("its database fails SQLite's own check")
    with closing(sqlite3.connect(":memory:")) as model:
        model.executescript(";".join(MIGRATIONS[: max(version, 1)]))
        programs = "SELECT sql FROM sqlite_master WHERE type IN ('trigger', 'view')"
        columns = """SELECT tables.name, columns.name FROM sqlite_master AS tables, pragma_table_info(tables.name)
                     AS columns WHERE tables.type = 'table'"""
        missing_columns = set(model.execute(columns)) - set(db.execute(columns))
        if missing_columns or set(db.execute(programs)) != set(model.execute(programs)):
            raise BadArchive("Its database is not Engram's.")


def _drop_orphans(path: Path) -> None:
    """A row with a broken foreign key is dropped, and the rest restored. `engram reindex` rebuilds what it can."""
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE records SET asset = NULL WHERE asset NOT IN (SELECT sha256 FROM assets)")
        for table in sorted({row[0] for row in db.execute("PRAGMA foreign_key_check")}):
            keys = db.execute('SELECT "table", "from" FROM pragma_foreign_key_list(?)', (table,)).fetchall()
            for parent, column in keys if table in salvage.TABLES else ():
                if parent in salvage.TABLES and column.isidentifier():
                    db.execute(f"DELETE FROM {table} WHERE {column} NOT IN (SELECT rowid FROM {parent})")


def _check_paths(db: sqlite3.Connection, staged: Path, damaged_files: set[str]) -> None:
    # These are later opened and deleted, so each must be one of the archive's own files.
    for (name,) in db.execute(
        "SELECT path FROM assets UNION SELECT path FROM frames UNION SELECT text FROM passages WHERE kind = 'picture'"
    ):
        if not (isinstance(name, str) and (archive.ASSET.fullmatch(name) or archive.DERIVED.fullmatch(name))):
            raise BadArchive("Its database names a file outside the data folder's own.")
        if name not in damaged_files and not (staged / name).exists():
            raise damaged(f"{name} is missing")
