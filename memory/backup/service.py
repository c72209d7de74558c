"""Backing up, merging into and restoring a running memory."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from datetime import datetime
from typing import Any

from memory.backup import restore, salvage
from memory.backup.create import BackupStream, is_intact
from memory.backup.history import BackupHistory
from memory.backup.merge.merge import Merge, MergeTarget
from memory.backup.schedule import BackupSchedule
from memory.errors import Busy, FolderNotEmpty, StorageFull
from memory.settings import MEGABYTE, MemorySettings
from memory.store import data_folder, database, integrity
from workers.clock import Clock

LOCK_TIMEOUT_SECONDS = 60
FIRST_CHECK_SECONDS, CHECK_SECONDS = 600, 7 * 86_400


class Backups:
    def __init__(self, settings: MemorySettings, target: MergeTarget, clock: Clock) -> None:
        self._settings = settings
        self._target = target
        self._clock = clock
        self._history = BackupHistory(target.database, clock)
        self._schedule = BackupSchedule(settings, self._history, clock, self.pack)
        self._lock = threading.Lock()
        self._is_closed = False
        self._next_check = clock.uptime() + FIRST_CHECK_SECONDS

    @contextmanager
    def pack(self) -> Iterator[Iterator[bytes]]:
        """The archive's bytes. Call `note_kept` once they are safe somewhere."""
        target = self._target
        stream = BackupStream(
            target.home, target.database, target.assets, self._settings.settings_text, self._clock.now()
        )
        with self._exclusively(), closing(stream.chunks()) as chunks:
            yield self._until_closed(chunks, stream)

    def note_kept(self) -> None:
        self._history.note()

    def merge(self, chunks: Iterable[bytes]) -> dict[str, int]:
        """Raises BadInput, before anything is changed, if the archive is damaged or foreign."""
        home, reserve = self._target.home, self._settings.storage.min_free_mb * MEGABYTE
        with self._exclusively(), restore.unpacked(chunks, home, reserve) as staged:
            self._salvage()  # First, since it knows what was forgotten after the backup.
            damaged = salvage.damaged_tables(home)
            with closing(integrity.read_only(staged / data_folder.DATABASE)) as source:
                counts = (merge := Merge(self._target, source, staged, damaged)).run()
        if merge.is_own_backup or salvage.saved_nothing(home):
            salvage.note_restore(home)
        self._history.note_damaged([name for name in self._history.damaged() if not is_intact(home, name)])
        return asdict(counts)

    def stage(self, chunks: Iterable[bytes], *, overwrite: bool) -> dict[str, Any]:
        """Prepares the archive to replace this memory when the folder is next opened."""
        with self._exclusively():
            with self._target.database.read() as db:
                if not overwrite and not restore.holds_nothing(db):
                    raise FolderNotEmpty(restore.NOT_EMPTY.format(self._target.home))
                switches = restore.switches_on(db)
            return restore.stage(chunks, self._target.home, switches)

    def step(self) -> float:
        """Background work: salvaging a damaged database, checking for damage, and scheduled backups."""
        if salvage.pending(self._target.home):
            with self._exclusively(), suppress(StorageFull):  # `status` reports that, and the next step tries again.
                self._salvage()
        if self._clock.uptime() >= self._next_check:
            self._next_check = self._clock.uptime() + CHECK_SECONDS
            with self._target.database.read() as db:
                self._target.database.check(db)
        return self._schedule.step()

    def status(self) -> dict[str, Any] | None:
        if (last := self._history.last()) is None:
            return None
        at = datetime.fromtimestamp(last, self._settings.zone).isoformat(timespec="seconds")
        return {"at": at, "age_seconds": max(0, round(self._clock.now() - last))}

    def problems(self) -> list[str]:
        found = [database.DAMAGED] if self._target.database.damage.is_set else []
        if damaged := self._history.damaged():
            found.append(
                f"Files that the last backup found missing or altered: {len(damaged):,}. "
                "`engram restore --merge` with an older backup brings them back."
            )
        return [*found, *salvage.problems(self._target.home), *self._schedule.problems()]

    def close(self) -> None:
        self._is_closed = True

    def _until_closed(self, chunks: Iterator[bytes], stream: BackupStream) -> Iterator[bytes]:
        for chunk in chunks:
            if self._is_closed:
                raise Busy("Engram is stopping.")
            yield chunk
        self._history.note_damaged(stream.damaged)

    def _salvage(self) -> None:
        for aside in salvage.pending(self._target.home):
            # Disk space for a readable copy, and for the same rows again in the new database.
            size = sum(path.stat().st_size for path in aside.glob(f"{data_folder.DATABASE}*"))
            self._target.assets.require_room(2 * size)
            damaged: set[str] = set()
            with salvage.readable(aside, damaged) as source:
                counts = Merge(self._target, source, aside).run()
            salvage.note(aside, saved=counts.added + counts.known, harmed=sorted(damaged))

    @contextmanager
    def _exclusively(self) -> Iterator[None]:
        if not self._lock.acquire(timeout=LOCK_TIMEOUT_SECONDS):
            raise Busy("Another backup or restore is under way. Try again when it has ended.")
        try:
            yield
        finally:
            self._lock.release()
