"""The checks that every request passes, whatever its route: Host, Origin, the token or cookie, then rate and size."""

import hmac
import ipaddress
import socket
import time
from collections.abc import Callable
from urllib.parse import urlsplit

import psutil
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from mcp_server import cookie
from mcp_server.routes.parsing import MAX_BODY_BYTES, TOO_LARGE
from mcp_server.settings import ServerSettings

OPEN_PATHS = frozenset({"/health", "/"})
# The viewer's own files, which hold nothing of the owner's.
OPEN_FOLDER = "/viewer/"
# These write their body to disk as it comes, under `storage.max_file_mb` or, for an archive, the free space.
UPLOAD_PATHS = frozenset({"/api/files", "/api/import/exported/file", "/api/merge", "/api/restore"})
REFUSALS_PER_SECOND = 100
BURST_SECONDS = 10
ADDRESSES_KEPT = 4096


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": message}, status, headers)


def is_the_token(given: str, token: str) -> bool:
    return hmac.compare_digest(given.strip().encode(), token.encode())


class Guard:
    """Host and Origin keep out web pages, which can reach a private address from the owner's own browser."""

    def __init__(self, app: ASGIApp, token: Callable[[], str], settings: ServerSettings) -> None:
        self._app = app
        self._token = token
        self._calls, self._refusals = RateLimit(settings.max_requests_per_second), RateLimit(REFUSALS_PER_SECOND)
        self._only_nearby_ipv6 = settings.host == "0.0.0.0"
        machine = socket.gethostname()
        short = machine.partition(".")[0]
        names = ["localhost", "raspberrypi", "raspberrypi.local", machine, short, f"{short}.local"]
        names += [settings.host, *settings.allowed_hosts]
        self._names = {name.lower().rstrip(".") for name in names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = self._check(scope) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send)

    def _check(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        peer = (scope.get("client") or ("",))[0]
        # Counted apart, so that a client with an old token cannot lock out another at the same address.
        if refused := self._check_caller(scope, headers):
            return refused if self._refusals.allows(peer) else _too_many("refused requests. Check the token.")
        if not is_loopback(peer) and not self._calls.allows(peer):
            return _too_many("requests. Slow down, or raise server.max_requests_per_second.")
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES and scope["path"] not in UPLOAD_PATHS:
            return refusal(413, TOO_LARGE)
        return None

    def _check_caller(self, scope: Scope, headers: Headers) -> Response | None:
        if self._only_nearby_ipv6 and _is_distant_ipv6(scope):
            return refusal(403, 'Over IPv6 only this network is served. For others, set server.host to "::".')
        host, port = _split(f"//{headers.get('host', '')}")
        if not self._is_this_machine(host):
            return refusal(421, f"Host {host[:100]!r} is not this machine. If it is, add it to server.allowed_hosts.")
        if (origin := headers.get("origin")) is not None:
            origin_host, origin_port = _split(origin)
            if origin_port != port or not self._is_this_machine(origin_host):
                return refusal(403, f"Origin {origin[:100]!r} is refused: other web pages may not call Engram.")
        if scope["path"] in OPEN_PATHS or scope["path"].startswith(OPEN_FOLDER) or self._has_token(headers):
            return None
        if scope["path"] == "/mcp" or "authorization" in headers or not cookie.is_valid(scope, self._token()):
            message = "The token is missing or wrong. `engram token` on the daemon's machine shows it."
            return refusal(401, message, {"WWW-Authenticate": "Bearer"})
        if not cookie.is_from_the_viewer(scope):
            return refusal(403, "The cookie counts only from the viewer's own Origin. Other clients send the token.")
        return None

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and is_the_token(given, self._token())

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


def _too_many(what: str) -> Response:
    return refusal(429, f"This address has sent too many {what}", {"Retry-After": "1", "Connection": "close"})


def _split(url: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(url)
        return ("", None) if "@" in parts.netloc else ((parts.hostname or "").rstrip("."), parts.port)
    except ValueError:
        return "", None


def _is_distant_ipv6(scope: Scope) -> bool:
    """A home router hides a Pi's IPv4 address from the internet, but may let its IPv6 address be reached."""
    try:
        peer, own = (ipaddress.IPv6Address(scope[end][0].partition("%")[0]) for end in ("client", "server"))
    except (ValueError, KeyError, TypeError):
        return False
    return not peer.ipv4_mapped and peer.is_global and peer.packed[:8] != own.packed[:8]


def is_loopback(peer: str) -> bool:
    try:
        return ipaddress.ip_address(peer.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return False


class RateLimit:
    """A token bucket for each address, which holds `BURST_SECONDS` of its allowance. For one thread."""

    def __init__(self, per_second: float, now: Callable[[], float] = time.monotonic) -> None:
        self._per_second = per_second
        self._now = now
        self._buckets: dict[str, tuple[float, float]] = {}

    def allows(self, peer: str) -> bool:
        now, full = self._now(), self._per_second * BURST_SECONDS
        left, then = self._buckets.pop(peer, (full, now))
        left = min(full, left + (now - then) * self._per_second)
        self._buckets[peer] = (left - 1 if left >= 1 else left, now)
        if len(self._buckets) > ADDRESSES_KEPT:
            del self._buckets[next(iter(self._buckets))]
        return left >= 1
