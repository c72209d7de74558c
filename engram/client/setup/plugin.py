"""This machine's copy of the plugin: the shipped one, rewritten to call this client by absolute path."""

import hashlib
import json
import os
import sys
from pathlib import Path
from typing import Any

import engram
from engram.client.paths import data_home, read_object, write_private

NAME, MARKETPLACE = "engram", "engram-pi"
ID = f"{NAME}@{MARKETPLACE}"
LAUNCHER = "engram_client.py"
MANIFEST, HOOKS, SERVERS = ".claude-plugin/plugin.json", "hooks/hooks.json", ".mcp.json"
PACKAGE = Path(engram.__file__).absolute().parent
# They say where the data is, and a program that was started from the desktop has none of the shell's variables.
PATH_VARIABLES = ("ENGRAM_HOME", "ENGRAM_MODELS", "XDG_DATA_HOME", "XDG_CACHE_HOME")
# PYTHONPATH must not stand in for the client's modules.
PYTHON_OPTIONS = ("-E",)
# Python exits with 2 if its script is missing or an option such as -P is too new for it, and from a hook that blocks
# the prompt. Windows that are still open after `disconnect` go on calling their hooks. The first entry of the path is
# the project's folder, from which nothing may be imported.
RUN_IF_THERE = (
    "import sys; del sys.path[0]; import os; engram = sys.argv.pop(1); "
    "os.path.exists(engram) and exec(open(engram, 'rb').read())"
)


def folder() -> Path:
    """A marketplace with one plugin in it.

    Python from the Microsoft Store has a private view of AppData, so other programs are given real paths.
    """
    return (data_home() / "claude-code").resolve()


def python() -> str:
    """Only the folder is resolved: a virtual environment's Python is a link, and the Store's own is an alias."""
    program = Path(sys.executable)
    return str(program.parent.resolve() / program.name) if sys.platform == "win32" else sys.executable


def server() -> dict[str, Any]:
    return {"command": python(), "args": [*PYTHON_OPTIONS, str(folder() / LAUNCHER), "mcp"]}


def start_hook() -> dict[str, Any]:
    """The hook that Claude Code runs at the start of a conversation, as it was written."""
    return dict(read_object(folder() / "plugin" / HOOKS)["hooks"]["SessionStart"][0]["hooks"][0])


def write() -> None:
    for made in (data_home(), data_home() / "claude-code"):  # A redirected folder has no real path before it exists.
        made.mkdir(mode=0o700, parents=True, exist_ok=True)
    files = _shipped()
    launcher = _filled_in(files.pop(LAUNCHER))
    files[SERVERS] = _dump({"mcpServers": {NAME: server()}})
    files[HOOKS] = _dump(_with_this_client(json.loads(files[HOOKS])))
    # Claude Code keeps a copy of each version, so other contents need another version.
    digest = hashlib.sha256(_dump(files).encode()).hexdigest()[:8]
    manifest = json.loads(files[MANIFEST]) | {"version": f"{engram.__version__}-h{digest}"}
    files[MANIFEST] = _dump(manifest)
    marketplace = {
        "name": MARKETPLACE,
        "description": "Written by `engram connect`",
        "owner": manifest["author"],
        "plugins": [{"name": NAME, "description": manifest["description"], "source": "./plugin"}],
    }
    plugin = folder() / "plugin"
    wanted = {plugin / name: text for name, text in files.items()}
    wanted |= {folder() / LAUNCHER: launcher, folder() / ".claude-plugin" / "marketplace.json": _dump(marketplace)}
    for path, text in wanted.items():
        write_private(path, text)
    for path in list(plugin.rglob("*")):
        if path.is_file() and path not in wanted:
            path.unlink()


def _shipped() -> dict[str, str]:
    """The wheel has it inside the package, and a clone beside it."""
    source = PACKAGE / "plugin" if (PACKAGE / "plugin").is_dir() else PACKAGE.parent / "plugin"
    paths = [path for path in sorted(source.rglob("*")) if path.suffix in (".json", ".md")] + [source / LAUNCHER]
    return {path.relative_to(source).as_posix(): path.read_text(encoding="utf-8") for path in paths}


def _filled_in(launcher: str) -> str:
    given = [name for name in PATH_VARIABLES if os.environ.get(name)]
    environment = {name: str(Path(os.environ[name]).expanduser().absolute()) for name in given}
    values = f"ROOT = {str(PACKAGE.parent)!r}\nENVIRONMENT = {environment!r}\n"
    return launcher.replace('ROOT = ""\nENVIRONMENT = {}\n', values)


def _with_this_client(configuration: dict[str, Any]) -> dict[str, Any]:
    for groups in configuration["hooks"].values():
        for hook in (hook for group in groups for hook in group["hooks"]):
            hook["command"] = python()
            hook["args"] = [*PYTHON_OPTIONS, "-c", RUN_IF_THERE, str(folder() / LAUNCHER), *hook["args"]]
    return configuration


def _dump(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"
