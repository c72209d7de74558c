"""Connections and transactions: one writer at a time, and readers that never wait for it."""

import json
import os
import queue
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from memory.errors import Busy, DatabaseDamaged, FolderUnusable, StorageFull
from memory.geo.towns import distance_km
from memory.settings import MEGABYTE
from memory.store import integrity, keyword_tables
from memory.store.schema import MIGRATIONS
from memory.text.words import fold

IDLE_READERS = 4
WAL_BYTES_KEPT = 8 * MEGABYTE
DISK_FULL = "The disk is full, so nothing was stored. Free some space and try again."
DAMAGED = (
    "The database is damaged. Restart Engram, which sets it aside and saves what can be read; then bring back the "
    "rest with `engram restore --merge FILE`. Suspect the SD card."
)
BUSY_SECONDS = 30
CHECKPOINT_ATTEMPTS, CHECKPOINT_MILLISECONDS = 30, 1000
# Whatever changes which passages a type, source, project or session holds, except adding to the newest record.
COUNTED_EDITS = (
    "UPDATE OF type, source, project, session ON records "
    "WHEN (old.type, old.source, old.project, old.session) IS NOT (new.type, new.source, new.project, new.session)",
    "DELETE ON records",
    "DELETE ON placements",
    "INSERT ON placements WHEN new.record < (SELECT max(seq) FROM records)",
)


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._readers: queue.LifoQueue[sqlite3.Connection] = queue.LifoQueue()
        self.write_lock = threading.RLock()
        self._writing_since: float | None = None
        self.damage = integrity.DamageMark(path)
        self._is_frozen = False
        self.revision = 0  # It rises once a write that changed any row can be read.
        try:
            self._writer = self._connect()
            self._migrate()
            self._count_edits()
            # Open for good: closing any descriptor of the file would drop this process's SQLite locks.
            self._file = path.open("rb", buffering=0)
        except sqlite3.DatabaseError as error:
            remedy = "If it is damaged, `engram restore FILE --overwrite` sets it aside."
            raise FolderUnusable(f"{path} cannot be opened: {error}. {remedy}") from error

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """A connection that sees one consistent state."""
        with self._noticing_damage():
            try:
                connection = self._readers.get_nowait()
            except queue.Empty:
                connection = self._connect()
            connection.execute("BEGIN")
            try:
                yield connection
            finally:
                connection.rollback()
                if self._readers.qsize() < IDLE_READERS:
                    self._readers.put(connection)
                else:
                    connection.close()

    @contextmanager
    def write(self, *, synced: bool = True) -> Iterator[sqlite3.Connection]:
        """A transaction, on the disk when the block ends. Work that can be done again need not be `synced`.

        Raises:
            StorageFull: and the transaction is rolled back.
        """
        with self.write_lock, self._noticing_damage():
            self._writing_since = time.monotonic()
            try:
                self._writer.execute(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
                self._writer.execute("BEGIN IMMEDIATE")
                yield self._writer
                self._writer.commit()
                self.revision = self._writer.total_changes
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_FULL or shutil.disk_usage(self.path.parent).free < MEGABYTE:
                    raise StorageFull(DISK_FULL) from error
                raise
            finally:
                self._writer.rollback()
                self._writing_since = None

    @contextmanager
    def frozen(self) -> Iterator[sqlite3.Connection]:
        """A reader for whose life the file itself is whole and does not change, and can be copied with `chunks`.

        Writes go on into the log, since SQLite moves nothing from there past a reader. So a backup needs no space.
        """
        with self.read() as db:
            with self._log_emptied() as is_empty:
                if not is_empty:
                    raise Busy("A long read holds the database, so no backup can begin. Try again shortly.")
                db.execute("SELECT count(*) FROM meta").fetchone()  # A transaction begins at its first read.
                self._is_frozen = True
            try:
                yield db
            finally:
                self._is_frozen = False

    def chunks(self, size: int) -> Iterator[bytes]:
        for offset in range(0, size, MEGABYTE):
            yield os.pread(self._file.fileno(), min(MEGABYTE, size - offset), offset)

    def check(self, db: sqlite3.Connection) -> None:
        """Reads every page. Raises DatabaseDamaged if one is."""
        if not integrity.is_sound(db):
            self.damage.set()
            raise DatabaseDamaged(DAMAGED)

    def seconds_writing(self) -> float:
        since = self._writing_since
        return 0 if since is None else time.monotonic() - since

    def scrub(self) -> None:
        """Leaves no copy of deleted text in the database's files. During a backup, that is left for later."""
        if self._is_frozen:
            return
        with self.write() as db:
            keyword_tables.scrub(db)
            set_meta(db, "needs_scrub", "of the log")  # An erasure from here on sets the mark again, so it is not lost.
        with self._log_emptied() as is_empty:
            if is_empty:
                with self.write(synced=False) as db:
                    if get_meta(db, "needs_scrub") == "of the log":
                        db.execute("DELETE FROM meta WHERE key = 'needs_scrub'")

    def close(self) -> None:
        with self.write_lock:
            while not self._readers.empty():
                self._readers.get_nowait().close()
            self._writer.close()
            self._file.close()

    @contextmanager
    def _log_emptied(self) -> Iterator[bool]:
        """Holds off writes, and says whether all of the log has been moved into the file.

        That waits for readers. It does so in short attempts, so that a long read does not hold up every write.
        """
        for attempt in range(1, CHECKPOINT_ATTEMPTS + 1):
            with self.write_lock:
                self._writer.execute(f"PRAGMA busy_timeout = {CHECKPOINT_MILLISECONDS}")
                try:
                    busy = self._is_frozen or self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
                finally:
                    self._writer.execute(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")
                if not busy or self._is_frozen or attempt == CHECKPOINT_ATTEMPTS:
                    yield not busy
                    return
            time.sleep(0.1)

    @contextmanager
    def _noticing_damage(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if not integrity.is_damage(error):
                raise
            self.damage.set()
            raise DatabaseDamaged(DAMAGED) from error

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False, timeout=BUSY_SECONDS)
        connection.row_factory = sqlite3.Row
        connection.create_function("distance_km", 4, distance_km, deterministic=True)
        connection.create_function("fold", 1, fold, deterministic=True)
        for pragma in ("foreign_keys = ON", "secure_delete = ON", "temp_store = MEMORY", "fullfsync = ON"):
            connection.execute(f"PRAGMA {pragma}")
        return connection

    def _migrate(self) -> None:
        version = integrity.require_known_release(self._writer, self.path)
        self._writer.execute("PRAGMA journal_mode = WAL")
        self._writer.execute(f"PRAGMA journal_size_limit = {WAL_BYTES_KEPT}")
        self._writer.executescript("BEGIN IMMEDIATE; COMMIT")  # Fails now if it cannot be written.
        for number, step in enumerate(MIGRATIONS[version:], version + 1):
            self._writer.executescript(f"BEGIN IMMEDIATE; {step}; PRAGMA user_version = {number}; COMMIT;")

    def _count_edits(self) -> None:
        for number, edit in enumerate(COUNTED_EDITS):
            self._writer.execute(
                f"""CREATE TEMP TRIGGER edit_{number} AFTER {edit} BEGIN
                        INSERT INTO meta VALUES ('edits', 1) ON CONFLICT DO UPDATE SET value = value + 1;
                    END"""
            )


def edit_count(db: sqlite3.Connection) -> int:
    """Rises with each of `COUNTED_EDITS`, in the same transaction."""
    return int(get_meta(db, "edits", 0))


def get_meta(db: sqlite3.Connection, key: str, default: Any = None) -> Any:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return json.loads(row[0]) if row else default


def set_meta(db: sqlite3.Connection, key: str, value: object) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))


def request_scrub(db: sqlite3.Connection, *, had_vectors: bool = False) -> None:
    """Call in any transaction that deletes what the owner wants gone. `Eraser.finish` removes its traces."""
    set_meta(db, "needs_scrub", True)
    if had_vectors:
        set_meta(db, "erasures", erasure_count(db) + 1)


def erasure_count(db: sqlite3.Connection) -> int:
    """For an index outside the database, which removes its own traces when this has changed."""
    return int(get_meta(db, "erasures", 0))


EACH = "(SELECT value FROM json_each(?))"


def each(values: Iterable[int | str]) -> str:
    """Any number of values as the one parameter of `EACH`, as in `WHERE id IN {EACH}`."""
    return json.dumps(list(values))
