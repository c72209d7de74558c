"""What all commands share: `--json`, and failures as one line."""

import functools
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import click

from engram.client.errors import Failure

# Stored text must not be able to drive the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Output:
    """An answer in both forms. A `failure` is told after it, and makes the exit status 1."""

    data: Any
    text: str
    failure: str | None = None


def command(name: str | None = None) -> Callable[[Callable[..., Output | None]], click.Command]:
    def decorate(run: Callable[..., Output | None]) -> click.Command:
        @functools.wraps(run)
        def report(as_json: bool, **arguments: Any) -> None:
            click.get_current_context().meta["json"] = as_json
            try:
                output = run(**arguments)
            except (Failure, OSError) as error:
                output = Output({"error": _reason(error)}, "", _reason(error))
            if output and (as_json or output.text):
                click.echo(json.dumps(output.data, indent=2) if as_json else printable(output.text))
            if output and output.failure:
                click.echo(f"engram: {printable(output.failure)}", err=True)
                raise SystemExit(1)

        built = click.command(name)(report)
        built.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."))
        return built

    return decorate


def wants_json() -> bool:
    return bool(click.get_current_context().meta["json"])


def printable(text: str) -> str:
    return _CONTROL.sub("", text).encode(errors="replace").decode()


def _reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error)
