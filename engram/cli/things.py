"""Commands about the things in pictures."""

from typing import Any

import click

from engram.cli.command import Output, command
from engram.client import locate
from mcp_server import render


@command()
@click.argument("name", required=False)
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--box", metavar="L,T,R,B", help="Where it is, as shares of the picture from 0 to 1.")
@click.option("--wrong", is_flag=True, help="What that picture shows is not it.")
@click.option("--forget", is_flag=True, help="Forget the thing, and keep its pictures.")
def teach(ids: tuple[str, ...], **options: Any) -> Output:
    """Teach a thing or a pet by name, from pictures of it. With no NAME, list those taught."""
    if options["box"] and len(ids) > 1:
        raise click.UsageError("A box belongs to one picture; teach them one at a time.")
    daemon, given = locate.find(), {name: value for name, value in options.items() if value}
    answers = [daemon.post("/api/things", given | {"id": picture}, seconds=120) for picture in ids or [None]]
    return Output(answers[-1], render.things(answers[-1]))


@command()
@click.option("--start", is_flag=True, help="Examine them, behind all other work.")
def examine(start: bool) -> Output:
    """Say what it would cost to examine a large library of photographs for small things."""
    cost = locate.find().post("/api/examine", {"start": start})
    if not cost["photographs"]:
        return Output(cost, "No ingested photograph is left out.")
    return Output(
        cost,
        f"{'Examining' if start else 'Not examined:'} {cost['photographs']:,} photographs. That takes about "
        f"{cost['hours_on_a_pi']:g} hours on a Pi 4, and {cost['megabytes']:,} MB."
        + ("" if start else " Add --start to begin."),
    )
