"""The data folder, and the small private files in it that clients read."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

TOKEN, ADDRESS, CONNECTION = "token", "address.json", "connection.json"
SERVICE = Path("/etc/engram/service.json")


def data_home() -> Path:
    """`ENGRAM_HOME`, or what platformdirs would say: a client cannot count on having it."""
    if chosen := os.environ.get("ENGRAM_HOME"):
        return Path(chosen).expanduser().absolute()
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local") / "engram"
    usual = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / usual) / "engram"


def read_text(path: Path) -> str:
    """Empty if the file is missing."""
    try:
        return path.read_text(encoding="utf-8", errors="replace").removeprefix("\ufeff").strip()
    except (FileNotFoundError, NotADirectoryError):
        return ""


def read_object(path: Path) -> dict[str, Any]:
    """Empty if the file is missing or holds no JSON object."""
    try:
        found = json.loads(read_text(path))
    except ValueError:
        return {}
    return found if isinstance(found, dict) else {}


def write_private(path: Path, text: str, mode: int = 0o600) -> None:
    """Replaces the file in one step, so that no reader and no power cut sees half of it.

    In the service's folder, the service's group may read the file too.
    """
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(text)
            file.flush()
            if sys.platform != "win32":
                _give_access(file.fileno(), path.parent, mode)
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def is_service_home(folder: Path) -> bool:
    return read_object(SERVICE).get("home") == str(folder)


def _give_access(descriptor: int, folder: Path, mode: int) -> None:
    if is_service_home(folder):
        owner = folder.stat()
        os.fchown(descriptor, owner.st_uid if os.geteuid() == 0 else -1, owner.st_gid)
        mode |= 0o040
    os.fchmod(descriptor, mode)
