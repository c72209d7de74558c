"""The link that opens the viewer."""

import click

from engram.cli.command import Output, command
from engram.cli.local import listen_address
from engram.client import locate, service
from engram.daemon.startup_message import viewer_link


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
