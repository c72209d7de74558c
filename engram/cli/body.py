"""Commands that move the body and read its senses."""

from pathlib import Path

import click

from engram.cli.command import Output, command
from engram.client import locate
from engram.client.daemon import memory_path
from mcp_server import render


@command()
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Also save the picture here, as JPEG.")
@click.option("--note", help="Words to store with the picture.")
def look(out: Path | None, note: str | None) -> Output:
    """Take a picture and remember it."""
    daemon = locate.find()
    record = daemon.post("/api/look", {"note": note})
    if out:
        with daemon.exchange("GET", memory_path(record["id"]) + "/asset") as picture:
            out.write_bytes(picture.read())
    return Output(record, render.look(record))


@command()
@click.argument("style", required=False)
@click.option("--seconds", type=float, help="For how long; by default the gesture's own length.")
def wag(style: str | None, seconds: float | None) -> Output:
    """Wag the tail."""
    result = locate.find().post("/api/wag", {"style": style, "seconds": seconds})
    return Output(result, render.wag(result))


@command()
@click.argument("name", required=False)
@click.option("--color", help="Instead of a mood: a CSS name or #rrggbb.")
@click.option("--pattern", help="How the colour moves.")
def mood(name: str | None, color: str | None, pattern: str | None) -> Output:
    """Show a mood on the ring, such as happy, calm or off."""
    if not name and not color:
        raise click.UsageError("Name a mood, such as happy, or give --color.")
    result = locate.find().post("/api/mood", {"mood": name, "color": color, "pattern": pattern})
    return Output(result, render.mood(result))


@command()
@click.argument("text", nargs=-1, required=True)
@click.option("--interrupt", is_flag=True, help="Cut off what is being said.")
def say(text: tuple[str, ...], interrupt: bool) -> Output:
    """Say something aloud."""
    result = locate.find().post("/api/speak", {"text": " ".join(text), "interrupt": interrupt})
    return Output(result, render.speech(result))


@command()
def sense() -> Output:
    """Show the climate, the last touches, the mood and each part's state."""
    state = locate.find().get("/api/sense")
    return Output(state, render.sense(state))
