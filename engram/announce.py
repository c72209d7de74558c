"""What `serve` prints once it takes calls: where it is, and how to connect Claude."""

import ipaddress
import json
import socket
import sys
from pathlib import Path

from engram import __version__

BODIES = {"real": "a real body", "simulated": "a SIMULATED body", "none": "no body"}


def local_url(host: str, port: int) -> str:
    """The address for clients on this machine."""
    if ipaddress.ip_address(host).is_unspecified:
        host = "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def public_url(host: str, port: int) -> str:
    """The address for clients on other machines, if it listens for them."""
    if ipaddress.ip_address(host).is_unspecified:
        return f"http://{socket.gethostname().partition('.')[0]}.local:{port}"
    return local_url(host, port)


def ready(host: str, port: int, token: str, home: Path, body: str, *, as_json: bool) -> None:
    url = public_url(host, port)
    if as_json:
        print(json.dumps({"url": url, "version": __version__, "body": body, "home": str(home)}), flush=True)
        return
    # Anywhere but a terminal this ends up in a log, which is no place for the token.
    shown = token if sys.stdout.isatty() else "TOKEN"
    lines = [
        f"Engram {__version__} is listening at {url}, with {BODIES[body]}.",
        f"Memories are kept in {home}.",
        "",
        "Connect Claude Code" + (":" if shown == token else " (`engram token` shows TOKEN):"),
        f'  claude mcp add --transport http --scope user engram {url}/mcp --header "Authorization: Bearer {shown}"',
    ]
    if ipaddress.ip_address(host).is_loopback:
        lines.append("Only this machine can connect. To let a laptop in, add --host 0.0.0.0.")
    print("\n".join(lines), flush=True)
