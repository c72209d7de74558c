"""The cookie that stands in for the token in a browser."""

import hmac
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.types import Scope

LIFETIME_SECONDS = 90 * 86_400


def name(headers: Headers) -> str:
    """Browsers share cookies among a host's ports, and two daemons must not overwrite each other's."""
    return f"engram-{urlsplit('//' + headers['host']).port or 0}"


def value(token: str) -> str:
    """Derived from the token, so that it survives a restart, expires with the token, and does not reveal it."""
    return hmac.new(token.encode(), b"viewer", "sha256").hexdigest()


def is_valid(scope: Scope, token: str) -> bool:
    request = HTTPConnection(scope)
    return hmac.compare_digest(request.cookies.get(name(request.headers), "").encode(), value(token).encode())


def is_from_the_viewer(scope: Scope) -> bool:
    """SameSite lets through a page on another port of this host, so a change must name exactly this origin."""
    headers = Headers(scope=scope)
    if headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        return False
    if (origin := headers.get("origin")) is None:
        return scope["method"] in ("GET", "HEAD")
    return origin.partition("://")[2] == headers["host"]
