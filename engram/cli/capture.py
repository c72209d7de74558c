"""Capturing Claude Code. These run without click, from `engram.__main__`; they stand here to be listed."""

import click

from engram.cli.command import Output, command


@command()
def hook() -> None:
    """Take one Claude Code hook payload on standard input."""
    from engram.client.capture.hook import main

    main([])


@command("import")
@click.argument("paths", nargs=-1)
@click.option("--again", is_flag=True, help="Also read what has not changed since the last import.")
def import_transcripts(paths: tuple[str, ...], again: bool) -> Output:
    """Read Claude Code's existing transcripts into the memory."""
    from engram.client.capture import importer

    return Output(*importer.run(paths, again))


@command()
@click.argument("action", type=click.Choice(["status", "pause", "resume", "exclude", "include"]), default="status")
@click.argument("folder", required=False)
def capture(action: str, folder: str | None) -> Output:
    """Pause or resume the capture of Claude Code, or exclude a project."""
    from engram.client.capture import controls

    return Output(*controls.control(action, folder))
