"""When backups were last made, and which archives the timer wrote."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from memory.clock import Clock
from memory.errors import StorageFull
from memory.store.database import Database, get_meta, set_meta

KEY = "backups"


class Ledger:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        with database.read() as db:
            self._entries: dict[str, Any] = get_meta(db, KEY, {})

    def last(self) -> float | None:
        return self._entries.get("last")

    def last_timed(self) -> float | None:
        return self._entries.get("last_timed")

    def note(self, **more: Any) -> None:
        self._entries |= {"last": self._clock.now(), **more}
        with suppress(StorageFull), self._database.write() as db:
            set_meta(db, KEY, self._entries)

    def note_timed(self, archive: Path, keep: int) -> list[Path]:
        """Returns the archives in its folder that are now too many."""
        names = [name for name in self._entries.get("timed", []) if (archive.parent / name).exists()]
        names.append(archive.name)
        self.note(last_timed=self._clock.now(), timed=names[-keep:])
        return [archive.parent / name for name in names[:-keep]]
