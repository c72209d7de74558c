"""The checks that every request passes, whatever its route: Host, Origin, then the token."""

import hmac
import ipaddress
import socket
from collections.abc import Callable, Iterable
from urllib.parse import urlsplit

import psutil
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

OPEN_PATHS = frozenset({"/health"})


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": message}, status, headers)


class Guard:
    """Host and Origin keep out web pages, which can reach a private address from the owner's own browser."""

    def __init__(self, app: ASGIApp, token: Callable[[], str], allowed_hosts: Iterable[str]) -> None:
        self._app = app
        self._token = token
        machine = socket.gethostname()
        short = machine.partition(".")[0]
        names = ["localhost", "raspberrypi", "raspberrypi.local", machine, short, f"{short}.local", *allowed_hosts]
        self._names = {name.lower().rstrip(".") for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = self._check(scope) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send)

    def _check(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host, port = _split(f"//{headers.get('host', '')}")
        if not self._is_this_machine(host):
            return refusal(421, f"Host {host[:100]!r} is not this machine. If it is, add it to server.allowed_hosts.")
        if (origin := headers.get("origin")) is not None:
            origin_host, origin_port = _split(origin)
            if origin_port != port or not self._is_this_machine(origin_host):
                return refusal(403, f"Origin {origin[:100]!r} is refused: other web pages may not call Engram.")
        if scope["path"] not in OPEN_PATHS and not self._has_token(headers):
            message = "The token is missing or wrong. `engram token` on the daemon's machine shows it."
            return refusal(401, message, {"WWW-Authenticate": "Bearer"})
        return None

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), self._token().encode())

    def _is_this_machine(self, host: str) -> bool:
        if host in self._names:
            return True
        try:
            address = ipaddress.ip_address(host.partition("%")[0])
        except ValueError:
            return False
        # Looked up each time, because Wi-Fi may come up or be renumbered long after the start.
        return address.is_loopback or any(
            own.address.partition("%")[0] == str(address) for card in psutil.net_if_addrs().values() for own in card
        )


def _split(url: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(url)
        return ("", None) if "@" in parts.netloc else ((parts.hostname or "").rstrip("."), parts.port)
    except ValueError:
        return "", None
