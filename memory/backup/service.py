"""Backups of a running memory, as one object."""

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

TURN_SECONDS = 60
FIRST_CHECK_SECONDS, CHECK_SECONDS = 600, 7 * 86_400


class Backups:
    def __init__(self, settings: MemorySettings, ours: MergeTarget, clock: Clock) -> None:
        self._settings = settings
        self._ours = ours
        self._clock = clock
        self._ledger = BackupHistory(ours.database, clock)
        self._timer = BackupSchedule(settings, self._ledger, clock, self.pack)
        self._turn = threading.Lock()
        self._is_closed = False
        self._next_check = clock.uptime() + FIRST_CHECK_SECONDS

    @contextmanager
    def pack(self) -> Iterator[Iterator[bytes]]:
        """The archive's bytes. Call `note_kept` once they are safe somewhere."""
        ours = self._ours
        packing = BackupStream(ours.home, ours.database, ours.assets, self._settings.settings_text, self._clock.now())
        with self._alone(), closing(packing.chunks()) as chunks:
            yield self._watched(chunks, packing)

    def note_kept(self) -> None:
        self._ledger.note()

    def merge(self, chunks: Iterable[bytes]) -> dict[str, int]:
        """Raises BadInput, before anything is changed, if the archive is damaged or foreign."""
        home, floor = self._ours.home, self._settings.storage.min_free_mb * MEGABYTE
        with self._alone(), restore.unpacked(chunks, home, floor) as staged:
            self._salvage()  # First, since it knows what was forgotten after the backup.
            harmed = salvage.harmed_tables(home)
            with closing(integrity.read_only(staged / data_folder.DATABASE)) as theirs:
                tally = (merge := Merge(self._ours, theirs, staged, harmed)).run()
        if merge.has_our_past or salvage.saved_nothing(home):
            salvage.note_restore(home)
        self._ledger.note_harmed([name for name in self._ledger.harmed() if not is_intact(home, name)])
        return asdict(tally)

    def stage(self, chunks: Iterable[bytes], *, overwrite: bool) -> dict[str, Any]:
        """Has the archive take this memory's place when the folder is next opened."""
        with self._alone():
            with self._ours.database.read() as db:
                if not overwrite and not restore.holds_nothing(db):
                    raise FolderNotEmpty(restore.OCCUPIED.format(self._ours.home))
                switches = restore.switches_on(db)
            return restore.stage(chunks, self._ours.home, switches)

    def step(self) -> float:
        """What is done in the background: saving from a damaged database, looking for damage, and the timer."""
        if salvage.pending(self._ours.home):
            with self._alone(), suppress(StorageFull):  # `status` tells of that, and the next step tries again.
                self._salvage()
        if self._clock.uptime() >= self._next_check:
            self._next_check = self._clock.uptime() + CHECK_SECONDS
            with self._ours.database.read() as db:
                self._ours.database.check(db)
        return self._timer.step()

    def status(self) -> dict[str, Any] | None:
        if (last := self._ledger.last()) is None:
            return None
        at = datetime.fromtimestamp(last, self._settings.zone).isoformat(timespec="seconds")
        return {"at": at, "age_seconds": max(0, round(self._clock.now() - last))}

    def problems(self) -> list[str]:
        found = [database.DAMAGED] if self._ours.database.damage.is_set else []
        if harmed := self._ledger.harmed():
            found.append(
                f"Files that the last backup found missing or altered: {len(harmed):,}. "
                "`engram restore --merge` with an older backup brings them back."
            )
        return [*found, *salvage.problems(self._ours.home), *self._timer.problems()]

    def close(self) -> None:
        self._is_closed = True

    def _watched(self, chunks: Iterator[bytes], packing: BackupStream) -> Iterator[bytes]:
        for chunk in chunks:
            if self._is_closed:
                raise Busy("Engram is stopping.")
            yield chunk
        self._ledger.note_harmed(packing.harmed)

    def _salvage(self) -> None:
        for aside in salvage.pending(self._ours.home):
            # Room for a readable copy, and for the same rows again in the new database.
            self._ours.assets.require_room(
                2 * sum(path.stat().st_size for path in aside.glob(f"{data_folder.DATABASE}*"))
            )
            harmed: set[str] = set()
            with salvage.readable(aside, harmed) as theirs:
                tally = Merge(self._ours, theirs, aside).run()
            salvage.note(aside, saved=tally.added + tally.known, harmed=sorted(harmed))

    @contextmanager
    def _alone(self) -> Iterator[None]:
        if not self._turn.acquire(timeout=TURN_SECONDS):
            raise Busy("Another backup or restore is under way. Try again when it has ended.")
        try:
            yield
        finally:
            self._turn.release()
