"""Other programs' names for projects, as Engram names them, and whether the owner has excluded them."""

import re
from functools import cached_property
from pathlib import Path, PurePath

from engram.client import project
from engram.client.importing.sink import Sink


class Projects:
    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._excluded_folders: dict[PurePath, bool] = {}

    def named(self, name: str, path: str = "") -> str:
        """`my_app` is the project `my-app`, if Engram knows that or if `path` has such a folder."""
        if name in self._known.values():
            return name
        folders = {_plain(part): part for part in re.split(r"[/\\]", path)[:-1] if not part.startswith("-")}
        return self._known.get(_plain(name)) or folders.get(_plain(name)) or name[: project.MAX_NAME]

    def of_folder(self, folder: str) -> str:
        """The name under which a conversation in that folder is captured."""
        identity, daemon = project.identify(folder), self._sink.daemon
        return str(
            (daemon.post("/api/projects/resolve", identity) if daemon and not self._sink.dry_run else identity)["name"]
        )

    def of_slug(self, slug: str) -> str:
        """Claude Code's name for a folder that is not on this machine: `-home-me-my-app`."""
        ending = [name for plain, name in self._known.items() if f"-{_plain(slug)}".endswith(f"-{plain}")]
        usual = r"^(?:[A-Z]-)?-(?:(?:home|Users)-[^-]+-)?(?i:(?:src|code|dev|work|git|repos|projects|documents)-)*"
        return max(ending, key=len, default=re.sub(usual, "", slug) or slug)[: project.MAX_NAME]

    def excludes(self, name: str = "", *paths: str) -> bool:
        """By the project's name, by its folder's, by Claude Code's name for that or one below, or by a file in it."""
        for one in self._sink.rules.excluded:
            folder = _plain(one["folder"])
            if name and _plain(name) in (_plain(one["name"]), _plain(Path(one["folder"]).name)):
                return True
            slugs = [name, *(part for path in paths for part in PurePath(path).parts)]
            if any(f"{_plain(slug)}-".startswith(f"{folder}-") for slug in slugs if slug):
                return True
        return bool(self._sink.rules.excluded) and any(
            self._excludes_folder(PurePath(path).parent) for path in paths if PurePath(path).is_absolute()
        )

    def _excludes_folder(self, folder: PurePath) -> bool:
        if folder not in self._excluded_folders:
            self._excluded_folders[folder] = self._sink.rules.excludes(str(folder))
        return self._excluded_folders[folder]

    @cached_property
    def _known(self) -> dict[str, str]:
        listed = self._sink.daemon.get("/api/projects")["projects"] if self._sink.daemon else []
        return {_plain(one["name"]): one["name"] for one in listed if _plain(one["name"])}


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name).strip("-").casefold()
