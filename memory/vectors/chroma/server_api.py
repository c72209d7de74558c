"""The few calls of Chroma's HTTP API that the index needs.

Chroma's own client has no time-outs, and importing it takes much of the memory that a server is meant to save.
"""

import base64
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import urlsplit

import numpy as np

from memory.models.remote.openai_api import MALFORMED
from memory.settings import IndexSettings
from memory.vectors.chroma.backend import ChromaUnavailable, Neighbours, QueryDeclined
from memory.vectors.vector_table import Vector
from workers.http import BadStatus, HttpClient, HttpFailed, HttpTimeout

CHECK_SECONDS, WORK_SECONDS = 5.0, 60.0
MAX_BYTES = 16 << 20
IDLE_CONNECTIONS = 4
OLDEST = "Chroma 1.0.13"  # Earlier ones answer 422.
REMEDIES: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "check index.key",
    HTTPStatus.FORBIDDEN: "check index.key, index.tenant and index.database",
    HTTPStatus.NOT_FOUND: "check index.url",
    HTTPStatus.UNPROCESSABLE_ENTITY: f"check that it is {OLDEST} or later",
    HTTPStatus.TOO_MANY_REQUESTS: "it is limiting the rate of requests",
    HTTPStatus.INTERNAL_SERVER_ERROR: "see its log, and run `engram reindex` if its files are damaged",
}
OVER_A_LIMIT = {400, 413, 422}
T = TypeVar("T")


class CollectionNotFound(ChromaUnavailable):
    """Chroma itself says that there is no such thing. A proxy's 404 is a plain outage."""


@dataclass(frozen=True)
class RemoteCollection:
    id: str
    stamp: str


class ChromaHttp:
    """Every call ends within its time, whatever the network or the server does, or raises `ChromaUnavailable`."""

    def __init__(self, settings: IndexSettings) -> None:
        self._settings = settings
        url = urlsplit(settings.url or "")
        self.title = f"Chroma server at {url.netloc}"
        self._root = f"{url.scheme}://{url.netloc}{url.path.rstrip('/').removesuffix('/api/v2')}/api/v2"
        self._tenant = f"/tenants/{settings.tenant}"
        self._database = f"{self._tenant}/databases/{settings.database}"
        self._collections = f"{self._database}/collections"
        key = settings.key.get_secret_value() if settings.key else ""
        # Chroma reads the first, and a proxy that guards `chroma run` usually the second.
        headers = {"X-Chroma-Token": key, "Authorization": f"Bearer {key}"} if key else {}
        self._client = HttpClient(headers, max_bytes=MAX_BYTES, idle_connections=IDLE_CONNECTIONS)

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
        body = {"ids": list(map(str, ids)), "embeddings": _packed(vectors)}
        self._call("POST", f"{self._collections}/{collection}/upsert", body, WORK_SECONDS)

    def overwrite(self, collection: str, ids: list[int]) -> None:
        """Puts noise in the place of those vectors that the collection has."""
        path, asked = f"{self._collections}/{collection}", {"ids": list(map(str, ids)), "include": ["embeddings"]}
        held, shape = self._call(
            "POST", f"{path}/get", asked, WORK_SECONDS, lambda answer: (answer["ids"], np.shape(answer["embeddings"]))
        )
        if held:
            noise = np.random.default_rng().standard_normal(shape, np.float32)
            self._call("POST", f"{path}/update", {"ids": held, "embeddings": _packed(noise)}, WORK_SECONDS)

    def delete(self, collection: str, ids: list[int]) -> None:
        self._call("POST", f"{self._collections}/{collection}/delete", {"ids": list(map(str, ids))}, WORK_SECONDS)

    def count(self, collection: str) -> int:
        return self._call("GET", f"{self._collections}/{collection}/count", None, WORK_SECONDS, int)

    def query(self, collection: str, vectors: Vector, limit: int, seconds: float) -> list[Neighbours]:
        def read(answer: Any) -> list[Neighbours]:
            return [
                [(int(key), 1 - float(distance)) for key, distance in zip(keys, distances, strict=True)]
                for keys, distances, _ in zip(answer["ids"], answer["distances"], vectors, strict=True)
            ]

        body = {"query_embeddings": vectors.tolist(), "n_results": limit, "include": ["distances"]}
        return self._call("POST", f"{self._collections}/{collection}/query", body, seconds, read)

    def close(self) -> None:
        self._client.close()

    def _call(
        self,
        method: str,
        path: str,
        body: object = None,
        seconds: float | None = None,
        read: Callable[[Any], T] = lambda answer: answer,
    ) -> T:
        request = None if body is None else json.dumps(body).encode()
        try:
            answer = self._client.request(method, self._root + path, request, seconds or CHECK_SECONDS)
            return read(json.loads(answer))
        except BadStatus as error:
            if error.status == HTTPStatus.NOT_FOUND and b'"NotFoundError"' in error.body:
                raise CollectionNotFound("it no longer has a collection or the database") from None
            remedy = REMEDIES.get(error.status, "check index.url" if error.status < 400 else "see its log")
            raise (QueryDeclined if error.status in OVER_A_LIMIT else ChromaUnavailable)(f"{error}; {remedy}") from None
        except HttpTimeout as error:
            raise ChromaUnavailable(str(error)) from None
        except HttpFailed as error:
            cause = str(error)
            raise ChromaUnavailable(f"{cause[0].lower()}{cause[1:]}; check index.url, and that it runs") from None
        except MALFORMED:
            raise ChromaUnavailable(f"what answers is not {OLDEST} or later; check index.url") from None


def _packed(vectors: Vector) -> list[str]:
    return [base64.b64encode(row.tobytes()).decode() for row in vectors.astype("<f4")]


def _collection(answer: Any) -> RemoteCollection:
    if not str(answer["id"]).replace("-", "").encode().isalnum():
        raise ValueError
    return RemoteCollection(answer["id"], str((answer["metadata"] or {}).get("stamp", "")))
