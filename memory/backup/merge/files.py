"""Their files, into our folder."""

import os
import shutil
from pathlib import Path

from memory.backup.create import is_intact
from memory.base.fsync import sync_path
from memory.store import extracted


class FileMerger:
    def __init__(self, theirs: Path, home: Path) -> None:
        self._theirs = theirs
        self._home = home
        self._changed: set[Path] = set()

    def mends(self, their_path: str, our_path: str) -> bool:
        """Whether our copy is missing or altered, and theirs is not."""
        return not is_intact(self._home, our_path) and is_intact(self._theirs, their_path)

    def bring(self, their_path: str, our_path: str) -> None:
        source, target = self._theirs / their_path, self._home / our_path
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

    def bring_derived(self, their_seq: int, seq: int) -> None:
        """Those frames and thumbnails that we lack."""
        source, target = extracted.derived_folder(their_seq), extracted.derived_folder(seq)
        for path in (self._theirs / source).glob("*.jpg"):
            if not (self._home / target / path.name).exists():
                self.bring(f"{source}/{path.name}", f"{target}/{path.name}")

    def sync(self) -> None:
        while self._changed:
            sync_path(self._changed.pop())
