"""Small values that must survive a restart, such as the privacy switch."""

from typing import Any

from memory.store.database import Database, get_meta, set_meta

PREFIX = "switch:"


class KeyValues:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, name: str, default: Any = None) -> Any:
        with self._database.read() as db:
            return get_meta(db, PREFIX + name, default)

    def set(self, name: str, value: object) -> None:
        with self._database.write() as db:
            set_meta(db, PREFIX + name, value)
