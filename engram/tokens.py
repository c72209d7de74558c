"""The token that every client must show."""

import secrets
from pathlib import Path

from filelock import FileLock

from engram.client import places


def current_token(home: Path) -> str:
    """Makes one if the data folder has none."""
    path = home / places.TOKEN
    if not places.read_text(path):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(home / "token.lock"):
            if not places.read_text(path):
                places.write_private(path, secrets.token_hex(24) + "\n")
    return places.read_text(path)
