"""One view over the files, folders and zips that were named. Nothing in it is ever written to."""

import io
import json
import os
import re
import shutil
import tempfile
import time
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import IO, Any

from engram.client.errors import Failure
from engram.client.files import upload
from engram.client.importing import zips
from engram.client.importing.errors import READ_ERRORS, Unreadable, reason

SKIPPED_FOLDERS = upload.SKIPPED_FOLDERS | {".git", "__MACOSX"}
HEAD_BYTES, MAX_WHOLE_BYTES = 4096, 64 << 20
MAX_NESTING = 2
WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff")
VAULT_SETTINGS = ".obsidian"
_ATTACHED = re.compile(r"file[-_][A-Za-z0-9]{20,}")


@dataclass(eq=False, slots=True)
class Entry:
    """A file on disk or in a zip.

    `path` is absolute. In a zip, it is where the file would be if the zip were unpacked in its own folder, so that
    the parts of one export form one tree. `location` is where it really is, for messages and `original_path`.
    """

    path: PurePath
    location: str
    size: int
    modified: float
    hidden: bool  # it, or a folder between it and what was named, begins with a dot
    archive: zipfile.ZipFile | None = None
    member: zipfile.ZipInfo | None = None
    named: bool = False  # by itself, and not as a part of a folder or zip

    @classmethod
    def on_disk(cls, path: Path) -> "Entry":
        status = path.stat()
        return cls(path, str(path), status.st_size, status.st_mtime, hidden=False)

    def beside(self, name: str) -> "Entry | None":
        """A file in the same folder of the disk or of its zip, even if only this one was named."""
        if not (self.archive and self.member):
            with suppress(OSError, ValueError):
                if (path := Path(self.path.parent, name).resolve()).is_file():
                    return Entry.on_disk(path)
            return None
        try:
            member = self.archive.getinfo(self.member.filename.removesuffix(self.path.name) + name)
        except KeyError:
            return None
        location = self.location.removesuffix(self.path.name) + name
        return replace(self, path=self.path.parent / name, location=location, size=member.file_size, member=member)

    def open(self) -> IO[bytes]:
        return self.archive.open(self.member) if self.archive and self.member else Path(self.path).open("rb")

    def head(self, size: int = HEAD_BYTES) -> bytes:
        """Its first bytes, for recognising it. Empty if it cannot be read."""
        with suppress(*READ_ERRORS), self.open() as file:
            return file.read(size)
        return b""

    def bytes(self) -> bytes:
        if self.size > MAX_WHOLE_BYTES:
            raise Unreadable(f"it is larger than {MAX_WHOLE_BYTES >> 20} MB")
        with self.open() as file:
            return file.read()

    def text(self) -> str:
        return as_text(io.BytesIO(self.bytes())).read()

    def json(self) -> Any:
        try:
            return json.loads(self.text(), strict=False)
        except (ValueError, RecursionError) as error:
            raise Unreadable(f"it is not valid JSON ({error})") from None


def as_text(file: IO[bytes]) -> IO[str]:
    """UTF-8, or UTF-16 with its byte order mark, as PowerShell writes it."""
    is_wide = file.read(2) in WIDE_MARKS
    file.seek(0)
    return io.TextIOWrapper(file, encoding="utf-16" if is_wide else "utf-8-sig", errors="replace")


class Sources(ExitStack):
    """`unclaimed` holds the `entries` that no reader has taken yet, in name order. `failures` are sentences."""

    def __init__(self, paths: Iterable[Path]) -> None:
        super().__init__()
        self.named = list(dict.fromkeys(path.resolve() for path in paths))
        self.failures: list[str] = []
        self.unclaimed: list[Entry] = []
        self._by_path: dict[PurePath, list[Entry]] = defaultdict(list)
        self._seen: set[Path] = set()
        for path in self.named:
            if not (path.is_dir() or path.is_file()):
                raise Failure(f"{path} is not a file or folder. Name an export, a database, or a folder of them.")
        for path in self.named:
            self._add_named(path)
        self.entries = self.unclaimed
        for entry in self.entries:
            self._by_path[entry.path].append(entry)

    def find(self, path: PurePath, near: Entry | None = None) -> Entry | None:
        """The entry at a path, claimed or not. If several zips have one, that of the zip which holds `near`."""
        found = self._by_path.get(path, [])
        return next((entry for entry in found if near and entry.archive is near.archive), found[0] if found else None)

    def where(self, is_wanted: Callable[[Entry], object]) -> list[Entry]:
        return list(filter(is_wanted, self.unclaimed))

    def claim(self, entries: Iterable[Entry]) -> None:
        taken = set(entries)
        self.unclaimed = [entry for entry in self.unclaimed if entry not in taken]

    def scratch(self) -> Path:
        """A private folder, removed when the import ends."""
        return Path(self.enter_context(tempfile.TemporaryDirectory(prefix="engram-import-")))

    def _add_named(self, named: Path) -> None:
        for path in self._walk(named) if named.is_dir() else [named]:
            if path in self._seen or not os.path.isfile(path):  # noqa: PTH113 - Path raises if it is unreadable
                continue
            self._seen.add(path)
            entry = Entry.on_disk(path)
            entry.hidden, entry.named = _is_hidden(path.relative_to(named)), path == named
            if (_is_zip(entry) and not _is_in_a_vault(path, named)) or (path == named and entry.head(4) == b"PK\3\4"):
                self._add_zip(entry, zips.Allowance(entry.size), 0)
            else:
                self.unclaimed.append(entry)

    def _walk(self, folder: Path) -> Iterator[Path]:
        def unreadable(error: OSError) -> None:
            self.failures.append(f"{error.filename}: {reason(error)}")

        for parent, folders, names in os.walk(folder, onerror=unreadable):
            folders[:] = sorted(set(folders) - SKIPPED_FOLDERS)
            for path in (Path(parent, name) for name in sorted(names)):
                # A link may lead out of what was named. Linked transcripts have always been read.
                if path.suffix == ".jsonl" or not os.path.islink(path):  # noqa: PTH114
                    yield path

    def _add_zip(self, entry: Entry, allowance: zips.Allowance, depth: int) -> None:
        try:
            members = list(self._members(entry, allowance, depth))
            is_a_vault = any(member.hidden and VAULT_SETTINGS in member.path.parts for member in members)
            for member in members:
                if _is_zip(member) and not is_a_vault:
                    self._add_zip(member, allowance, depth + 1)
                else:
                    self.unclaimed.append(member)
        except READ_ERRORS as error:
            self.failures.append(f"{entry.location}: {reason(error)}")

    def _members(self, outer: Entry, allowance: zips.Allowance, depth: int) -> Iterator[Entry]:
        if depth > MAX_NESTING:
            raise Unreadable(f"it has zips within zips more than {MAX_NESTING} deep")
        file = self.enter_context(tempfile.TemporaryFile() if outer.archive else outer.open())  # noqa: SIM115
        if outer.archive:
            with outer.open() as packed:
                shutil.copyfileobj(packed, file)
        archive = self.enter_context(zips.open_checked(file, allowance))
        for name, member in sorted(zips.files(archive), key=lambda found: found[0]):
            if SKIPPED_FOLDERS.intersection(name.parts):
                continue
            path, location = outer.path.parent / name, f"{outer.location}/{name}"
            modified = time.mktime((*member.date_time, 0, 0, -1))
            yield Entry(path, location, member.file_size, modified, _is_hidden(name), archive, member)


def _is_zip(entry: Entry) -> bool:
    """Except one that was attached to a ChatGPT conversation, and is stored as it is."""
    return entry.path.suffix.lower() == ".zip" and not entry.hidden and not _ATTACHED.match(entry.path.name)


def _is_in_a_vault(path: Path, named: Path) -> bool:
    """A zip there is a note's attachment, and no source."""
    return any((folder / VAULT_SETTINGS).is_dir() for folder in path.parents if folder.is_relative_to(named))


def _is_hidden(relative: PurePath) -> bool:
    return any(part.startswith(".") for part in relative.parts)
