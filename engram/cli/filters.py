"""The options that choose memories, shared by `search` and `forget`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Run = TypeVar("Run", bound=Callable[..., Any])

_OPTIONS = [
    click.option("--type", multiple=True, help="Such as image, note or touch."),
    click.option("--source", help="Such as camera, user or sensor."),
    click.option("--tags", "--tag", "tags", multiple=True, metavar="A,B", help="Every one must be present."),
    click.option("--from", "since", metavar="TIME", help='Not before this: a date, "yesterday", "3 days ago".'),
    click.option("--to", "until", metavar="TIME", help="Not after this; a bare date includes that day."),
    click.option("--at", metavar="PERIOD", help='Within this: "last Tuesday", "March".'),
    click.option("--by", type=click.Choice(["happened", "stored"]), help="Which time those three apply to."),
    click.option("--project", help="Only this project."),
    click.option("--session", help="Only this conversation."),
    click.option("--file", metavar="PATH", help="Only work on this file, and stored files of that name."),
    click.option("--near", metavar="LAT,LON|PLACE", help="Only what happened near here."),
    click.option("--radius-km", type=float, help="How near; 10 by default."),
]


def filter_options(run: Run) -> Run:
    for option in reversed(_OPTIONS):
        run = option(run)
    return run
