"""Accepts and limits connections, so that slow, idle or very many of them cannot block the server.

uvicorn sets no deadline on a request that never ends, no size on its headers, and cannot see a connection that is
still in its TLS handshake. So connections are accepted and counted here, and then handed to its protocol.
"""

import asyncio
import json
import logging
import socket
import ssl
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvicorn
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from mcp_server.guard import is_loopback
from mcp_server.settings import ServerSettings
from workers.speed import slowness

MAX_HEAD_BYTES = 256 * 1024
ACCEPT_RETRY_SECONDS = 1.0
# How long a stop waits for requests. The most leaves time for the rest of the stop, within the unit's 45 s.
GRACE_SECONDS, MAX_GRACE_SECONDS = 2, 15
log = logging.getLogger(__name__)


class HttpConnection(HttpToolsProtocol):
    def __init__(self, peer: str, on_lost: Callable[["HttpConnection"], None], *arguments: Any) -> None:
        super().__init__(*arguments)
        self.peer = peer
        self.opening: asyncio.Task[None] | None = None
        self.waited_for_since = time.monotonic()
        self._on_lost = on_lost
        self._head_bytes = self._unsent = 0

    @property
    def is_idle(self) -> bool:
        return not self._is_answering and not (self.transport and self.transport.get_write_buffer_size())

    @property
    def _is_answering(self) -> bool:
        return self.cycle is not None and not self.cycle.response_complete

    def seconds_stalled(self) -> float:
        """How long the client has kept the server waiting: for a request, for more of one, or to read its answer."""
        unsent = self.transport.get_write_buffer_size() if self.transport else 0
        working = self._is_answering and (not self.cycle.more_body or self.flow.read_paused)
        if unsent != self._unsent or (working and not unsent):
            self._unsent, self.waited_for_since = unsent, time.monotonic()
        return time.monotonic() - self.waited_for_since

    def drop(self) -> None:
        if self.transport:
            self.transport.abort()
        elif self.opening:
            self.opening.cancel()
        self._on_lost(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._on_lost(self)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._head_bytes += len(data)
        super().data_received(data)
        if self._head_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.transport.write(_refusal(431, f"The headers are larger than {MAX_HEAD_BYTES // 1024} kB."))
            self.transport.close()

    def on_headers_complete(self) -> None:
        self._head_bytes, self.waited_for_since = 0, time.monotonic()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        if self._is_answering:  # The rest of a refused body does not extend the deadline.
            self.waited_for_since = time.monotonic()
        super().on_body(body)

    def on_response_complete(self) -> None:
        self.waited_for_since = time.monotonic()
        super().on_response_complete()

    def resume_writing(self) -> None:
        self.waited_for_since = time.monotonic()
        super().resume_writing()


class Server(uvicorn.Server):
    """Serves `app` on `listener` until a signal ends it, or `ending` is set."""

    def __init__(
        self,
        app: Callable[..., Any],
        listener: socket.socket,
        settings: ServerSettings,
        tls: ssl.SSLContext | None,
        on_ready: Callable[[], None],
        on_stop: Callable[[], None],
        ending: threading.Event,
    ) -> None:
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,  # An address holds the owner's queries.
            server_header=False,
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        super().__init__(config)
        self._listener, self._settings, self._tls, self._on_ready = listener, settings, tls, on_ready
        self._on_stop, self._ending = on_stop, ending
        self._open: set[HttpConnection] = set()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([])
        self._listener.setblocking(False)
        self._listen()
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._on_stop()
        asyncio.get_running_loop().remove_reader(self._listener.fileno())
        self._listener.close()
        for connection in [connection for connection in self._open if connection.is_idle]:
            connection.drop()
        if self.server_state.tasks:
            seconds = GRACE_SECONDS * await asyncio.to_thread(slowness)
            self.config.timeout_graceful_shutdown = round(min(max(GRACE_SECONDS, seconds), MAX_GRACE_SECONDS))
        await super().shutdown()

    async def on_tick(self, counter: int) -> bool:
        if counter % 5 == 0:
            for connection in list(self._open):
                if connection.seconds_stalled() > self._settings.patience_seconds:
                    connection.drop()
        self.should_exit |= self._ending.is_set()
        return await super().on_tick(counter)

    def _listen(self) -> None:
        if not self.should_exit:
            asyncio.get_running_loop().add_reader(self._listener.fileno(), self._accept)

    def _accept(self) -> None:
        loop = asyncio.get_running_loop()
        try:
            client, (peer, *_) = self._listener.accept()
        except (BlockingIOError, ConnectionError):
            return
        except OSError as error:
            log.warning("A connection cannot be taken: %s.", error.strerror)
            loop.remove_reader(self._listener.fileno())
            loop.call_later(ACCEPT_RETRY_SECONDS, self._listen)
            return
        client.setblocking(False)
        if self._free_a_slot(peer):
            connection = HttpConnection(peer, self._open.discard, self.config, self.server_state, self.lifespan.state)
            self._open.add(connection)
            connection.opening = loop.create_task(self._begin(connection, client))
        else:
            with client, suppress(OSError):
                if not self._tls:
                    client.send(_refusal(429, "Too many requests are open at once. Try again in a moment."))
                    client.recv(MAX_HEAD_BYTES)  # Closing on unread bytes would reset, and lose the answer.

    async def _begin(self, connection: HttpConnection, client: socket.socket) -> None:
        try:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await asyncio.get_running_loop().connect_accepted_socket(lambda: connection, client, ssl=self._tls)
        except OSError:
            self._open.discard(connection)

    def _free_a_slot(self, peer: str) -> bool:
        """When full, the address with the most idle connections loses its oldest. Another machine may have half."""
        limit = self._settings.max_connections
        candidates = [] if is_loopback(peer) else [connection for connection in self._open if connection.peer == peer]
        if len(candidates) < limit // 2:
            if len(self._open) < limit:
                return True
            candidates = list(self._open)
        idle = [connection for connection in candidates if connection.is_idle]
        held = Counter(connection.peer for connection in idle)
        if idle:
            min(idle, key=lambda connection: (-held[connection.peer], connection.waited_for_since)).drop()
        return bool(idle)


def _refusal(status: int, message: str) -> bytes:
    body = json.dumps({"error": message})
    head = f"HTTP/1.1 {status} Refused\r\ncontent-type: application/json\r\ncontent-length: {len(body)}\r\n"
    return f"{head}connection: close\r\n\r\n{body}".encode()
