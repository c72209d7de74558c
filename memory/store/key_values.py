"""Small values that must survive a restart, such as the privacy switch."""

from contextlib import suppress
from typing import Any

from memory.base.fsync import sync_path
from memory.errors import STORAGE_ERRORS
from memory.store import disk_reserve
from memory.store.database import Database, get_meta, set_meta

PREFIX = "switch:"
PRIVACY = "privacy"
# Privacy is also kept in the name of an empty file, which fits on a full disk and which no restore replaces. The
# database's copy is the one that a backup takes along.
PRIVACY_FILES = {"touch": "privacy-on-by-touch", "command": "privacy-on-by-command"}


class KeyValues:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._home = database.path.parent
        if by := self.get(PRIVACY):
            with suppress(*STORAGE_ERRORS):
                self.set(PRIVACY, by)  # whichever copy is missing

    def get(self, name: str, default: Any = None) -> Any:
        if name == PRIVACY:
            for by, file in PRIVACY_FILES.items():
                if (self._home / file).exists():
                    return by
        return self._stored(name, default)

    def set(self, name: str, value: object) -> None:
        """Raises StorageFull if the value will not survive a restart."""
        if name != PRIVACY:
            self._store(name, value)
        elif value in PRIVACY_FILES and self._mark_private(PRIVACY_FILES[str(value)]):
            with suppress(*STORAGE_ERRORS):
                self._store(name, value)
        else:
            disk_reserve.release_if_full(self._home)
            self._store(name, value)
            self._unmark_private()

    def _stored(self, name: str, default: Any = None) -> Any:
        with self._database.read() as db:
            return get_meta(db, PREFIX + name, default)

    def _store(self, name: str, value: object) -> None:
        if value != self._stored(name):
            with self._database.write() as db:
                set_meta(db, PREFIX + name, value)

    def _mark_private(self, file: str) -> bool:
        try:
            (self._home / file).touch()
            self._unmark_private(keep=file)
        except OSError:
            return False
        return True

    def _unmark_private(self, keep: str = "") -> None:
        for file in set(PRIVACY_FILES.values()) - {keep}:
            (self._home / file).unlink(missing_ok=True)
        sync_path(self._home)
