"""The entry point. The client's commands are picked out first, so that they load only the standard library."""

import gc
import importlib
import os
import sys
from contextlib import suppress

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


def main() -> None:
    if sys.argv[1:2] == ["hook"]:
        _hook()
    if len(sys.argv) > 1 and sys.argv[1] in CLIENT_COMMANDS:
        sys.exit(importlib.import_module(CLIENT_COMMANDS[sys.argv[1]]).main(sys.argv[2:]))
    try:
        from engram.cli import engram
    except ModuleNotFoundError as error:
        sys.exit(
            f"engram: this command needs the full install ({error.name} is missing); run `pip install .` in the "
            f"clone. These work without it: {', '.join(CLIENT_COMMANDS)}."
        )
    engram(prog_name="engram")


if __name__ == "__main__":
    main()
