"""Commands that act on this machine, and never start a background daemon."""

import gc
import os
from pathlib import Path

import click

from engram.cli.command import Output, command, wants_json
from engram.client import local, locate, paths, service
from engram.client.errors import Failure
from engram.daemon.startup_message import ListenAddress, how_to_connect, viewer_link


@command()
@click.option("--host", help="The address to listen on: 127.0.0.1 by default, 0.0.0.0 for the whole network.")
@click.option("--lan", is_flag=True, help="Listen on the whole network, unless server.host says otherwise.")
@click.option("--port", type=click.IntRange(0, 65535), help="37780 by default; 0 takes a free one.")
@click.option("--body", type=click.Choice(["auto", "pi", "sim", "none"]), help="auto simulates only off a Pi.")
@click.option(
    "--camera-source",
    type=click.Path(exists=True, resolve_path=True, path_type=Path),
    metavar="FOLDER|VIDEO",
    help="What the simulated camera sees.",
)
@click.option("--background", is_flag=True, hidden=True)
def serve(
    host: str | None, lan: bool, port: int | None, body: str | None, camera_source: Path | None, background: bool
) -> None:
    """Run the daemon."""
    # Before numpy loads. Its threads would spin on every core after each small product of a search.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()  # Until the daemon is imported, which saves a tenth of that time.
    from engram.daemon.serve import run_daemon
    from engram.settings import Settings

    server_flags, body_flags = {"host": host, "port": port}, {"mode": body, "camera_source": camera_source}
    settings = Settings(paths.data_home(), lan=lan, server=server_flags, body=body_flags)
    run_daemon(settings, background=background, as_json=wants_json())


@command()
def stop() -> Output:
    """End the daemon that a client started in the background."""
    if local.stop(paths.data_home()):
        return Output({"stopped": True}, "Stopped.")
    if daemon := locate.configured():
        raise Failure(
            f"The daemon at {daemon.url} is not a client's to stop. On its machine: `sudo systemctl stop engram`."
        )
    return Output({"stopped": False}, "No daemon is running.")


@command()
@click.option("--rotate", is_flag=True, help="Replace it. The old one stops working at once, with no restart.")
@click.option("--connect", is_flag=True, help="Show the whole line that connects Claude Code on another machine.")
def token(rotate: bool, connect: bool) -> Output:
    """Show or replace the token that clients need."""
    from engram.daemon.tokens import current_token, rotate_token

    home = service.machine_home()
    listening = listen_address(home) if connect else None
    current = rotate_token(home) if rotate else current_token(home)
    if rotate:
        click.echo("The old token no longer works. Give this one to the clients on other machines.", err=True)
    if listening is None:
        return Output({"token": current}, current)
    facts = {"token": current, "url": listening.public_url, "fingerprint": listening.fingerprint}
    return Output(facts, "\n".join(["Connect Claude Code:", *how_to_connect(listening, current)]))


def listen_address(home: Path) -> ListenAddress:
    """Where the daemon listens, or else where it will."""
    from engram.daemon import tls
    from engram.settings import Settings

    address = paths.read_object(home / paths.ADDRESS)
    if "host" in address and local.running(home):
        return ListenAddress(address["host"], address["port"], address["fingerprint"], address["name"])
    server = Settings(home, lan=paths.is_service_home(home)).server
    return tls.listen_address(server.host, server.port, tls.identity(home, server))


@command()
def models() -> Output:
    """Fetch and prepare the models now, instead of in the background."""
    from engram.daemon.download_progress import showing_downloads
    from engram.settings import Settings
    from memory.api import ModelUnavailable, fetch_models

    if installed := service.installed():
        refusal = "The service keeps its own models, and fetches them itself. To do it now: `sudo engram models`."
        service.become_its_user(installed, refusal)
    everything = Settings(service.machine_home())
    settings, voice = everything.memory, everything.config.voice
    try:
        fetched = fetch_models(settings, showing_downloads, voice=voice.driver == "piper" and not voice.piper_model)
    except ModelUnavailable as error:
        raise Failure(str(error)) from None
    folders = {title: str(path) for title, path in fetched.items()}
    return Output({"models": folders}, "\n".join(f"The {title} is ready in {path}." for title, path in folders.items()))


@command()
@click.option("--open", "launch", is_flag=True, help="Open it in this machine's browser as well.")
def viewer(launch: bool) -> Output:
    """Show the link that opens the creature and its memory in a browser. It holds the token."""
    from engram.daemon.tokens import current_token

    if daemon := locate.named():
        link = viewer_link(daemon.url, daemon.token)
    else:
        home = service.machine_home()
        link = viewer_link(listen_address(home).public_url, current_token(home))
    if launch:
        click.launch(link)
    return Output({"link": link}, link)
