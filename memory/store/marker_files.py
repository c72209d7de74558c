"""Small facts kept in the names of empty files, which fit on a full disk. They hold ids and times, and never text."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote, unquote

from memory.base.fsync import sync_path


class MarkerFiles:
    def __init__(self, home: Path, kind: str) -> None:
        self._home = home
        self._prefix = f"unsaved-{kind}+"
        self._names = {path.name for path in home.glob(f"{self._prefix}*")}

    def read(self, width: int) -> list[list[str]]:
        """The entries that have this many fields."""
        entries = ([unquote(field) for field in name.split("+")[1:]] for name in sorted(self._names))
        return [entry for entry in entries if len(entry) == width]

    def replace(self, entries: Iterable[Sequence[object]]) -> None:
        """If the disk cannot take even an empty file, the entries last only as long as the caller's own copy."""
        names = {self._prefix + "+".join(quote(str(field), safe=",") for field in entry) for entry in entries}
        if names == self._names:
            return
        for name in names - self._names:
            with suppress(OSError):
                (self._home / name).touch()
        with suppress(OSError):
            for name in self._names - names:
                (self._home / name).unlink(missing_ok=True)
            sync_path(self._home)
        self._names = names
