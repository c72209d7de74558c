"""Which of this machine's files Claude may put into the memory. Limited, since recalled text can mislead it."""

import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from engram.client import paths
from engram.client.files.upload import BadFile
from engram.client.secret_files import SNIFFED_BYTES, is_secret_file

NO_SECRETS = "keys, credentials and .env files are never stored by this tool"


def allowed(given: str) -> Path:
    """The real path, with links followed. A relative one starts at the project.

    Raises:
        BadFile: if it is outside the allowed folders or looks like a secret.
    """
    try:
        named = _project() / Path(given).expanduser()
        real = named.resolve()
    except (OSError, RuntimeError, ValueError):
        raise BadFile("it is not a path that can be followed") from None
    if not any(real.is_relative_to(folder) for folder in folders()):
        raise BadFile(
            "it is outside the project, the temporary folder and the folders in ENGRAM_FOLDERS or files.folders; "
            "the user can run `engram ingest` on it"
        )
    if is_secret_file(str(named)) or is_secret(real):
        raise BadFile(NO_SECRETS)
    return real


def folders() -> list[Path]:
    project = _project().resolve()
    # A program that is not started in a project is started in the home or the root folder, which hold everything.
    found = [] if Path.home().resolve().is_relative_to(project) else [project]
    named = [tempfile.gettempdir(), *os.environ.get("ENGRAM_FOLDERS", "").split(os.pathsep), *_configured()]
    if sys.platform == "darwin":  # where the temporary folder is a private one, and programs use both
        named.append("/tmp")
    return [*found, *(Path(folder).expanduser().resolve() for folder in named if folder.strip())]


def is_secret(path: Path) -> bool:
    is_engrams = path.parent == paths.data_home().resolve()
    if is_engrams or is_secret_file(str(path)):
        return True
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return is_secret_file(path.name, file.read(SNIFFED_BYTES))
    return False


def _project() -> Path:
    return Path(os.environ.get("CLAUDE_PROJECT_DIR") or Path.cwd())


def _configured() -> list[str]:
    with suppress(ImportError, OSError, ValueError, AttributeError):
        import tomllib

        listed = tomllib.loads(paths.read_text(paths.data_home() / "config.toml")).get("files", {}).get("folders")
        if isinstance(listed, list):
            return list(map(str, listed))
    return []
