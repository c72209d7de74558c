"""Caches the daemon's answers to an MCP client's first requests, so that it has the tools while the Pi is down."""

from contextlib import suppress
from typing import Any

from engram.client.capture import state

METHODS = ("initialize", "server/discover", "tools/list", "prompts/list", "resources/list", "resources/templates/list")
# The timeout when a cached answer exists. It keeps a start well inside the MCP client's own deadline.
WAIT_SECONDS = 3.0


def save(method: str, version: object, result: dict[str, Any]) -> None:
    with suppress(OSError):
        if method in METHODS and result != cached(method, version):
            state.write(result, "handshake", _name(method, version))


def cached(method: str, version: object) -> dict[str, Any]:
    """Empty if there is none."""
    with suppress(OSError):
        if method in METHODS:
            return state.read("handshake", _name(method, version))
    return {}


def _name(method: str, version: object) -> str:
    return state.file_name(f"{method} {version}")
