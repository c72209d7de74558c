"""The data folder as a whole: who owns it, and putting one memory in place of another.

Each step is a rename, and a folder's name says how far the work has got, so `settle` finishes it after a power cut.
"""

import itertools
import shutil
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from memory.base.fsync import sync_path
from memory.errors import FolderUnusable

DATABASE, SAVED_SETTINGS = "metadata.db", "config.restored.toml"
PARTS = (DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm", "assets", "derived")
DAMAGED, REPLACED = "damaged", "replaced"
# An archive being unpacked; one that is verified and waits; one whose parts are being moved in.
UNPACKING, WAITING, ARRIVING = "restore.unpacking", "restore.waiting", "restore.arriving"


def take(home: Path) -> FileLock:
    lock = FileLock(home / "lock", thread_local=False)
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise FolderUnusable(f"Another Engram already owns {home}. Use that one, or stop it first.") from None
    except OSError as error:
        raise FolderUnusable(f"The data folder {home} cannot be used: {error.strerror}.") from error
    return lock


def settle(home: Path) -> None:
    """Finishes what was cut short, and puts a waiting restore in place. For the lock's holder, with nothing open."""
    shutil.rmtree(home / UNPACKING, ignore_errors=True)
    for label in (DAMAGED, REPLACED):
        if (home / f"{label}.moving").exists():
            set_aside(home, label)
    if (home / WAITING).exists():
        if any((home / part).exists() for part in PARTS):
            set_aside(home, REPLACED)
        rename(home / WAITING, home / ARRIVING)
    if (home / ARRIVING).exists():
        for part in list((home / ARRIVING).iterdir()):
            rename(part, home / part.name)
        (home / ARRIVING).rmdir()


def set_aside(home: Path, label: str) -> Path:
    """Moves the database and its files into a new folder, which is itself a data folder."""
    (moving := home / f"{label}.moving").mkdir(exist_ok=True)
    for part in PARTS:
        if (home / part).exists():
            rename(home / part, moving / part)
    shutil.rmtree(home / "chroma", ignore_errors=True)
    rename(moving, kept := unused_name(home, f"{label}-{datetime.now().astimezone():%Y%m%d-%H%M%S}"))
    return kept


def kept_aside(home: Path, label: str) -> list[Path]:
    """The oldest first."""
    return sorted(path for path in home.glob(f"{label}-*") if path.is_dir())


def unused_name(parent: Path, stem: str, suffix: str = "") -> Path:
    """`stem`, and then `stem-2`."""
    stems = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(path for each in stems if not (path := parent / f"{each}{suffix}").exists())


def rename(source: Path, target: Path) -> None:
    source.replace(target)
    for parent in {source.parent, target.parent}:
        sync_path(parent)
