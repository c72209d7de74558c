"""Claude Code: the plugin is installed with `claude plugin`, and the allow rules are written to its settings."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from engram.client import paths
from engram.client.errors import Failure
from engram.client.setup import plugin
from engram.client.setup.install_record import InstallRecord
from engram.client.setup.settings_file import SettingsFile

# Not the camera or the voice, nor what reads this machine's files, or changes or erases a memory.
HARMLESS_TOOLS = (
    *("wag", "set_mood", "sense", "climate", "wait_for_event"),
    *("search", "timeline", "get", "trace", "status", "remember", "working_memory", "briefing"),
)
RULES = [f"mcp__plugin_{plugin.NAME}_{plugin.NAME}__{tool}" for tool in HARMLESS_TOOLS]
PROGRAM_SECONDS = 120


def settings_file() -> SettingsFile:
    folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude").expanduser().absolute()
    sections = {"enabledPlugins": dict, "extraKnownMarketplaces": dict, "permissions": dict, "permissions.allow": list}
    return SettingsFile(folder / "settings.json", sections)


def find_program(named: str | None, record: InstallRecord) -> str | None:
    if named and not shutil.which(named):
        raise Failure(f"{named} is not a program. --claude takes the path of Claude Code's `claude`.")
    # Claude Code's installers use the last two, which are often not on the PATH yet.
    usual = ["claude", record.program, Path.home() / ".local/bin/claude", Path.home() / ".claude/local/claude"]
    found = next(filter(None, (shutil.which(str(name)) for name in [named, *usual] if name)), None)
    return found and str(Path(found).absolute())


def install(program: str) -> None:
    _run(program, "marketplace", "add", str(plugin.folder()))
    _run(program, "install", plugin.ID)
    _run(program, "update", plugin.ID)


def is_installed() -> bool:
    settings = settings_file().read()
    plugins, marketplaces = settings.get("enabledPlugins", {}), settings.get("extraKnownMarketplaces", {})
    return plugin.ID in plugins or plugin.MARKETPLACE in marketplaces


def uninstall(program: str | None) -> None:
    """Without the program the plugin is still switched off, and only Claude Code's cached copy stays behind."""
    if program:
        with suppress(Failure):  # The owner may have removed it already.
            _run(program, "uninstall", plugin.ID)
        with suppress(Failure):
            _run(program, "marketplace", "remove", plugin.MARKETPLACE)
    with settings_file().editing() as settings:
        settings.get("enabledPlugins", {}).pop(plugin.ID, None)
        settings.get("extraKnownMarketplaces", {}).pop(plugin.MARKETPLACE, None)


def missing_rules() -> list[str]:
    allowed = settings_file().read().get("permissions", {}).get("allow", [])
    return [rule for rule in RULES if rule not in allowed]


def allow(record: InstallRecord) -> None:
    missing = missing_rules()
    record.rules = sorted({*record.rules, *missing})
    record.save()
    with settings_file().editing() as settings:
        settings.setdefault("permissions", {}).setdefault("allow", []).extend(missing)


def disallow(record: InstallRecord) -> None:
    """Removes only the rules that `connect` added, never one that the owner wrote."""
    with settings_file().editing() as settings:
        allowed = settings.get("permissions", {}).get("allow", [])
        allowed[:] = [rule for rule in allowed if rule not in record.rules]
    record.rules = []


def has_separate_server() -> bool:
    """Whether `claude mcp add` has also been used."""
    state = paths.read_object(Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home()) / ".claude.json")
    return isinstance(servers := state.get("mcpServers"), dict) and plugin.NAME in servers


def _run(program: str, *arguments: str) -> None:
    shown = f"`claude plugin {' '.join(arguments)}`"
    try:
        # Away from any project, whose own settings it would otherwise read and might change.
        done = subprocess.run(
            [program, "plugin", *arguments],
            cwd=plugin.folder() if plugin.folder().is_dir() else Path.home(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=PROGRAM_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise Failure(f"{shown} did not finish in {PROGRAM_SECONDS} s. Run it yourself to see why.") from None
    if done.returncode:
        reason = " ".join((done.stderr.strip() or done.stdout).split())[-400:] or f"exit status {done.returncode}"
        raise Failure(f"{shown} failed ({reason}). If Claude Code is old, run `claude update` and then this again.")
