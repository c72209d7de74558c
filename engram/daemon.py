"""Wiring: one body, one memory and one server, from start to an orderly end."""

import errno
import json
import logging
import os
import secrets
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial

import uvicorn

from body import Body
from creature import Creature
from engram import __version__, announce
from engram.client import places
from engram.client.errors import Failure
from engram.downloads import showing_downloads
from engram.settings import Settings
from engram.tokens import current_token
from mcp_server.app import create_app
from memory import FolderUnusable, Memory

GRACE_SECONDS = 2


class Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, on_ready: Callable[[], None]) -> None:
        super().__init__(config)
        self._on_ready = on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._on_ready()


def serve(settings: Settings, *, background: bool, as_json: bool) -> None:
    """Runs until a signal ends it. `background` marks a daemon that a client started, and so may stop."""
    _set_up_logging()
    for ending in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(ending, lambda *_: sys.exit(0))
    home, instance = settings.home, secrets.token_hex(8)
    with ExitStack() as stack:
        ending_last = stack.enter_context(ExitStack())
        memory = stack.enter_context(closing(_open_memory(settings)))
        ending_last.callback(_withdraw_address, settings, instance)
        listener = stack.enter_context(_listen(settings.server.host, settings.server.port))
        body = stack.enter_context(closing(Body(settings.body)))
        creature = Creature(body, memory)
        memory.start()
        body.start()
        token = current_token(home)
        host, port = listener.getsockname()[:2]

        def on_ready() -> None:
            address = {"url": announce.local_url(host, port), "pid": os.getpid(), "instance": instance}
            places.write_private(home / places.ADDRESS, json.dumps(address | {"background": background}))
            announce.ready(host, port, token, home, creature.status()["body"], as_json=as_json)
            stack.enter_context(showing_downloads(memory.downloads))

        app = create_app(
            creature, settings.server, token=partial(current_token, home), version=__version__, instance=instance
        )
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,  # An address holds the owner's queries.
            server_header=False,
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        Server(config, on_ready).run([listener])


def _open_memory(settings: Settings) -> Memory:
    try:
        return Memory(settings.memory)
    except FolderUnusable as error:
        by_a_client = places.read_object(settings.home / places.ADDRESS).get("background")
        raise Failure(
            f"{error} A client started it, so `engram stop` ends it." if by_a_client else str(error)
        ) from None


def _withdraw_address(settings: Settings, instance: str) -> None:
    """Last of all, since `engram stop` takes it to mean that the folder is free."""
    path = settings.home / places.ADDRESS
    if places.read_object(path).get("instance") == instance:
        path.unlink(missing_ok=True)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, dualstack_ipv6=host == "::", backlog=512)
    except OSError as error:
        remedy = "Choose another with --port." if error.errno == errno.EADDRINUSE else "Check --host and --port."
        reason = str(error.strerror).partition(" (")[0]
        raise Failure(f"Cannot listen on {host} port {port}: {reason}. {remedy}") from None


def _set_up_logging() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S")
    for package in ("body", "creature", "engram", "mcp_server", "memory"):
        logging.getLogger(package).setLevel(logging.INFO)
