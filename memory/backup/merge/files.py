"""Copies the source's files into the data folder."""

import os
import shutil
from pathlib import Path

from memory.backup.create import is_intact
from memory.base.fsync import sync_path
from memory.store import extracted


class FileMerger:
    def __init__(self, source: Path, home: Path) -> None:
        self._source = source
        self._home = home
        self._changed: set[Path] = set()

    def can_repair(self, source_path: str, local_path: str) -> bool:
        """Whether the local file is missing or altered, and the source's is intact."""
        return not is_intact(self._home, local_path) and is_intact(self._source, source_path)

    def copy(self, source_path: str, local_path: str) -> None:
        source, target = self._source / source_path, self._home / local_path
        if not source.exists():
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        (draft := self._home / "incoming" / "merged").unlink(missing_ok=True)
        try:
            os.link(source, draft)
        except OSError:  # Not every file system has links.
            sync_path(shutil.copyfile(source, draft))
        draft.replace(target)
        draft.unlink(missing_ok=True)  # Renaming one link of a file onto another does nothing.
        self._changed.update(target.parents[:3])

    def copy_derived(self, source_seq: int, seq: int) -> None:
        """Copies the frames and thumbnails that are missing locally."""
        source, target = extracted.derived_folder(source_seq), extracted.derived_folder(seq)
        for path in (self._source / source).glob("*.jpg"):
            if not (self._home / target / path.name).exists():
                self.copy(f"{source}/{path.name}", f"{target}/{path.name}")

    def sync(self) -> None:
        while self._changed:
            sync_path(self._changed.pop())
