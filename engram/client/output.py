"""What commands print: text that is safe for a terminal, `--json`, and failures as one line."""

import argparse
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from engram.client.errors import Failure, in_words

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass
class Report:
    """The result of a command with several steps. If one step fails, the others still run."""

    facts: dict[str, Any]
    done: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    @contextmanager
    def step(self) -> Iterator[None]:
        try:
            yield
        except (Failure, OSError) as error:
            self.failures.append(in_words(error))

    def show(self, *, as_json: bool) -> int:
        """Returns the exit status."""
        if as_json:
            error = {"error": " ".join(self.failures)} if self.failures else {}
            print(json.dumps(self.facts | {"notes": self.notes} | error, indent=2))
        else:
            for line in self.done + self.notes:
                print(printable(line), flush=True)
        for failure in self.failures:
            warn(failure)
        return 1 if self.failures else 0


def parser(name: str, description: str, json_help: str = "print JSON") -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(prog=f"engram {name}", description=description)
    made.add_argument("--json", action="store_true", help=json_help)
    return made


def report(run: Callable[[], tuple[dict[str, Any], str]], as_json: bool) -> int:
    """Runs a command with one step, prints its data or its text, and returns the exit status."""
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


def printable(text: str) -> str:
    """Drops control characters, with which stored text could drive the terminal, and replaces what it cannot encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return _CONTROL.sub("", text).encode(encoding, errors="replace").decode(encoding)
