"""Files on disk, once per SHA-256, and never half written."""

import errno
import hashlib
import os
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from memory.base.fsync import sync_path
from memory.errors import StorageFull, TooLarge
from memory.settings import MEGABYTE, StorageSettings
from memory.store.database import DISK_FULL, Database

PLACING = ".placing"


def path_of(db: sqlite3.Connection, sha256: str | None) -> str | None:
    row = db.execute("SELECT path FROM assets WHERE sha256 = ?", (sha256,)).fetchone()
    return str(row[0]) if row else None


class Assets:
    def __init__(self, home: Path, settings: StorageSettings, database: Database) -> None:
        self._home = home
        self._settings = settings
        self._database = database
        self._incoming = home / "incoming"
        self._is_held = False
        for folder in (home / "assets", self._incoming):
            folder.mkdir(exist_ok=True)
        sync_path(home)
        self._clear_leftovers()
        with suppress(StorageFull):
            self.remove_discarded()

    def free_bytes(self) -> int:
        return shutil.disk_usage(self._home).free

    def require_room(self, size: int = 0) -> None:
        free = self.free_bytes()
        if free - size < self._settings.min_free_mb * MEGABYTE:
            raise StorageFull(
                f"The disk is nearly full ({free // MEGABYTE} MB free, and {self._settings.min_free_mb} MB are kept "
                "in reserve), so nothing new is stored. Free some space."
            )

    def require_allowed_size(self, size: int) -> None:
        if size > self._settings.max_file_mb * MEGABYTE:
            raise TooLarge(f"the file is larger than {self._settings.max_file_mb} MB, the limit in storage.max_file_mb")

    @contextmanager
    def receive(self, expected_size: int = 0) -> Iterator["Upload"]:
        """A file on its way in. Unless it has been placed when the block ends, no trace of it is left."""
        self.require_allowed_size(expected_size)
        self.require_room(expected_size)
        path = self._incoming / secrets.token_hex(8)
        try:
            with path.open("xb", buffering=0) as file:
                yield Upload(path, file.fileno(), self)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise StorageFull(DISK_FULL) from error
            raise
        finally:
            path.unlink(missing_ok=True)
            self._settle(path.with_suffix(PLACING))

    def place(self, db: sqlite3.Connection, upload: "Upload", extension: str, when: datetime) -> None:
        """Moves a synced upload into `assets/`, within the transaction that stores its record."""
        known = path_of(db, upload.sha256)
        relative = known or f"assets/{when:%Y/%m}/{upload.sha256}.{extension}"
        target = self._home / relative
        if known and target.exists():
            return
        # If the transaction never commits, this note is how the file is found and removed.
        upload.path.with_suffix(PLACING).symlink_to(relative)
        for folder in (target.parent.parent, target.parent):
            if not folder.exists():
                folder.mkdir()
                sync_path(folder.parent)
        upload.path.replace(target)
        sync_path(target.parent)
        db.execute("INSERT OR IGNORE INTO assets VALUES (?, ?, ?)", (upload.sha256, relative, upload.size))
        db.execute("DELETE FROM discarded_files WHERE path = ?", (relative,))

    def has(self, db: sqlite3.Connection, sha256: str) -> bool:
        known = path_of(db, sha256)
        return bool(known and (self._home / known).exists())

    @contextmanager
    def held(self) -> Iterator[None]:
        """No file is deleted meanwhile, so that a backup finds all that its database names. One at a time."""
        self._is_held = True
        try:
            yield
        finally:
            self._is_held = False

    def remove_discarded(self) -> None:
        """Deletes the files whose last record is gone, unless they are `held`."""
        with self._database.read() as db:
            if not db.execute("SELECT 1 FROM discarded_files").fetchone():
                return
        with self._database.write(synced=False) as db:
            if self._is_held:
                return
            for (relative,) in db.execute("DELETE FROM discarded_files RETURNING path").fetchall():
                with suppress(FileNotFoundError):
                    remove = shutil.rmtree if (self._home / relative).is_dir() else os.unlink
                    remove(self._home / relative)
                    sync_path((self._home / relative).parent)

    def _settle(self, note: Path) -> None:
        if not note.is_symlink():
            return
        relative = note.readlink()
        with self._database.write_lock, self._database.read() as db:
            if not db.execute("SELECT 1 FROM assets WHERE path = ?", (str(relative),)).fetchone():
                (self._home / relative).unlink(missing_ok=True)
        note.unlink()

    def _clear_leftovers(self) -> None:
        for path in self._incoming.iterdir():
            self._settle(path)
            path.unlink(missing_ok=True)


class Upload:
    """Bytes being written to a temporary file, and hashed on the way."""

    def __init__(self, path: Path, descriptor: int, assets: Assets) -> None:
        self.path = path
        self.size = 0
        self._descriptor = descriptor
        self._assets = assets
        self._hash = hashlib.sha256()

    @property
    def sha256(self) -> str:
        return self._hash.hexdigest()

    def write(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self._assets.require_allowed_size(self.size)
        self._assets.require_room(len(chunk))
        self._hash.update(chunk)
        rest = memoryview(chunk)
        while rest:
            rest = rest[os.write(self._descriptor, rest) :]

    def sync(self) -> None:
        os.fsync(self._descriptor)
