"""A text encoder on top of an endpoint, whose model is unknown and can be swapped at any moment."""

from contextlib import suppress

import numpy as np

from memory.models.calibration import ANSWERS, QUESTIONS, Scale, calibrate
from memory.models.errors import EndpointFailed, EndpointSlow, TextRefused
from memory.models.remote import embeddings
from memory.models.remote.embeddings import Endpoint
from memory.models.runtime import Vector, readable

QUERY_SECONDS = 5.0
BATCH = 16
QUERY_CHARACTERS = 700
# Sent with every request: if its vector changes, the model was swapped.
PROBE_TEXT = "A red kite over the harbour."
SAME_MODEL_COSINE = 0.97


def same_model(probe_vector: Vector, other: Vector) -> bool:
    return probe_vector.shape == other.shape and float(np.dot(probe_vector, other)) >= SAME_MODEL_COSINE


class RemoteEncoder:
    """Usable once `calibrate` has succeeded, and until `is_stale`. Calls to the server may raise EndpointFailed."""

    witness = property(lambda self: self.probe_vector)  # the name in 0.1.0

    def __init__(self, server: Endpoint) -> None:
        self._server = server
        self._query_prefix, self._passage_prefix = server.prefixes
        self._batch = BATCH
        self._samples: list[Vector] = []
        self._scale = Scale()
        self.probe_vector: Vector = np.empty(0, np.float32)
        self.is_stale = False

    @property
    def width(self) -> int:
        return len(self.probe_vector)

    def calibrate(self) -> None:
        """After a failure it carries on where it was, so that it also gets through under a tight rate limit."""
        texts = [self._query_prefix + text for text in QUESTIONS] + [self._passage_prefix + text for text in ANSWERS]
        while rest := texts[len(self._samples) :]:
            try:
                self._samples += self._ask_for_indexing(rest[: self._batch], private=False)
            except TextRefused:
                if self._batch == 1:
                    self._batch = BATCH
                    raise
                self._batch //= 2  # some servers take only so many texts at once
        try:
            self._scale = calibrate(self._samples[: len(QUESTIONS)], self._samples[len(QUESTIONS) :])
        except ValueError as error:
            self.is_stale = True
            raise EndpointFailed(f"{error}; check that models.endpoint_model is an embedding model") from None

    def query(self, text: str) -> Vector:
        text = readable(text, QUERY_CHARACTERS)
        try:
            return self._ask([self._query_prefix + text], QUERY_SECONDS)[0]
        except TextRefused:
            return self._ask([self._query_prefix + text[: QUERY_CHARACTERS // 4]], QUERY_SECONDS)[0]

    def passage(self, text: str) -> Vector:
        """Raises ValueError if the server works, but will not take even the start of this text."""
        text = readable(text, None)
        for share in (1, 2, 4):
            with suppress(TextRefused):
                return self._ask_for_indexing([self._passage_prefix + text[: max(len(text) // share, 100)]])[0]
        self._ask_for_indexing([self._passage_prefix + ANSWERS[0]], private=False)
        raise ValueError("the embeddings endpoint refuses its text")

    def passages(self, texts: list[str]) -> list[Vector]:
        """The vectors of as many of the first texts as one request gives: none, if one of them is refused."""
        try:
            return self._ask_for_indexing(
                [self._passage_prefix + readable(text, None) for text in texts[: self._batch]]
            )
        except TextRefused:
            return []

    def comparable(self, cosines: Vector) -> Vector:
        return self._scale(cosines)

    def _ask_for_indexing(self, texts: list[str], *, private: bool = True) -> list[Vector]:
        try:
            return self._ask(texts, embeddings.TIMEOUT_SECONDS, private=private)
        except EndpointSlow:
            self._batch = max(1, self._batch // 2)
            raise

    def _ask(self, texts: list[str], seconds: float, *, private: bool = True) -> list[Vector]:
        sent = [PROBE_TEXT, *(text or "." for text in texts)]
        probe_vector, *vectors = self._server.embed(sent, seconds, private=private)
        if not self.width:
            self.probe_vector = probe_vector
        elif not same_model(probe_vector, self.probe_vector):
            self.is_stale = True
            raise EndpointFailed("it gives another vector than before for the same text")
        return vectors
