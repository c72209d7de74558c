"""The entry point. The client's commands are picked out first, so that they load only the standard library."""

import gc
import importlib
import sys

CLIENT_COMMANDS = {
    "mcp": "engram.client.bridge",
    "hook": "engram.client.capture.hook",
    "import": "engram.client.capture.importer",
    "capture": "engram.client.capture.controls",
    "connect": "engram.client.connect",
    "disconnect": "engram.client.disconnect",
}


def main() -> None:
    if sys.argv[1:2] == ["hook"]:
        gc.disable()  # It lives for milliseconds, and collecting would only add to them.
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
