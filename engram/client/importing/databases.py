"""Reading another program's SQLite database, while it runs or from a read-only disk, without touching its folder.

Even a read-only connection makes files beside a database in WAL mode, so what is read is a private copy.
"""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from engram.client.importing.errors import READ_ERRORS, Unreadable
from engram.client.importing.sink import unchanged
from engram.client.importing.sources import Entry, Sources

MAGIC = b"SQLite format 3\0"
SUFFIXES = (".db", ".sqlite", ".sqlite3")
LOGS = ("-wal", "-journal")
COPY_ATTEMPTS = 5


def find(sources: Sources, names: tuple[str, ...], is_wanted: Callable[[sqlite3.Connection], bool]) -> list[Entry]:
    """A damaged database is known only by its usual name, and reading it then gives the reason."""

    def matches(entry: Entry) -> bool:
        if not (entry.named or entry.path.suffix.lower() in SUFFIXES):
            return False
        # A backup still has what its owner has since deleted.
        if entry.path.parent.name == "backups" and not entry.named and entry.path.parent not in sources.named:
            return False
        if entry.head(len(MAGIC)) != MAGIC:
            return entry.path.name in names
        try:
            with opened(entry, for_a_glance=True) as db:
                return is_wanted(db)
        except READ_ERRORS:
            return entry.path.name in names

    return sources.where(matches)


@contextmanager
def opened(entry: Entry, *, for_a_glance: bool = False) -> Iterator[sqlite3.Connection]:
    """With all that its log holds. A glance at one that has no log needs no copy."""
    with tempfile.TemporaryDirectory(prefix="engram-import-") as scratch:
        if for_a_glance and not entry.archive and not _logs(entry):
            address = f"{Path(entry.path).as_uri()}?immutable=1"
        else:
            address = _copy(entry, Path(scratch, "copy")).as_uri()
        with closing(sqlite3.connect(address, uri=True)) as db:
            db.row_factory, db.text_factory = sqlite3.Row, lambda raw: raw.decode(errors="replace")
            yield db


def tables(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def mark(entry: Entry) -> list[list[float]]:
    """For `Sink.read_each`. It is as the files are now, and not as they were listed."""
    return [unchanged(part) for part in (entry if entry.archive else Entry.on_disk(Path(entry.path)), *_logs(entry))]


def _logs(entry: Entry) -> list[Entry]:
    """Also when only the database itself was named."""
    return [log for suffix in LOGS if (log := entry.beside(entry.path.name + suffix)) and log.size]


def _copy(entry: Entry, target: Path) -> Path:
    for _ in range(COPY_ATTEMPTS):
        before = mark(entry)
        for stale in target.parent.iterdir():
            stale.unlink()
        try:
            for part in (entry, *_logs(entry)):
                suffix = part.path.name.removeprefix(entry.path.name)
                with part.open() as source, Path(f"{target}{suffix}").open("wb") as copy:
                    shutil.copyfileobj(source, copy)
        except FileNotFoundError:  # The log was merged meanwhile.
            continue
        if mark(entry) == before:
            return target
    raise Unreadable("it kept changing while it was read; stop the program that writes it, and import again")
