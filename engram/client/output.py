"""What a client's command tells the owner. One step's failure does not keep the others from being done."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from engram.client.errors import Failure, in_words


@dataclass
class Report:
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
            print(f"engram: {printable(failure)}", file=sys.stderr)
        return 1 if self.failures else 0


def printable(text: str) -> str:
    """Some of it comes from the network, and must not drive the terminal or upset a narrow encoding."""
    encoding = sys.stdout.encoding or "utf-8"
    kept = "".join(character for character in text if character.isprintable() or character == "\n")
    return kept.encode(encoding, errors="replace").decode(encoding)
