"""Another program's JSON settings. A file that is not understood is never written."""

import json
import re
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from engram.client import paths
from engram.client.errors import Failure

Settings = dict[str, Any]


class SettingsFile:
    def __init__(self, path: Path, sections: Mapping[str, type]) -> None:
        """`sections` are those that Engram adds to, by dotted name, each before what it contains."""
        self.path = path
        self._sections = dict(sections)

    def read(self) -> Settings:
        """Empty if the file is missing or blank.

        Raises:
            Failure: if it is not JSON, or not of the expected shape.
        """
        try:
            settings = json.loads(self._text().strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise self._not_understood(f"is not valid JSON ({error})") from None
        if not isinstance(settings, dict):
            raise self._not_understood("does not hold a JSON object")
        for name, kind in self._sections.items():
            parent, key = _locate(settings, name)
            if key in parent and not isinstance(parent[key], kind):
                raise self._not_understood(f"has a `{name}` that is not {'a list' if kind is list else 'an object'}")
        return settings

    @contextmanager
    def editing(self) -> Iterator[Settings]:
        """Writes only if something changed, and keeps the file's indentation, its mode and any link to it."""
        settings = self.read()
        before = json.dumps(settings)
        yield settings
        if json.dumps(settings) == before:
            return
        indent = re.search(r"^[ \t]+", self._text(), re.MULTILINE)
        text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
        target = self.path.resolve()
        mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600
        # Half of a surrogate pair goes back to being the escape that it was read from.
        paths.write_private(target, text.encode(errors="backslashreplace").decode(), mode)

    def absent(self) -> list[str]:
        """The sections that are not there yet, with "" for the file itself."""
        settings = self.read()
        located = {name: _locate(settings, name) for name in self._sections}
        return [""] * (not self.path.exists()) + [name for name, (parent, key) in located.items() if key not in parent]

    def prune(self, once_absent: Sequence[str]) -> None:
        """Removes the sections, or the file, that Engram created, if they are now empty."""
        with self.editing() as settings:
            for name in reversed(self._sections):
                parent, key = _locate(settings, name)
                if name in once_absent and not parent.get(key):
                    parent.pop(key, None)
        if "" in once_absent and not settings and not self.path.is_symlink():
            self.path.unlink(missing_ok=True)

    def _text(self) -> str:
        return self.path.read_text(encoding="utf-8-sig") if self.path.exists() else ""

    def _not_understood(self, reason: str) -> Failure:
        return Failure(f"{self.path} {reason}, so it was left as it is. Repair it and run this again.")


def _locate(settings: Settings, name: str) -> tuple[Settings, str]:
    *parents, key = name.split(".")
    for parent in parents:
        settings = settings.get(parent, {})
    return settings, key
