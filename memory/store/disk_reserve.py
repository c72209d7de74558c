"""Disk space kept in reserve, so that Engram still starts and forgets when something else has filled the disk."""

import shutil
from contextlib import suppress
from pathlib import Path

from memory.settings import MEGABYTE

NAME = "spare-room"
BYTES, BLOCK_BYTES = 2 * MEGABYTE, 4096


def hold(home: Path) -> None:
    if shutil.disk_usage(home).free > 10 * BYTES:
        hold_what_fits(home)


def hold_what_fits(home: Path) -> None:
    """Closing the database frees the space that opening it takes. This keeps that space from other programs."""
    with suppress(OSError), (home / NAME).open("ab", buffering=0) as file:
        while file.tell() < BYTES:
            file.write(bytes(BLOCK_BYTES))


def is_full(home: Path) -> bool:
    return shutil.disk_usage(home).free < BYTES


def release_if_full(home: Path) -> None:
    if is_full(home):
        (home / NAME).unlink(missing_ok=True)
