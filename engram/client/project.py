"""Which project a folder belongs to: its repository, whatever the worktree, subfolder or machine, or else itself.

Git's own files are read directly, since starting `git` would cost more than the rest of a hook.
"""

import os
import re
from pathlib import Path

MAX_KEY, MAX_NAME = 1000, 100


def identify(cwd: str | os.PathLike[str]) -> dict[str, str]:
    """`key` is the same wherever the project is checked out; `name` is what its owner calls it."""
    folder = root(cwd)
    if repository := _repository(folder):
        if remote := _remote(repository):
            return _project(remote, remote.rpartition("/")[2])
        folder = repository.parent if repository.name in (".git", ".bare") else repository
    return _project(str(folder), folder.name.removesuffix(".git") or str(folder))


def root(cwd: str | os.PathLike[str], otherwise: str | None = None) -> Path:
    """The top of the worktree. Outside any, the folder `otherwise` if `cwd` lies in it, or else `cwd`."""
    folder = real(cwd)
    for candidate in (folder, *folder.parents):
        if _repository(candidate):
            return candidate
    return real(otherwise) if otherwise and folder.is_relative_to(real(otherwise)) else folder


def normalise(url: str) -> str:
    """`host/owner/name` for ssh and https alike, with no credentials or port. Empty for a remote that is a folder."""
    scheme, marker, rest = url.strip().partition("://")
    if marker:
        authority, _, path = rest.rpartition("@")[2].partition("/")
        host = "" if scheme == "file" else re.sub(r":\d*$", "", authority)
    else:
        host, _, path = scheme.rpartition("@")[2].partition(":")
    path = re.split(r"[?#]", path)[0].strip("/").removesuffix(".git")
    # A single letter is a drive.
    return f"{host}/{path}".lower() if len(host) > 1 and path and "/" not in host else ""


def _project(key: str, name: str) -> dict[str, str]:
    key, name = (text.encode(errors="replace").decode() for text in (key, name))
    return {"key": key[-MAX_KEY:], "name": name[:MAX_NAME].strip() or "unnamed"}


def _repository(folder: Path) -> Path | None:
    """The git folder that all worktrees share, if this folder is the top of one."""
    git = folder / ".git"
    if _read(git / "HEAD"):
        return git
    pointer = _read(git)
    if not pointer.startswith("gitdir:"):
        return None
    own = real(folder / pointer.removeprefix("gitdir:").strip())
    return real(own / _read(own / "commondir"))


def _remote(repository: Path) -> str:
    remotes: dict[str, str] = {}
    section = ""
    for line in _read(repository / "config").splitlines():
        key, _, value = (part.strip() for part in line.partition("="))
        if key.startswith("["):
            section = key.partition("]")[0]
        elif key.lower() == "url" and section.lower().startswith("[remote "):
            remotes.setdefault(section[8:].strip(' "'), normalise(value.strip('"')))
    return remotes.get("origin") or next(filter(None, remotes.values()), "")


def real(path: str | os.PathLike[str]) -> Path:
    try:
        return Path(os.path.realpath(path))
    except (OSError, ValueError):
        return Path(path)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip() if path.is_file() else ""
    except (OSError, ValueError):
        return ""
