"""The daemon's last answers to what an MCP client asks first, so that it starts with the tools while the Pi is away."""

from contextlib import suppress
from typing import Any

from engram.client.capture import state

METHODS = ("initialize", "server/discover", "tools/list", "prompts/list", "resources/list", "resources/templates/list")
# With an answer at hand the daemon gets this long, which keeps a start well inside a client's own deadline.
WAIT_SECONDS = 3.0


def keep(method: str, version: object, result: dict[str, Any]) -> None:
    with suppress(OSError):
        if method in METHODS and result != kept(method, version):
            state.write(result, "handshake", _name(method, version))


def kept(method: str, version: object) -> dict[str, Any]:
    """Empty if there is none."""
    with suppress(OSError):
        if method in METHODS:
            return state.read("handshake", _name(method, version))
    return {}


def _name(method: str, version: object) -> str:
    return state.file_name(f"{method} {version}")
