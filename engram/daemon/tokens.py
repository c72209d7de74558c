"""The token that every client must show. The daemon reads it for each request, so a new one applies at once."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engram.client import paths


def current_token(home: Path) -> str:
    """Makes one if the data folder has none."""
    if token := paths.read_text(home / paths.TOKEN):
        return token
    with folder_lock(home):
        return paths.read_text(home / paths.TOKEN) or rotate_token(home)


def rotate_token(home: Path) -> str:
    token = secrets.token_hex(24)
    paths.write_private(home / paths.TOKEN, token + "\n")
    return token


@contextmanager
def folder_lock(home: Path) -> Iterator[None]:
    """Locks the folder itself: a lock file made by the service could not be opened by a member of its group."""
    import fcntl

    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = os.open(home, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)
