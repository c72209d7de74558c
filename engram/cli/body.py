"""Commands that move the body and read its senses."""

from pathlib import Path
from typing import Any

import click

from engram.cli.command import Output, command
from engram.client import locate
from engram.client.http import memory_path, with_parameters
from mcp_server import render

LISTEN_WAIT_SECONDS = 300.0  # A Pi may have to finish speaking, listen, load the model and transcribe.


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
    """Wag the tail, in a STYLE such as happy, excited, gentle or droop."""
    result = locate.find().post("/api/wag", {"style": style, "seconds": seconds})
    return Output(result, render.wag(result))


@command()
@click.argument("name", required=False)
@click.option("--color", help="Instead of a mood: a CSS name or #rrggbb.")
@click.option("--pattern", help="How the colour moves, such as breathe, pulse or spin.")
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
@click.argument("text", nargs=-1, required=True)
@click.option("--dry-run", is_flag=True, help="Change nothing and say nothing; only show the reply.")
@click.option("--typed", is_flag=True, help="Count it as your own word, not as heard in the room.")
def ask(text: tuple[str, ...], dry_run: bool, typed: bool) -> Output:
    """Give a spoken command as text, such as "where is my mug?"."""
    answer = locate.find().post("/api/command", {"text": " ".join(text), "dry_run": dry_run, "heard": not typed})
    return Output(answer, answer["reply"])


@command()
@click.option("--seconds", type=float, help="For how long at most, up to 30; by default hearing.max_seconds.")
def listen(seconds: float | None) -> Output:
    """Print the next sentence that the microphone hears. It is neither obeyed nor stored."""
    result = locate.find().post("/api/listen", {"seconds": seconds}, seconds=LISTEN_WAIT_SECONDS)
    return Output(result, render.heard(result))


@command()
def sense() -> Output:
    """Show the climate, the last touches, the mood and each part's state."""
    state = locate.find().get("/api/sense")
    return Output(state, render.sense(state))


@command()
@click.argument("switch", type=click.Choice(["on", "off"], case_sensitive=False), required=False)
def privacy(switch: str | None) -> Output:
    """Turn privacy on, which keeps the camera and the microphone off, or off; with no argument, tell which it is."""
    daemon = locate.find()
    state = daemon.post("/api/privacy", {"on": switch == "on"}) if switch else daemon.get("/api/privacy")
    by_touch = " It was set by touch, so only a long hold lifts it." if state["by"] == "touch" else ""
    return Output(state, f"Privacy is on: the camera is off.{by_touch}" if state["on"] else "Privacy is off.")


@command()
@click.argument("text", nargs=-1)
@click.option("--at", metavar="TIME", help='Once: "in 20 minutes", "tomorrow 9:00".')
@click.option("--every", metavar="SCHEDULE", help='Again and again: "weekdays at 9", "2 hours".')
@click.option("--when-seen", metavar="THING", help='When the camera sees this: "a cat on the desk".')
@click.option("--when-touched", is_flag=True, help="At the next touch.")
@click.option("--when-climate", metavar="LINE", help='When the room crosses this: "temperature > 28".')
@click.option("--project", help="The project it belongs to.")
@click.option("--cancel", metavar="ID", help="Cancel this one.")
def remind(text: tuple[str, ...], **options: Any) -> Output:
    """Set or cancel a reminder or a watch; with no argument, list them."""
    triggers = [name for name, value in options.items() if value and name not in ("project", "cancel")]
    if text and not triggers and not options["cancel"]:
        raise click.UsageError("Say when, with --at, --every, --when-seen, --when-touched or --when-climate.")
    answer = locate.find().post("/api/reminders", {"text": " ".join(text) or None, **options})
    return Output(answer, render.reminders(answer))


@command()
@click.option("--from", metavar="TIME", help="The start; by default, a day ago.")
@click.option("--to", metavar="TIME", help="The end; a bare date includes that day.")
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Also save a plot here, as PNG.")
def climate(out: Path | None, **period: str | None) -> Output:
    """Show the room's lowest, highest and mean temperature and humidity."""
    daemon = locate.find()
    history = daemon.get("/api/climate", period)
    if out:
        with daemon.exchange("GET", with_parameters("/api/climate/plot", period)) as plot:
            out.write_bytes(plot.read())
    return Output(history, render.climate(history))
