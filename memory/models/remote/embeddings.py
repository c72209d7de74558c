"""A text model behind an OpenAI-compatible embeddings endpoint.

Nothing that the server says is repeated in an error, since it may quote the key or a memory.
"""

import hashlib
import http.client
import json
import threading
import time
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import urlsplit

import numpy as np

from memory.models.errors import EndpointFailed, EndpointSlow, TextRefused
from memory.models.runtime import Vector

# Also for a request that nobody waits for any longer: Ollama stops loading a model if its client hangs up.
PATIENCE_SECONDS = 120.0
MAX_BYTES = 16 << 20
MAX_RETRY_AFTER_SECONDS = 3600
# What these families were trained to see before a query and before a passage, by a part of their names.
PREFIXES = {
    "nomic-embed": ("search_query: ", "search_document: "),
    "e5-": ("query: ", "passage: "),
    "mxbai-embed": ("Represent this sentence for searching relevant passages: ", ""),
    "embeddinggemma": ("task: search result | query: ", "title: none | text: "),
}
REMEDIES: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "check models.endpoint_key",
    HTTPStatus.FORBIDDEN: "check models.endpoint_key",
    HTTPStatus.NOT_FOUND: "check that models.endpoint_url ends in /v1 and that the server has models.endpoint_model",
    HTTPStatus.TOO_MANY_REQUESTS: "it is limiting the rate of requests, or the quota is used up",
    HTTPStatus.NOT_IMPLEMENTED: "start the server with embeddings switched on",
}
# llama.cpp answers a text that is too long with 500.
MAY_BE_THE_TEXT = {400, 413, 422, 500}


@dataclass(frozen=True)
class Endpoint:
    url: str
    model: str
    key: str | None = field(default=None, repr=False)

    @property
    def name(self) -> str:
        """The key of its vectors. Without the address, since the same model elsewhere gives the same vectors."""
        return f"endpoint-{hashlib.sha256(self.model.encode()).hexdigest()[:12]}"

    @property
    def title(self) -> str:
        return f"embeddings endpoint at {urlsplit(self.url).netloc}"

    @property
    def prefixes(self) -> tuple[str, str]:
        return next((pair for family, pair in PREFIXES.items() if family in self.model.lower()), ("", ""))

    def embed(self, texts: list[str], seconds: float) -> list[Vector]:
        """Unit vectors of one width, within `seconds` whatever the network or the server does.

        Raises:
            EndpointFailed: as TextRefused where one of the texts may be the cause.
        """
        answer: Future[list[Vector]] = Future()

        def ask() -> None:
            try:
                answer.set_result(_vectors(self._post(texts), len(texts)))
            except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
                answer.set_exception(error)

        threading.Thread(target=ask, name="endpoint", daemon=True).start()
        try:
            return answer.result(seconds)
        except TimeoutError:
            raise EndpointSlow(f"it did not answer within {seconds:g} seconds") from None
        except OSError as error:
            raise EndpointFailed(f"{error.strerror or 'it hung up'}; check that it runs at that address") from None
        except (http.client.HTTPException, UnicodeError):
            raise EndpointFailed("its answer is not HTTP; check models.endpoint_url") from None

    def _post(self, texts: list[str]) -> bytes:
        # http.client follows no redirect and no proxy, so texts and key go to the named server alone.
        url = urlsplit(self.url)
        path = url.path.rstrip("/").removesuffix("/embeddings") if url.path.strip("/") else "/v1"
        connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self.key}"} if self.key else {})
        request = json.dumps({"model": self.model, "input": texts, "encoding_format": "float"}).encode()
        deadline = time.monotonic() + PATIENCE_SECONDS
        with closing(connect(url.netloc, timeout=PATIENCE_SECONDS)) as connection:
            connection.request("POST", f"{path}/embeddings?{url.query}".removesuffix("?"), request, headers)
            with connection.getresponse() as response:
                if response.status != HTTPStatus.OK:
                    raise _refusal(response)
                body = bytearray()
                while piece := response.read1(1 << 16):
                    body += piece
                    if len(body) > MAX_BYTES or time.monotonic() > deadline:
                        raise EndpointFailed("its answer does not end")
                return bytes(body)


def _refusal(response: http.client.HTTPResponse) -> EndpointFailed:
    remedy = REMEDIES.get(response.status, "check models.endpoint_url" if response.status < 400 else "see its log")
    kind = TextRefused if response.status in MAY_BE_THE_TEXT else EndpointFailed
    wait = response.getheader("Retry-After", "")
    seconds = min(float(wait), MAX_RETRY_AFTER_SECONDS) if wait.isdecimal() else 0
    return kind(f"it answers with status {response.status}; {remedy}", retry_after=seconds)


def _vectors(body: bytes, count: int) -> list[Vector]:
    try:
        entries = json.loads(body)["data"]
        # Some servers leave out the index, and some answer out of order.
        by_index = {entry.get("index", place): entry["embedding"] for place, entry in enumerate(entries)}
        rows = np.array([by_index[index] for index in range(count)], np.float64)
        if len(entries) != count or rows.ndim != 2:
            raise ValueError
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise EndpointFailed("its answer is not one embedding for each text; check models.endpoint_url") from None
    with np.errstate(over="ignore"):
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    if not (np.isfinite(lengths) & (lengths > 0)).all():
        raise TextRefused("it answers with vectors that are empty or not numbers; see its log")
    return list((rows / lengths).astype(np.float32))
