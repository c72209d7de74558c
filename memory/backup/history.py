"""When backups were last made, and which archives the schedule wrote."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from memory.errors import StorageFull
from memory.store.database import Database, get_meta, set_meta
from workers.clock import Clock

KEY = "backups"


class BackupHistory:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock
        with database.read() as db:
            self._entries: dict[str, Any] = get_meta(db, KEY, {})

    def last(self, *, timed: bool = False) -> float | None:
        return self._entries.get("last_timed" if timed else "last")

    def damaged(self) -> list[str]:
        """The files that the last backup found missing or altered."""
        return list(self._entries.get("harmed", []))

    def note(self) -> None:
        self._change(last=self._clock.now())

    def note_damaged(self, names: list[str]) -> None:
        if names != self.damaged():
            self._change(harmed=names)

    def note_timed(self, archive: Path, keep: int) -> list[Path]:
        """Records a scheduled backup, and returns the older archives to delete."""
        names = [name for name in self._entries.get("timed", []) if (archive.parent / name).exists()]
        if set(self.damaged()) - set(self._entries.get("harmed_when_timed", [])):
            names = names[:-1]  # The last archive with those files intact is never deleted.
        names.append(archive.name)
        now = self._clock.now()
        self._change(last=now, last_timed=now, timed=names[-keep:], harmed_when_timed=self.damaged())
        return [archive.parent / name for name in names[:-keep]]

    def _change(self, **entries: Any) -> None:
        self._entries |= entries
        with suppress(StorageFull), self._database.write() as db:
            set_meta(db, KEY, self._entries)
