"""Disk space kept in reserve, so that Engram still starts and forgets when something else has filled the disk."""

import shutil
from contextlib import suppress
from pathlib import Path

from memory.settings import MEGABYTE

NAME = "spare-room"
BYTES = 2 * MEGABYTE


def hold(home: Path) -> None:
    with suppress(OSError):
        if not (home / NAME).exists() and shutil.disk_usage(home).free > 10 * BYTES:
            (home / NAME).write_bytes(bytes(BYTES))


def release_if_full(home: Path) -> None:
    if shutil.disk_usage(home).free < BYTES:
        (home / NAME).unlink(missing_ok=True)
