"""Requests to a server that the owner has named: no proxy, no redirect, a size cap and a total deadline.

So data and keys go to that server alone. No error repeats the address or the answer, since either may hold a secret.
"""

import ssl
import time
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import closing
from functools import cache

from workers.deadline import call_within

MAX_RETRY_AFTER_SECONDS = 3600
MAX_IDLE_SECONDS = 40
HEADERS = {"User-Agent": "Engram", "Accept-Encoding": "identity", "Content-Type": "application/json"}
_tls_context = cache(ssl.create_default_context)


class HttpFailed(Exception):
    """The message is the cause, such as "Connection refused". `connected` is whether the server was reached."""

    def __init__(self, cause: str, *, connected: bool = True) -> None:
        super().__init__(cause)
        self.connected = connected


class HttpTimeout(HttpFailed):
    """The whole answer did not arrive in time."""


class BadStatus(HttpFailed):
    """The status is not 2xx."""

    def __init__(self, status: int, body: bytes, retry_after: str) -> None:
        super().__init__(f"it answers with status {status}")
        self.status, self.body = status, body
        self.retry_after = min(float(retry_after), MAX_RETRY_AFTER_SECONDS) if retry_after.isdecimal() else 0


class HttpClient:
    """Safe to use from any thread. Answers are cut after about `max_bytes`. Only idle connections need `close`."""

    def __init__(self, headers: Mapping[str, str], *, max_bytes: int, idle_connections: int = 0) -> None:
        import httpx2

        self._headers = {**HEADERS, **headers}
        self._max_bytes = max_bytes
        limits = httpx2.Limits(max_keepalive_connections=idle_connections, keepalive_expiry=MAX_IDLE_SECONDS)
        # The bare transport, since httpx2.Client would add cookies and log each address.
        self._transport = httpx2.HTTPTransport(verify=_tls_context(), trust_env=False, limits=limits)
        self._closed: Future[None] = Future()

    def request(self, method: str, url: str, body: bytes | None, seconds: float, *, linger: float = 0) -> bytes:
        """The body of a 2xx answer. The request stays open for up to `linger` seconds, even if `seconds` is less.

        Raises:
            HttpFailed: within `seconds`, whatever the network or the server does.
        """
        import httpx2

        steps: list[str] = []

        def send() -> bytes:
            try:
                return self._send(method, url, body, max(seconds, linger), steps)
            except (httpx2.NetworkError, httpx2.RemoteProtocolError):
                if "connection.connect_tcp.started" in steps or self._closed.done():
                    raise
                # The server had dropped an idle connection.
                return self._send(method, url, body, max(seconds, linger), steps)

        try:
            # A socket's time-out covers neither the look-up of a name nor an answer that trickles.
            return call_within(seconds, send, until=self._closed)
        except (TimeoutError, UnicodeError, httpx2.TransportError, httpx2.InvalidURL) as error:
            connected = "http11.send_request_headers.started" in steps
            if isinstance(error, TimeoutError | httpx2.TimeoutException):
                raise HttpTimeout(f"it did not answer within {seconds:g} seconds", connected=connected) from None
            raise HttpFailed(_cause(error, connected), connected=connected) from None

    def close(self) -> None:
        """Also ends the wait of every request that is under way."""
        if not self._closed.done():
            self._closed.set_result(None)
        self._transport.close()

    def _send(self, method: str, url: str, body: bytes | None, seconds: float, steps: list[str]) -> bytes:
        import httpx2

        deadline = time.monotonic() + seconds
        extensions = {"timeout": httpx2.Timeout(seconds).as_dict(), "trace": lambda step, _: steps.append(step)}
        request = httpx2.Request(method, url, headers=self._headers, content=body, extensions=extensions)
        answer = bytearray()
        with closing(self._transport.handle_request(request)) as response:
            pieces = response.iter_raw()
            while len(answer) < self._max_bytes and (piece := next(pieces, b"")):
                answer += piece
                if time.monotonic() > deadline:
                    raise TimeoutError
        if not response.is_success:
            raise BadStatus(response.status_code, bytes(answer), response.headers.get("Retry-After", ""))
        return bytes(answer)


def _cause(error: BaseException | None, connected: bool) -> str:
    while error and not isinstance(error, OSError):
        error = error.__cause__ or error.__context__
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted: {error.verify_message}"
    if isinstance(error, ssl.SSLError) and not connected:
        return "it does not speak TLS"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return "it hung up, or its answer is not HTTP" if connected else "it could not be reached"
