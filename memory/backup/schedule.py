"""Backups to a folder, at intervals. Only archives that this memory wrote itself are ever deleted."""

import hashlib
import logging
import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from memory.backup import archive
from memory.backup.encryption import BackupKey
from memory.backup.history import BackupHistory
from memory.errors import MemoryFault, StorageFull
from memory.settings import MEGABYTE, MemorySettings
from memory.store import data_folder
from workers.clock import Clock

POLL_SECONDS, RETRY_SECONDS = 300, 1800
log = logging.getLogger(__name__)


@dataclass
class BackupSchedule:
    settings: MemorySettings
    history: BackupHistory
    clock: Clock
    pack: Callable[[], AbstractContextManager[Iterable[bytes]]]
    _error: str | None = None
    _not_before: float = 0.0

    def step(self) -> float:
        if not (target := self.settings.backup.folder):
            return POLL_SECONDS
        last = self.history.last(timed=True)
        is_due = last is None or abs(self.clock.now() - last) >= self.settings.backup.every_hours * 3600
        if is_due and self.clock.uptime() >= self._not_before:
            try:
                self._back_up(target)
                self._error = None
            except (OSError, MemoryFault) as error:
                self._error = str(getattr(error, "strerror", None) or error).rstrip(".")
                self._not_before = self.clock.uptime() + RETRY_SECONDS
                log.warning("The backup to %s failed: %s.", target, self._error)
        return min(POLL_SECONDS, self.settings.backup.every_hours * 3600 / 4)

    def problems(self) -> list[str]:
        if not (target := self.settings.backup.folder):
            return []
        if self._error:
            return [f"The backup to {target} failed: {self._error}. It is tried again every half hour."]
        with suppress(OSError):
            if self._shares_the_disk(target):
                return [f"backup.folder, {target}, is on the same disk as the memory, so both would be lost together."]
        return []

    def _shares_the_disk(self, target: Path) -> bool:
        return target.stat().st_dev == self.settings.home.stat().st_dev

    def _back_up(self, target: Path) -> None:
        if not target.is_dir():
            raise MemoryFault("there is no such folder; is its device mounted?")
        key = BackupKey(key_file) if (key_file := self.settings.backup.key_file) else None
        # A fixed name, so that a draft left by a power cut is overwritten.
        own = hashlib.sha256(f"{os.uname().nodename}{self.settings.home}".encode()).hexdigest()[:8]
        draft = target / f".engram-{own}.part"
        try:
            self._write(draft, key)
            with draft.open("rb") as file, key.decrypted(file, "the archive") if key else nullcontext(file) as plain:
                if not archive.is_sealed(plain):
                    raise MemoryFault("the archive does not read back as it was written; suspect that device")
            stem = f"engram-{datetime.fromtimestamp(self.clock.now(), self.settings.zone):%Y%m%d-%H%M%S}"
            data_folder.rename(draft, kept := data_folder.unused_name(target, stem, ".tar.age" if key else ".tar"))
        finally:
            draft.unlink(missing_ok=True)
        for old in self.history.note_timed(kept, self.settings.backup.keep):
            old.unlink(missing_ok=True)

    def _write(self, draft: Path, key: BackupKey | None) -> None:
        reserve = self.settings.storage.min_free_mb * MEGABYTE
        shares_the_disk = self._shares_the_disk(draft.parent)
        draft.unlink(missing_ok=True)

        def checked(chunk: bytes) -> bytes:
            if shares_the_disk and shutil.disk_usage(draft).free < reserve + len(chunk):
                raise StorageFull("it would take the disk space that new memories need")
            return chunk

        with self.pack() as chunks, open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o640)) as file:
            if key:
                key.encrypt(map(checked, chunks), file)
            else:
                file.writelines(map(checked, chunks))
            file.flush()
            os.fsync(file.fileno())
            if hasattr(os, "posix_fadvise"):  # So that it is read back from the device, and not from memory.
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
