"""The entry point. The client's commands are picked out first, so that they load only the standard library.

An older Python must be able to parse this file, so that it can say which version is needed.
"""

import gc
import importlib
import os
import sys
from contextlib import suppress

from engram import __version__

OLDEST_PYTHON = (3, 11)
CLIENT_COMMANDS = {
    "mcp": "engram.client.mcp.bridge",
    "hook": "engram.client.capture.hook",
    "import": "engram.client.importing.command",
    "capture": "engram.client.capture.capture_command",
    "connect": "engram.client.setup.connect",
    "disconnect": "engram.client.setup.disconnect",
    "backup": "engram.backup",
    "restore": "engram.restore",
}


def _hook() -> None:
    """A hook runs for milliseconds, so it skips garbage collection and the interpreter's shutdown."""
    gc.disable()
    status = importlib.import_module(CLIENT_COMMANDS["hook"]).main(sys.argv[2:])
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(status)


def _refuse_old_python() -> None:
    needed, found = (".".join(map(str, version[:2])) for version in (OLDEST_PYTHON, sys.version_info))
    message = (
        f"Engram needs Python {needed} or later, and {sys.executable} is {found}. Install Engram with uv, which "
        "brings its own Python, or with a newer Python, and run `engram connect` from there."
    )
    if sys.argv[1:2] != ["hook"]:
        sys.exit(f"engram: {message}")
    import json

    # Claude Code shows only this field, and once in a conversation is enough. Any status but 0 might block it.
    if b'"SessionStart"' in sys.stdin.buffer.read() and "--wait" not in sys.argv:
        print(json.dumps({"systemMessage": message}))
    else:
        print(f"engram: {message}", file=sys.stderr)
    sys.exit(0)


def main() -> None:
    if sys.version_info < OLDEST_PYTHON:
        _refuse_old_python()
    if sys.argv[1:2] == ["hook"]:
        _hook()
    if len(sys.argv) > 1 and sys.argv[1] in CLIENT_COMMANDS:
        sys.exit(importlib.import_module(CLIENT_COMMANDS[sys.argv[1]]).main(sys.argv[2:]))
    try:
        from engram.cli import engram
    except ModuleNotFoundError as error:
        commands = ", ".join(CLIENT_COMMANDS)
        if sys.argv[1:] in ([], ["-h"], ["--help"], ["--version"]):
            print(f"engram {__version__}, the client alone. Its commands, each with --help: {commands}.")
            return
        sys.exit(
            f"engram: this command needs the full install ({error.name} is missing). Run it on the daemon's machine, "
            f"or install the whole clone here. These work without it: {commands}."
        )
    engram(prog_name="engram")


if __name__ == "__main__":
    main()
