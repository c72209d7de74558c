"""The small private files in which hooks keep their state."""

import json
import os
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from engram.client import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Json = dict[str, "Any"]


def path(*names: str) -> Path:
    return paths.data_home().joinpath("capture", *names)


def file_name(text: str) -> str:
    """A name that any file system takes, different for each text."""
    if 8 <= len(text) <= 64 and text[0] != "-" and not text.strip("abcdefghijklmnopqrstuvwxyz0123456789-"):
        return text
    import hashlib

    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def for_this_daemon(name: str) -> str:
    """So that a new address is not held up by what went wrong with the old one."""
    url = os.environ.get("ENGRAM_URL") or paths.read_object(paths.data_home() / paths.CONNECTION).get("url")
    return f"{zlib.crc32(ascii(url).encode()):08x}-{name}"


def read(*names: str) -> Json:
    return paths.read_object(path(*names))


def write(content: Json, *names: str) -> None:
    """In one step, but not synced: a hook cannot wait for the disk."""
    target = path(*names)
    _make_folder(target.parent)
    draft = target.with_name(f".{os.urandom(8).hex()}")
    try:
        draft.write_text(json.dumps(content), encoding="utf-8")
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def remove(*names: str) -> bool:
    """Whether this call was the one that removed it."""
    try:
        path(*names).unlink()
    except OSError:
        return False
    return True


def listing(folder: str) -> list[str]:
    try:
        return sorted(name for name in os.listdir(path(folder)) if not name.startswith("."))  # noqa: PTH208
    except FileNotFoundError:
        return []


def next_name() -> str:
    """Sorts after the names made before it."""
    return f"{time.time_ns():020}-{os.urandom(4).hex()}"


@contextmanager
def lock(name: str) -> Iterator[bool]:
    """Whether it was free. It is held for the block, and never outlives its process."""
    _make_folder(path())
    with path(name).open("ab") as file:
        held = False
        with suppress(OSError):
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = True
        yield held


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        for each in (paths.data_home(), path(), folder):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
