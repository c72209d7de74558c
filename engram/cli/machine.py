"""Commands that act on this machine, and start no daemon behind the owner's back."""

from contextlib import closing
from pathlib import Path

import click

from engram.cli.command import Output, command, wants_json
from engram.client import local, locate, places
from engram.client.errors import Failure


@command()
@click.option("--host", help="The address to listen on: 127.0.0.1 by default, 0.0.0.0 for the whole network.")
@click.option("--port", type=click.IntRange(0, 65535), help="37780 by default; 0 takes a free one.")
@click.option("--body", type=click.Choice(["auto", "pi", "sim", "none"]), help="auto simulates only off a Pi.")
@click.option(
    "--camera-source",
    type=click.Path(exists=True, resolve_path=True, path_type=Path),
    metavar="FOLDER|VIDEO",
    help="What the simulated camera sees.",
)
@click.option("--background", is_flag=True, hidden=True)
def serve(host: str | None, port: int | None, body: str | None, camera_source: Path | None, background: bool) -> None:
    """Run the daemon."""
    from engram import daemon
    from engram.settings import Settings

    settings = Settings(
        places.data_home(), server={"host": host, "port": port}, body={"mode": body, "camera_source": camera_source}
    )
    daemon.serve(settings, background=background, as_json=wants_json())


@command()
def stop() -> Output:
    """End the daemon that a client started in the background."""
    if local.stop(places.data_home()):
        return Output({"stopped": True}, "Stopped.")
    if daemon := locate.configured():
        raise Failure(f"The daemon at {daemon.url} is not a client's to stop. There, run `sudo systemctl stop engram`.")
    return Output({"stopped": False}, "No daemon is running.")


@command()
def token() -> Output:
    """Show the token that clients need."""
    from engram.tokens import current_token

    current = current_token(places.data_home())
    return Output({"token": current}, current)


@command()
def models() -> Output:
    """Fetch and prepare the models now, instead of in the background."""
    from engram.downloads import showing_downloads
    from engram.settings import Settings
    from memory.heavy import heavy_worker
    from memory.index.encoders import downloads, models_in_use
    from memory.models import ModelUnavailable, Shelf

    settings = Settings(places.data_home()).memory
    wanted = models_in_use(settings)
    with closing(heavy_worker()) as heavy:
        shelf = Shelf(settings.models_folder, heavy)
        try:
            with showing_downloads(lambda: downloads(shelf, wanted)):
                folders = {model.title: str(shelf.fetch(model)) for model in wanted}
        except ModelUnavailable as error:
            raise Failure(str(error)) from None
    return Output({"models": folders}, "\n".join(f"The {title} is ready in {path}." for title, path in folders.items()))


@command()
def mcp() -> None:
    """Speak MCP on standard input and output, bridged to the daemon."""
    from engram.client import bridge

    bridge.main([])
