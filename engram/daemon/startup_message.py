"""Telling the owner where the daemon is, and how to connect Claude."""

import ipaddress
import json
import socket
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from engram import __version__

BODIES = {"real": "a real body", "simulated": "a SIMULATED body", "none": "no body"}
NOT_ENCRYPTED = (
    "HTTP on your network is not encrypted: whoever can listen there can read the token and the memories.\n"
    "To encrypt it, install with --tls, or run `engram config set server.tls true` and restart."
)


@dataclass(frozen=True)
class ListenAddress:
    """Where a daemon listens. It has a `fingerprint` if it speaks TLS, and `name` is the one on its certificate."""

    host: str
    port: int
    fingerprint: str | None = None
    name: str | None = None

    @property
    def local_url(self) -> str:
        return self._url({"0.0.0.0": "127.0.0.1", "::": "127.0.0.1"}.get(self.host, self.host))

    @property
    def public_url(self) -> str:
        if self.host not in ("0.0.0.0", "::"):
            return self.local_url
        return self._url(self.name or f"{socket.gethostname().partition('.')[0]}.local")

    @property
    def is_private(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def _url(self, host: str) -> str:
        return f"{'https' if self.fingerprint else 'http'}://{f'[{host}]' if ':' in host else host}:{self.port}"


def viewer_link(url: str, token: str) -> str:
    """A browser sends nothing after the `#`, so the token is in no request's address."""
    return f"{url}/#token={quote(token, safe='')}"


def how_to_connect(address: ListenAddress, token: str) -> list[str]:
    url = address.public_url
    pin = f" --fingerprint {address.fingerprint}" if address.fingerprint else ""
    lines = [
        f"  engram connect {url} --token {token}{pin}",
        "A laptop gets that command from `uv tool install ./laptop` or `pipx install ./laptop`, in a clone.",
    ]
    # Claude Code cannot pin a certificate by itself.
    if not pin:
        lines += [
            "Or, for the tools alone, with no memory of conversations:",
            f'  claude mcp add --transport http --scope user engram {url}/mcp --header "Authorization: Bearer {token}"',
        ]
    if address.is_private:
        lines.append("Only this machine can connect. To let a laptop in, start `engram serve` with --host 0.0.0.0.")
    elif not address.fingerprint:
        lines.append(NOT_ENCRYPTED)
    return lines


def ready(address: ListenAddress, token: str, home: Path, body: str, *, as_json: bool) -> None:
    url = address.public_url
    if as_json:
        facts = {"url": url, "version": __version__, "body": body, "home": str(home)}
        print(json.dumps(facts | {"fingerprint": address.fingerprint}), flush=True)
        return
    # Anywhere but a terminal this ends up in a log, which is no place for the token.
    shown = token if sys.stdout.isatty() else "TOKEN"
    lines = [
        f"Engram {__version__} is listening at {url}, with {BODIES[body]}.",
        f"Memories are kept in {home}.",
        "",
        "See it in a browser" + (":" if shown == token else " (`engram viewer` shows the whole link):"),
        f"  {viewer_link(url, shown)}",
        "",
        "Connect Claude Code" + (":" if shown == token else " (`engram token` shows TOKEN):"),
        *how_to_connect(address, shown),
    ]
    print("\n".join(lines), flush=True)
