"""Wiring: one body, one memory and one server, from start to shutdown."""

import errno
import fcntl
import json
import logging
import os
import secrets
import shutil
import signal
import socket
import sys
import threading
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from body import Body
from creature import Creature
from engram import __version__
from engram.client import paths
from engram.client.capture.redaction import holds_a_key
from engram.client.errors import Failure
from engram.client.http import DaemonClient
from engram.client.local import START_LOCK
from engram.client.secret_files import is_secret_file
from engram.daemon import malloc_tuning, startup_message, tls
from engram.daemon.download_progress import showing_downloads
from engram.daemon.logs import set_up_logging
from engram.daemon.tokens import current_token
from engram.daemon.watchdog import Watchdog
from engram.settings import Settings
from mcp_server.app import create_app
from mcp_server.http_server import Server
from mcp_server.tools.secret_checks import SecretChecks
from memory import FolderUnusable, Memory
from memory.settings import MEGABYTE

SPARE_ADDRESS = "address.spare"
log = logging.getLogger(__name__)


class Restart:
    """Starts again in the same process and on the same port, so that a restored backup can replace the memory."""

    def __init__(self, home: Path, *, by_systemd: bool) -> None:
        self.wanted = threading.Event()
        self._home = home
        self._by_systemd = by_systemd

    def ask(self) -> None:
        if not self._by_systemd:
            # Kept through the restart, or a client would start a daemon of its own in the gap.
            lock = os.open(self._home / START_LOCK, os.O_WRONLY | os.O_CREAT, 0o600)
            os.set_inheritable(lock, True)
            with suppress(BlockingIOError):  # This process has it already.
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        self.wanted.set()

    def exec_if_wanted(self, port: int) -> None:
        """Call once all is closed. systemd has been told that this daemon is stopping, and starts the next itself."""
        if self.wanted.is_set() and not self._by_systemd:
            arguments, same_port = sys.orig_argv[1:], ["--port", str(port)]
            os.execv(sys.executable, [sys.executable, *arguments, *([] if arguments[-2:] == same_port else same_port)])


def run_daemon(settings: Settings, *, background: bool, as_json: bool) -> None:
    """Runs until a signal ends it. `background` marks a daemon that a client started, and so may stop."""
    set_up_logging()
    # A touch crosses several threads, and at each would wait this long behind a busy one.
    sys.setswitchinterval(0.001)
    watchdog = Watchdog()
    restart = Restart(settings.home, by_systemd=watchdog.is_supervised)
    for ending in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
        signal.signal(ending, lambda *_: sys.exit(0))
    home, instance = settings.home, secrets.token_hex(8)
    with ExitStack() as stack:
        stack.enter_context(malloc_tuning.tuned())
        ending_last = stack.enter_context(ExitStack())
        with watchdog.starting():
            memory = stack.enter_context(closing(_open_memory(settings)))
        ending_last.callback(_remove_address, settings, instance)
        for draft in home.glob(f".{paths.ADDRESS}.*"):  # of a daemon that was killed while it wrote its address
            draft.unlink()
        _retire_address(home)
        identity = tls.identity(home, settings.server)
        listener = stack.enter_context(_listen(settings.server.host, settings.server.port))
        body = stack.enter_context(closing(Body(settings.body)))
        creature = stack.enter_context(closing(Creature(body, memory, settings.creature)))
        memory.start()
        body.start()
        creature.start()
        host, port = listener.getsockname()[:2]
        listening = tls.listen_address(host, port, identity)

        serving = stack.enter_context(ExitStack())  # It ends before the port closes.

        def own_client() -> DaemonClient:
            pin = listening.fingerprint or ""
            return DaemonClient(listening.local_url, current_token(home), fingerprint=pin, remedy="")

        def on_ready() -> None:
            token = current_token(home)
            address = {"url": listening.local_url, "pid": os.getpid(), "instance": instance, "background": background}
            _write_address(home, address | asdict(listening), is_needed=background)
            with suppress(OSError):  # The output may be a file on a full disk.
                startup_message.ready(listening, token, home, creature.status()["body"], as_json=as_json)
            stack.enter_context(showing_downloads(memory.downloads))
            serving.enter_context(watchdog.watching(own_client, f"Listening at {listening.public_url}"))

        names = (*settings.server.allowed_hosts, *(identity.names if identity else ()))
        server = settings.server.model_copy(update={"allowed_hosts": names})
        token = partial(current_token, home)
        app = create_app(
            creature,
            server,
            token=token,
            version=__version__,
            instance=instance,
            restart=restart.ask,
            secrets=SecretChecks(holds_a_key, is_secret_file),
        )
        context = identity.context if identity else None
        Server(app, listener, server, context, on_ready, serving.close, restart.wanted).run()
    restart.exec_if_wanted(port)


def _open_memory(settings: Settings) -> Memory:
    try:
        return Memory(settings.memory)
    except FolderUnusable as error:
        by_a_client = paths.read_object(settings.home / paths.ADDRESS).get("background")
        hint = " A client started it, so `engram stop` ends it." if by_a_client else ""
        raise Failure(f"{error}{hint}") from None


def _write_address(home: Path, address: dict[str, Any], *, is_needed: bool) -> None:
    """Without the file, reminders still sound, and clients that were given the address still connect."""
    try:
        if (spare := home / SPARE_ADDRESS).exists():
            with spare.open("r+", encoding="utf-8") as file:
                file.write(json.dumps(address))
                file.truncate()
            spare.replace(home / paths.ADDRESS)
        else:
            paths.write_private(home / paths.ADDRESS, json.dumps(address))
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        message = f"The disk that holds {home} is full, so commands on this machine cannot find the daemon. Free some"
        message += " space and start it again."
        if is_needed:
            raise Failure(message) from None
        log.warning("%s", message)


def _remove_address(settings: Settings, instance: str) -> None:
    """Last of all, since `engram stop` takes the missing file to mean that the folder is free."""
    path = settings.home / paths.ADDRESS
    if paths.read_object(path).get("instance") == instance:
        _retire_address(settings.home)


def _retire_address(home: Path) -> None:
    """On a full disk, the next address is written over this one, since a new file would find no space."""
    with suppress(OSError):
        if shutil.disk_usage(home).free < MEGABYTE:
            (home / paths.ADDRESS).replace(home / SPARE_ADDRESS)
    (home / paths.ADDRESS).unlink(missing_ok=True)


def _listen(host: str, port: int) -> socket.socket:
    # NAME.local has addresses of both kinds, and Windows takes 2 s to give up on the first.
    both = host == "::" or (host == "0.0.0.0" and socket.has_dualstack_ipv6())
    try:
        family = socket.AF_INET6 if both or ":" in host else socket.AF_INET
        return socket.create_server(("::" if both else host, port), family=family, dualstack_ipv6=both, backlog=512)
    except OSError as error:
        remedy = "Choose another with --port." if error.errno == errno.EADDRINUSE else "Check --host and --port."
        reason = str(error.strerror).partition(" (")[0]
        raise Failure(f"Cannot listen on {host} port {port}: {reason}. {remedy}") from None
