"""Claude Desktop, which has no hooks and gets the tools alone."""

import os
import sys
from pathlib import Path

from engram.client.setup import plugin
from engram.client.setup.install_record import InstallRecord
from engram.client.setup.settings_file import SettingsFile


def settings_files() -> list[SettingsFile]:
    """One for each copy of Claude Desktop that has run for this login."""
    home = Path.home()
    if sys.platform == "win32":
        # The Store's build keeps its own view of the roaming folder.
        packages = Path(os.environ.get("LOCALAPPDATA") or home / "AppData/Local") / "Packages"
        roaming = Path(os.environ.get("APPDATA") or home / "AppData/Roaming")
        parents = [roaming, *packages.glob("Claude_*/LocalCache/Roaming")]
    elif sys.platform == "darwin":
        parents = [home / "Library/Application Support"]
    else:
        parents = [Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")]
    folders = [parent / "Claude" for parent in parents if (parent / "Claude").is_dir()]
    return [SettingsFile(folder / "claude_desktop_config.json", {"mcpServers": dict}) for folder in folders]


def add(file: SettingsFile, record: InstallRecord) -> bool:
    """False if a server of the owner's already has the name."""
    present = file.read().get("mcpServers", {}).get(plugin.NAME)
    if present is not None and not _is_engram(present):
        return False
    record.before_changing(file)
    with file.editing() as settings:
        settings.setdefault("mcpServers", {})[plugin.NAME] = (present or {}) | plugin.server()
    return True


def remove(file: SettingsFile, record: InstallRecord) -> bool:
    """Whether it was there."""
    with file.editing() as settings:
        if found := _is_engram(settings.get("mcpServers", {}).get(plugin.NAME)):
            del settings["mcpServers"][plugin.NAME]
    record.tidy(file)
    return found


def _is_engram(server: object) -> bool:
    return isinstance(server, dict) and plugin.LAUNCHER in str(server.get("args"))
