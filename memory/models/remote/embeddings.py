"""A text model behind an OpenAI-compatible embeddings endpoint."""

import hashlib
import json
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import urlsplit

import numpy as np

from memory.models.errors import EndpointFailed, EndpointSlow, TextRefused
from memory.models.remote.openai_api import MALFORMED, complaint, post
from memory.models.runtime import Vector
from workers.http import BadStatus, HttpFailed, HttpTimeout

# A request stays open this long even if its caller gave up: Ollama stops loading a model if its client hangs up.
TIMEOUT_SECONDS = 120.0
# The query and passage prefixes that a model was trained with, by a part of its name.
PREFIXES = {
    "nomic-embed": ("search_query: ", "search_document: "),
    "e5-": ("query: ", "passage: "),
    "mxbai-embed": ("Represent this sentence for searching relevant passages: ", ""),
    "embeddinggemma": ("task: search result | query: ", "title: none | text: "),
}
REMEDIES: dict[int, str] = {
    HTTPStatus.BAD_REQUEST: "check models.endpoint_key and models.endpoint_model",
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

    def embed(self, texts: list[str], seconds: float, *, private: bool = True) -> list[Vector]:
        """Unit vectors of one width, within `seconds` whatever the network or the server does.

        Unless the texts are `private`, an error holds the server's own message.

        Raises:
            EndpointFailed: as TextRefused where one of the texts may be the cause.
        """
        request = {"model": self.model, "input": texts, "encoding_format": "float"}
        try:
            answer = post(self.url, "/embeddings", self.key, request, seconds, linger=TIMEOUT_SECONDS)
        except BadStatus as error:
            remedy = REMEDIES.get(error.status, "check models.endpoint_url" if error.status < 400 else "see its log")
            kind = TextRefused if error.status in MAY_BE_THE_TEXT else EndpointFailed
            said = str(error) if private else complaint(error, self.url, self.key)
            raise kind(f"{said}; {remedy}", retry_after=error.retry_after) from None
        except HttpTimeout as error:
            raise EndpointSlow(str(error)) from None
        except HttpFailed as error:
            raise EndpointFailed(f"{error}; check that it runs at that address") from None
        return _vectors(answer, len(texts))


def _vectors(body: bytes, count: int) -> list[Vector]:
    try:
        entries = json.loads(body)["data"]
        # Some servers leave out the index, and some answer out of order.
        by_index = {entry.get("index", place): entry["embedding"] for place, entry in enumerate(entries)}
        rows = np.array([by_index[index] for index in range(count)], np.float64)
        if len(entries) != count or rows.ndim != 2:
            raise ValueError
    except MALFORMED:
        raise EndpointFailed("its answer is not one embedding for each text; check models.endpoint_url") from None
    with np.errstate(over="ignore"):
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    if not (np.isfinite(lengths) & (lengths > 0)).all():
        raise TextRefused("it answers with vectors that are empty or not numbers; see its log")
    return list((rows / lengths).astype(np.float32))
