"""The HTTP client for a daemon. It connects directly: no proxy or redirect ever sees the token."""

import http.client
import json
import socket
import ssl
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from engram.client.errors import Failure, Refused, Unreachable
from engram.client.pinning import PinnedConnection, WrongCertificate, parse_fingerprint

CONNECT_SECONDS = 5.0
ANSWER_SECONDS = 120.0
MAC_NO_ROUTE = 65  # EHOSTUNREACH there. No other system that a client runs on fails a connection with this number.
MAC_REMEDY = (
    "If that machine is on, macOS is keeping this program from the local network: allow the app that started it "
    "(Claude, your editor or your terminal) in System Settings > Privacy & Security > Local Network, and restart the "
    "app. If that does not help, leave `ssh -N -L 37781:127.0.0.1:{port} USER@{host}` running in Terminal, and run "
    "`engram connect {scheme}://127.0.0.1:37781` with the same token{pin}."
)
# The daemon may have to start a worker to read the header, and a slow one allows that several minutes.
UPLOAD_SECONDS = 600.0


class DaemonClient:
    def __init__(
        self,
        url: str,
        token: str,
        *,
        fingerprint: str = "",
        remedy: str = "Check that it runs and that the address is right.",
    ) -> None:
        """With a `fingerprint` only that certificate is accepted; without, https trusts the system's authorities."""
        self.fingerprint = fingerprint and parse_fingerprint(fingerprint)
        scheme = "https" if fingerprint else "http"
        self.url = (url if "://" in url else f"{scheme}://{url}").rstrip("/").removesuffix("/mcp")
        self.token = token
        self._remedy = remedy
        try:
            self._parts = urlsplit(self.url)
            valid = self._parts.scheme in ("http", "https") and self._parts.hostname and self._parts.port != 0
        except ValueError:
            valid = False
        if not valid or any(character.isspace() for character in self.url):
            raise Failure(f"{url!r} is not a daemon's address; one looks like http://raspberrypi.local:37780")
        if fingerprint and self._parts.scheme != "https":
            raise Failure(f"A fingerprint is set, but {self.url} is not encrypted. Begin the address with https://.")
        if not (token.isascii() and token.isprintable()):
            raise Failure("The token holds characters that no token has. Copy it again from `engram token`.")

    def get(self, path: str, parameters: Mapping[str, Any] | None = None, *, seconds: float = ANSWER_SECONDS) -> Any:
        return self.call("GET", with_parameters(path, parameters or {}), seconds=seconds)

    def post(self, path: str, body: Any, *, seconds: float = ANSWER_SECONDS) -> Any:
        return self.call("POST", path, body, seconds=seconds)

    def call(self, method: str, path: str, body: Any = None, *, seconds: float = ANSWER_SECONDS) -> Any:
        """Sends JSON and returns JSON.

        Raises:
            Failure: `Unreachable` and `Refused` are the kinds worth telling apart.
        """
        encoded = None if body is None else json.dumps(body).encode()
        with self.exchange(method, path, encoded, {"Content-Type": "application/json"}, seconds=seconds) as answer:
            return self.decode(answer.read())

    def upload(self, path: str, chunks: Iterable[bytes], size: int, seconds: float = UPLOAD_SECONDS) -> dict[str, Any]:
        headers = {"Content-Length": str(size), "Content-Type": "application/octet-stream"}
        with self.exchange("POST", path, chunks, headers, seconds=seconds) as answer:
            return dict(self.decode(answer.read()))

    @contextmanager
    def exchange(
        self,
        method: str,
        path: str,
        body: bytes | Iterable[bytes] | None = None,
        headers: Mapping[str, str] | None = None,
        *,
        seconds: float = ANSWER_SECONDS,
    ) -> Iterator[http.client.HTTPResponse]:
        """A successful answer, to be read within the block."""
        with self.connect(seconds) as connection:
            answer = self.send(connection, method, path, body, headers or {})
            if answer.status >= 300:
                raise self.refusal(answer.status, answer.read())
            yield answer

    @contextmanager
    def connect(self, seconds: float) -> Iterator[http.client.HTTPConnection]:
        connection = self._connection(min(seconds, CONNECT_SECONDS))
        connection._create_connection = _connect_ipv4_first  # type: ignore[attr-defined]
        try:
            try:
                connection.connect()
            except ssl.SSLCertVerificationError as error:
                raise WrongCertificate(
                    f"The certificate of {self.url} is not trusted ({error.verify_message}). Set ENGRAM_FINGERPRINT "
                    "to what `engram token --connect` shows on the daemon's machine."
                ) from None
            except ssl.SSLError as error:
                raise Unreachable(f"{self.url} does not speak TLS ({error.reason}). Was it set up with it?") from None
            except (OSError, UnicodeError) as error:
                remedy = self._mac_remedy(error) or self._remedy
                raise Unreachable(f"No daemon answers at {self.url} ({_reason(error)}). {remedy}") from None
            connection.sock.settimeout(seconds)
            yield connection
        except (ConnectionError, TimeoutError, ssl.SSLError, http.client.HTTPException) as error:
            # A daemon that speaks TLS hangs up on plain HTTP.
            hung_up = isinstance(error, ConnectionError) and self._parts.scheme == "http"
            remedy = self._remedy + (" If it uses TLS, the address begins with https://." if hung_up else "")
            raise Failure(f"The daemon at {self.url} gave no answer ({_reason(error)}). {remedy}") from None
        finally:
            connection.close()

    def _mac_remedy(self, error: Exception) -> str:
        """Without the permission, macOS pretends that there is no route, and looks up no .local name."""
        host = self._parts.hostname or ""
        is_unknown = sys.platform == "darwin" and isinstance(error, socket.gaierror) and host.endswith(".local")
        if not is_unknown and getattr(error, "errno", None) != MAC_NO_ROUTE:
            return ""
        scheme, pin = self._parts.scheme, " and fingerprint" if self.fingerprint else ""
        port = self._parts.port or (443 if scheme == "https" else 80)
        return MAC_REMEDY.format(host=host, port=port, scheme=scheme, pin=pin)

    def _connection(self, seconds: float) -> http.client.HTTPConnection:
        host, port = self._parts.hostname or "", self._parts.port
        if self.fingerprint:
            return PinnedConnection(host, port, self.fingerprint, seconds)
        kind = http.client.HTTPSConnection if self._parts.scheme == "https" else http.client.HTTPConnection
        return kind(host, port, timeout=seconds)

    def send(
        self,
        connection: http.client.HTTPConnection,
        method: str,
        path: str,
        body: bytes | Iterable[bytes] | None,
        headers: Mapping[str, str],
    ) -> http.client.HTTPResponse:
        authorization = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        # A daemon that refuses a large body hangs up early, and its reason may still be waiting to be read.
        with suppress(BrokenPipeError, ConnectionResetError, ssl.SSLEOFError):
            connection.request(method, self._parts.path + path, body, {**headers, **authorization})
        return connection.getresponse()

    def decode(self, body: bytes) -> Any:
        try:
            return json.loads(body)
        except ValueError:
            raise Failure(f"What answers at {self.url} is not Engram. Check the address and the port.") from None

    def refusal(self, status: int, body: bytes) -> Refused:
        try:
            return Refused(str(json.loads(body)["error"]), status)
        except (ValueError, KeyError, TypeError):
            return Refused(f"{self.url} answered with status {status}. Check the address and the port.", status)


def with_parameters(path: str, parameters: Mapping[str, Any]) -> str:
    given = {name: value for name, value in parameters.items() if value is not None and value is not False}
    query = urlencode(given, doseq=True, errors="replace")
    return f"{path}?{query}" if query else path


def memory_path(memory_id: str) -> str:
    return f"/api/memories/{quote(memory_id, safe='', errors='replace')}"


def _connect_ipv4_first(address: tuple[str, int], seconds: float, _source: None) -> socket.socket:
    """Windows lists IPv6 first and takes 2 s to report a refusal, and a daemon may listen on IPv4 alone."""
    errors = []
    found = socket.getaddrinfo(*address, type=socket.SOCK_STREAM)
    for *_, (host, port, *ipv6) in sorted(found, key=lambda entry: entry[0] != socket.AF_INET):
        zone = f"%{ipv6[1]}" if ipv6 and ipv6[1] else ""
        try:
            return socket.create_connection((f"{host}{zone}", int(port)), seconds)
        except OSError as error:
            errors.append(error)
    raise errors[0]


def _reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error or type(error).__name__).lower()
