"""Whether the embeddings endpoint works, and when to try it again. While it does not, no search waits for it."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from memory.errors import StorageFull
from memory.models import Endpoint, EndpointFailed, ModelUnavailable, RemoteEncoder
from memory.models.remote.encoder import PROBE_TEXT, QUERY_SECONDS
from memory.models.runtime import Vector
from workers.backoff import BackOff
from workers.clock import Clock
from workers.deadline import call_within

FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS = 2, 60
SETTLING_SECONDS = 10
log = logging.getLogger(__name__)
# Given a model's probe vector before the model is first used. Returns whether stored vectors had to be dropped.
ModelCheck = Callable[[Endpoint, Vector], bool]


class EndpointHealth:
    def __init__(
        self, endpoint: Endpoint, clock: Clock, on_change: Callable[[], None], check_model: ModelCheck
    ) -> None:
        self._check_model = check_model
        self._endpoint = endpoint
        self._clock = clock
        self._on_change = on_change
        self._connecting = threading.Lock()
        self._encoder = RemoteEncoder(endpoint)
        self._checked: RemoteEncoder | None = None
        self._error: str | None = None
        self._back_off = BackOff(FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS, clock.uptime)
        self._searchable_from = 0.0

    @property
    def is_failing(self) -> bool:
        return self._error is not None

    def seconds_until_retry(self) -> float:
        return self._back_off.seconds_left()

    def for_indexing(self) -> RemoteEncoder:
        """To be used within `tracking_failures`. The first call calibrates the model, which may take minutes."""
        with self._recording_failure(), self._connecting:
            if self._encoder.is_stale:
                self._encoder = RemoteEncoder(self._endpoint)
            if self._checked is not self._encoder:
                self._encoder.calibrate()
                if self._check_model(self._endpoint, self._encoder.probe_vector):
                    self._searchable_from = self._clock.uptime() + SETTLING_SECONDS
                self._checked = self._encoder
            return self._encoder

    @contextmanager
    def for_search(self) -> Iterator[RemoteEncoder]:
        if self._error:
            raise ModelUnavailable(self._error)
        with self.tracking_failures():
            if not self._ready():
                self._connect_briefly()
            # A search that began before the old model's vectors were dropped still sees them.
            if not (encoder := self._ready()) or self._clock.uptime() < self._searchable_from:
                raise ModelUnavailable("the embeddings endpoint is not ready")
            yield encoder

    def check(self) -> None:
        """For when there is nothing to index: calibrates the model at start, and notices that a failure is over."""
        if (self._error or not self._ready()) and not self.seconds_until_retry():
            encoder = self.for_indexing()
            with self.tracking_failures():
                encoder.query(PROBE_TEXT)

    @contextmanager
    def tracking_failures(self) -> Iterator[None]:
        """Records an EndpointFailed within the block as a failure, and a normal exit as a recovery."""
        with self._recording_failure():
            yield
        self._back_off.reset()
        if self._error:
            log.info("The %s works again.", self._endpoint.title)
            self._error = None
            self._on_change()

    def problems(self) -> list[str]:
        error = self._error
        return [f"{error} It is tried again by itself. Search by meaning waits for it; keywords work."] if error else []

    def _ready(self) -> RemoteEncoder | None:
        encoder = self._checked
        return encoder if encoder and not encoder.is_stale else None

    def _connect_briefly(self) -> None:
        def connect() -> None:
            with suppress(ModelUnavailable, StorageFull):
                self.for_indexing()
                self._on_change()

        try:
            call_within(QUERY_SECONDS, connect)
        except TimeoutError:
            raise EndpointFailed(f"it did not answer within {QUERY_SECONDS:g} seconds") from None

    @contextmanager
    def _recording_failure(self) -> Iterator[None]:
        try:
            yield
        except EndpointFailed as failure:
            error = f"The {self._endpoint.title} is not working: {failure}."
            if error != self._error:
                log.warning("%s", error)
            self._back_off.fail(failure.retry_after)
            self._error = error
            self._on_change()
            raise
