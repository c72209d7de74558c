"""Telling systemd that the daemon is ready, and that it still answers."""

import logging
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from engram.client.errors import Failure, Refused
from engram.client.http import DaemonClient
from workers.speed import Deadline

# Together these requests need the socket, the event loop, a free thread, the database, its writer and the body's locks.
PROBES = ("/api/search?limit=1", "/api/body", "/api/pulse")
PROBES_PER_DEADLINE = 4
# As the unit's TimeoutStartSec. Upgrading or salvaging a large memory may need more on a slow machine.
START_SECONDS = 300.0
EXTEND_EVERY_SECONDS = 30.0
log = logging.getLogger(__name__)


class Watchdog:
    """Does nothing outside systemd. Make it before any child, which must not inherit the socket's name."""

    def __init__(self) -> None:
        address = os.environ.pop("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self.is_supervised = bool(address)
        microseconds = os.environ.pop("WATCHDOG_USEC", "")
        is_this_process = os.environ.pop("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        self._deadline = int(microseconds) / 1e6 if address and is_this_process and microseconds.isdecimal() else 0

    @contextmanager
    def starting(self) -> Iterator[None]:
        """Asks for more time during the block, while a start at this machine's speed could still be under way."""
        ended, deadline = threading.Event(), Deadline(START_SECONDS)

        def extend() -> None:
            while not ended.wait(EXTEND_EVERY_SECONDS) and deadline.left():
                self._notify(f"EXTEND_TIMEOUT_USEC={START_SECONDS * 1e6:.0f}")

        if self.is_supervised:
            threading.Thread(target=extend, name="starting", daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    @contextmanager
    def watching(self, daemon: Callable[[], DaemonClient], status: str) -> Iterator[None]:
        """Calls the daemon as a client would. A broken part or a full disk is no fault: a restart fixes neither."""
        ended = threading.Event()
        self._notify(f"READY=1\nSTATUS={status}")
        if self._deadline:
            threading.Thread(target=self._watch, args=(daemon, status, ended), name="watchdog", daemon=True).start()
        try:
            yield
        finally:
            ended.set()
            self._notify("STOPPING=1")

    def _watch(self, daemon: Callable[[], DaemonClient], status: str, ended: threading.Event) -> None:
        was_healthy = True
        while not ended.wait(self._deadline / PROBES_PER_DEADLINE):
            fault = self._fault(daemon)
            if fault and was_healthy and not ended.is_set():
                log.error("The daemon fails its own check, and is restarted unless it recovers: %s", fault)
            self._notify("STATUS=Failing its own check" if fault else f"WATCHDOG=1\nSTATUS={status}")
            was_healthy = not fault

    def _fault(self, daemon: Callable[[], DaemonClient]) -> str | None:
        try:
            for path in PROBES:
                daemon().get(path, seconds=self._deadline / 2)
        except Refused as refusal:
            return str(refusal) if refusal.status == 500 else None
        except (Failure, OSError) as error:
            return str(error)
        return None

    def _notify(self, message: str) -> None:
        if not self._address:
            return
        try:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.settimeout(1)
                channel.sendto(message.encode(), self._address)
        except OSError as error:
            log.warning("systemd cannot be notified: %s", error)
