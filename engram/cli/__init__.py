"""The command line. Each command is a thin client of a route, and imports what is heavy only when it runs."""

import importlib
import pkgutil

import click

from engram import __version__


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, message="engram %(version)s")
def engram() -> None:
    """A body and a long memory for Claude. Start with `engram serve`."""


for module in pkgutil.iter_modules(__path__, f"{__name__}."):
    for value in vars(importlib.import_module(module.name)).values():
        if isinstance(value, click.Command):
            value.short_help = (value.help or "").partition("\n")[0]  # Or the list cuts it off.
            engram.add_command(value)
