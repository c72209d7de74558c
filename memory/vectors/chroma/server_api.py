"""The few calls of Chroma's HTTP API that the index needs.

Chroma's own client has no time-outs, and importing it takes much of the memory that a server is meant to save.
Nothing that the server says is repeated in an error, since it may quote the key.
"""

import base64
import http.client
import json
import queue
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import urlsplit

from memory.settings import IndexSettings
from memory.vectors.chroma.backend import ChromaUnavailable, Neighbours, QueryDeclined
from memory.vectors.vector_table import Vector

CHECK_SECONDS, WORK_SECONDS = 5.0, 60.0
MAX_BYTES = 16 << 20
IDLE_CONNECTIONS = 4
NOT_CHROMA = "what answers is not Chroma 1.0 or later; check index.url"
REMEDIES: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "check index.key",
    HTTPStatus.FORBIDDEN: "check index.key, index.tenant and index.database",
    HTTPStatus.NOT_FOUND: "check index.url",
    HTTPStatus.TOO_MANY_REQUESTS: "it is limiting the rate of requests",
    HTTPStatus.INTERNAL_SERVER_ERROR: "see its log, and run `engram reindex` if its files are damaged",
}
OVER_A_LIMIT = {400, 413, 422}
T = TypeVar("T")


class CollectionNotFound(ChromaUnavailable):
    """Chroma itself says that there is no such thing. A proxy's 404 is a plain outage."""


@dataclass(frozen=True)
class RemoteCollection:
    """A collection."""

    id: str
    stamp: str


class ChromaHttp:
    """Every call ends within its time, whatever the network or the server does, or raises `ChromaUnavailable`."""

    def __init__(self, settings: IndexSettings) -> None:
        self._settings = settings
        self._url = urlsplit(settings.url or "")
        self.title = f"Chroma server at {self._url.netloc}"
        self._root = f"{self._url.path.rstrip('/').removesuffix('/api/v2')}/api/v2"
        self._tenant = f"/tenants/{settings.tenant}"
        self._database = f"{self._tenant}/databases/{settings.database}"
        self._collections = f"{self._database}/collections"
        self._headers = {"Content-Type": "application/json"}
        if settings.key:
            key = settings.key.get_secret_value()
            # Chroma reads the first, and a proxy that guards `chroma run` usually the second.
            self._headers |= {"X-Chroma-Token": key, "Authorization": f"Bearer {key}"}
        self._tls = ssl.create_default_context() if self._url.scheme == "https" else None
        self._idle: queue.LifoQueue[http.client.HTTPConnection] = queue.LifoQueue(IDLE_CONNECTIONS)
        self._news = threading.Condition()
        self._closed = False

    def has_database(self) -> bool:
        with suppress(CollectionNotFound):
            return self._call("GET", self._database, read=lambda answer: bool(answer["name"]))
        return False

    def create_database(self) -> None:
        try:
            self._call("GET", self._tenant)
        except CollectionNotFound:
            self._call("POST", "/tenants", {"name": self._settings.tenant})
        self._call("POST", f"{self._tenant}/databases", {"name": self._settings.database})

    def find(self, name: str) -> RemoteCollection | None:
        with suppress(CollectionNotFound):
            return self._call("GET", f"{self._collections}/{name}", read=_collection)
        return None

    def create(self, name: str, stamp: str) -> RemoteCollection:
        body = {"name": name, "metadata": {"stamp": stamp}, "configuration": {"hnsw": {"space": "cosine"}}}
        return self._call("POST", self._collections, body, WORK_SECONDS, _collection)

    def stamp(self, collection: str, stamp: str) -> None:
        self._call("PUT", f"{self._collections}/{collection}", {"new_metadata": {"stamp": stamp}})

    def drop(self, name: str) -> None:
        with suppress(CollectionNotFound):
            self._call("DELETE", f"{self._collections}/{name}", None, WORK_SECONDS)

    def upsert(self, collection: str, ids: list[int], vectors: Vector) -> None:
        packed = [base64.b64encode(row.tobytes()).decode() for row in vectors.astype("<f4")]
        body = {"ids": list(map(str, ids)), "embeddings": packed}
        self._call("POST", f"{self._collections}/{collection}/upsert", body, WORK_SECONDS)

    def delete(self, collection: str, ids: list[int]) -> None:
        self._call("POST", f"{self._collections}/{collection}/delete", {"ids": list(map(str, ids))}, WORK_SECONDS)

    def count(self, collection: str) -> int:
        return self._call("GET", f"{self._collections}/{collection}/count", None, WORK_SECONDS, int)

    def query(self, collection: str, vectors: Vector, most: int, seconds: float) -> list[Neighbours]:
        def read(answer: Any) -> list[Neighbours]:
            return [
                [(int(key), 1 - float(distance)) for key, distance in zip(keys, distances, strict=True)]
                for keys, distances, _ in zip(answer["ids"], answer["distances"], vectors, strict=True)
            ]

        body = {"query_embeddings": vectors.tolist(), "n_results": most, "include": ["distances"]}
        return self._call("POST", f"{self._collections}/{collection}/query", body, seconds, read)

    def hang_up(self) -> None:
        with suppress(queue.Empty):
            while True:
                self._idle.get_nowait().close()

    def close(self) -> None:
        """Also ends the wait of every call that is under way."""
        with self._news:
            self._closed = True
            self._news.notify_all()
        self.hang_up()

    def _call(
        self,
        method: str,
        path: str,
        body: object = None,
        seconds: float | None = None,
        read: Callable[[Any], T] = lambda answer: answer,
    ) -> T:
        seconds = seconds or CHECK_SECONDS
        outcome: list[tuple[int, bytes] | Exception] = []
        request = None if body is None else json.dumps(body).encode()

        def ask() -> None:
            try:
                outcome.append(self._exchange(method, self._root + path, request, seconds))
            except Exception as error:  # noqa: BLE001 - judged in the caller's thread
                outcome.append(error)
            with self._news:
                self._news.notify_all()

        # A socket's time-out covers neither the look-up of a name nor an answer that trickles.
        threading.Thread(target=ask, name="chroma-call", daemon=True).start()
        with self._news:
            self._news.wait_for(lambda: outcome or self._closed, seconds)
        if not outcome or isinstance(outcome[0], TimeoutError):
            raise ChromaUnavailable(f"it gave no answer within {seconds:g} s")
        if isinstance(outcome[0], Exception):
            raise ChromaUnavailable(_reason(outcome[0]))
        status, answer = outcome[0]
        if not 200 <= status < 300:
            raise _refusal(status, answer)
        try:
            return read(json.loads(answer))
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            raise ChromaUnavailable(NOT_CHROMA) from None

    def _exchange(self, method: str, path: str, request: bytes | None, seconds: float) -> tuple[int, bytes]:
        # A kept connection may have been closed from the other end, and then a new one is tried.
        with suppress(queue.Empty, ConnectionError, ssl.SSLError):
            kept = self._idle.get_nowait()
            kept.sock.settimeout(seconds)
            return self._send(kept, method, path, request)
        # http.client follows no redirect and no proxy, so vectors and key go to the named server alone.
        if self._tls:
            secure = http.client.HTTPSConnection(self._url.netloc, timeout=seconds, context=self._tls)
            return self._send(secure, method, path, request)
        return self._send(http.client.HTTPConnection(self._url.netloc, timeout=seconds), method, path, request)

    def _send(
        self, connection: http.client.HTTPConnection, method: str, path: str, request: bytes | None
    ) -> tuple[int, bytes]:
        is_kept = False
        try:
            connection.request(method, path, request, self._headers)
            with connection.getresponse() as response:
                answer = response.read(MAX_BYTES)
                is_whole = response.isclosed()
            with suppress(queue.Full):
                if is_whole and connection.sock and not self._closed:
                    self._idle.put_nowait(connection)
                    is_kept = True
            return response.status, answer
        finally:
            if not is_kept:
                connection.close()


def _collection(answer: Any) -> RemoteCollection:
    if not str(answer["id"]).replace("-", "").encode().isalnum():
        raise ValueError
    return RemoteCollection(answer["id"], str((answer["metadata"] or {}).get("stamp", "")))


def _reason(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted: {error.verify_message}"
    if isinstance(error, ssl.SSLError):
        return "it does not speak TLS; check index.url"
    if isinstance(error, OSError):
        return f"{(error.strerror or 'it hung up').lower()}; check that it runs at that address"
    return NOT_CHROMA


def _refusal(status: int, answer: bytes) -> ChromaUnavailable:
    remedy = REMEDIES.get(status, "check index.url" if status < 400 else "see its log")
    if status == HTTPStatus.NOT_FOUND and b'"NotFoundError"' in answer:
        return CollectionNotFound("it no longer has a collection or the database")
    return (QueryDeclined if status in OVER_A_LIMIT else ChromaUnavailable)(
        f"it answers with status {status}; {remedy}"
    )
