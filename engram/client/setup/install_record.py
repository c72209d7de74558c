"""What `connect` added, so that `disconnect` takes away that and no more."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from engram.client import paths
from engram.client.setup import plugin
from engram.client.setup.settings_file import SettingsFile


@dataclass
class InstallRecord:
    program: str = ""
    rules: list[str] = field(default_factory=list)
    absent: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def load(cls) -> "InstallRecord":
        saved = paths.read_object(_path())
        return cls(saved.get("program", ""), saved.get("rules", []), saved.get("absent", {}))

    def save(self) -> None:
        paths.write_private(_path(), json.dumps(asdict(self), indent=2))

    def before_changing(self, file: SettingsFile) -> None:
        self.absent.setdefault(str(file.path), file.absent())
        self.save()

    def tidy(self, file: SettingsFile) -> None:
        file.prune(self.absent.get(str(file.path), []))


def _path() -> Path:
    return plugin.folder() / "receipt.json"
