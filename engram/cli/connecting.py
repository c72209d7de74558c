"""Commands that the client runs by itself. They stand here so that `--help` lists them."""

import click

PASS_ON = {"ignore_unknown_options": True, "help_option_names": []}


@click.command(context_settings=PASS_ON)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def connect(arguments: tuple[str, ...]) -> None:
    """Connect Claude Code and Claude Desktop to a daemon."""
    from engram.client.connect import main

    raise SystemExit(main(arguments))


@click.command(context_settings=PASS_ON)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def disconnect(arguments: tuple[str, ...]) -> None:
    """Undo `engram connect`. Memories stay."""
    from engram.client.disconnect import main

    raise SystemExit(main(arguments))
