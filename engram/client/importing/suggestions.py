"""What there is to import on this machine, for `engram connect` to mention. No database is opened."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

from engram.client import paths
from engram.client.importing import values


def claude_projects() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude") / "projects"


def found() -> list[dict[str, str]]:
    """Each with `what`, and the `command` that imports it."""
    home, places = Path.home(), []
    moved = os.environ.get("CLAUDE_MEM_DATA_DIR") or _setting(home / ".claude-mem/settings.json", "CLAUDE_MEM_DATA_DIR")
    palaces = [os.environ.get("MEMPALACE_PALACE_PATH", "")]
    for folder in (home / ".mempalace", Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "mempalace")):
        palaces += [_setting(folder / "config.json", "palace_path"), str(folder / "palace")]
    candidates = [
        ("Claude Code's transcripts", str(claude_projects()), "*/*.jsonl"),
        ("Claude Code's auto-memory", str(claude_projects()), "*/memory/*.md"),
        (
            "Claude Code's auto-memory",
            _setting(claude_projects().with_name("settings.json"), "autoMemoryDirectory"),
            "*.md",
        ),
        ("claude-mem's database", moved or str(home / ".claude-mem"), "claude-mem.db"),
        *(("a MemPalace store", palace, "*.sqlite3") for palace in dict.fromkeys(palaces)),
    ]
    for what, given, pattern in candidates:
        with suppress(OSError, ValueError, RuntimeError):
            if given and any((folder := Path(given).expanduser()).glob(pattern)):
                places.append((what, folder if "*" in pattern else folder / pattern))
    by_path = {path: " and ".join(dict.fromkeys(what for what, at in places if at == path)) for _, path in places}
    return [{"what": what, "command": f"engram import {shlex.quote(str(path))}"} for path, what in by_path.items()]


def _setting(file: Path, name: str) -> str:
    settings = paths.read_object(file)
    return values.text(settings.get(name) or values.mapping(settings.get("env")).get(name))
