"""What all commands share: `--json`, and failures as one line."""

import functools
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import click

from engram.client.errors import Failure, in_words
from engram.client.output import printable, warn

_DASHED_TEXT = re.compile(r"-[^=\s]*\s")


@dataclass(frozen=True)
class Output:
    """An answer as JSON data and as text. A `failure` is printed after it, and makes the exit status 1."""

    data: Any
    text: str
    failure: str | None = None


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """No option has a space in its name, so "- buy milk" is text, and needs no `--` before it."""
        options = (option for option in self.params if isinstance(option, click.Option) and not option.is_flag)
        take_a_value = {name for option in options for name in option.opts}
        texts = [
            argument
            for before, argument in pairwise(["", *args])
            if _DASHED_TEXT.match(argument) and before not in take_a_value
        ]
        if texts and "--" not in args:
            args = [*(argument for argument in args if argument not in texts), "--", *texts]
        return super().parse_args(ctx, args)


def command(name: str | None = None) -> Callable[[Callable[..., Output | None]], click.Command]:
    def decorate(run: Callable[..., Output | None]) -> click.Command:
        @functools.wraps(run)
        def report(as_json: bool, **arguments: Any) -> None:
            click.get_current_context().meta["json"] = as_json
            try:
                output = run(**arguments)
            except (Failure, OSError) as error:
                output = Output({"error": in_words(error)}, "", in_words(error))
            if output and (as_json or output.text):
                click.echo(json.dumps(output.data, indent=2) if as_json else printable(output.text))
            if output and output.failure:
                warn(output.failure)
                raise SystemExit(1)

        built = click.command(name, cls=_Command)(report)
        built.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print JSON."))
        return built

    return decorate


def wants_json() -> bool:
    return bool(click.get_current_context().meta["json"])
