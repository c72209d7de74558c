"""What the client's own commands share with the rest: `--json`, and failures as one line."""

import argparse
import json
import sys
from collections.abc import Callable

from engram.client.capture.state import Json
from engram.client.errors import Failure, in_words
from engram.client.output import printable


def parser(name: str, description: str) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(prog=f"engram {name}", description=description)
    made.add_argument("--json", action="store_true", help="print JSON")
    return made


def report(run: Callable[[], tuple[Json, str]], as_json: bool) -> int:
    """The exit status."""
    try:
        data, text = run()
    except (Failure, OSError) as error:
        if as_json:
            print(json.dumps({"error": in_words(error)}, indent=2))
        warn(in_words(error))
        return 1
    except KeyboardInterrupt:
        warn("Interrupted. Running it again goes on from here.")
        return 130
    print(json.dumps(data, indent=2) if as_json else printable(text))
    return 0


def warn(text: str) -> None:
    print(f"engram: {printable(text)}", file=sys.stderr)
