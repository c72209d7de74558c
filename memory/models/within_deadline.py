"""The models for a caller with a deadline. A search waits for them until then; a prompt gets those that are ready."""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from memory.models import Endpoint, Model, ModelUnavailable, PictureEncoder, TextEncoder
from memory.models.loaded import LoadedModels
from memory.models.picture_gate import PictureGate
from workers.deadline import call_within

# A model is used if this many of its queries would fit in the time.
MARGIN = 3
TIME_AGAIN_SECONDS = 60
SAMPLE = "a mug on a desk"
T = TypeVar("T")


class TimeLimit:
    """How long one search may wait for its models in all. With None, as long as they take."""

    def __init__(self, seconds: float | None = None) -> None:
        self._until = None if seconds is None else time.monotonic() + seconds

    def run(self, ask: Callable[[], T]) -> T:
        """Raises TimeoutError. A model that is loading then goes on, and is there for the next search."""
        if self._until is None:
            return ask()
        if (left := self._until - time.monotonic()) <= 0:
            raise TimeoutError
        return call_within(left, ask)


@dataclass(frozen=True)
class ModelsWithinDeadline:
    """Stands in for `LoadedModels` in one search."""

    encoders: LoadedModels
    text_model: Model | Endpoint
    picture_model: Model
    with_text: bool
    allows_pictures: Callable[[], bool]

    @cached_property
    def with_pictures(self) -> bool:
        """Asked late, so that the model is not loaded for a memory with no picture."""
        return self.allows_pictures()

    def picture_gate(self) -> PictureGate | None:
        return self.encoders.picture_gate()

    def text(self) -> AbstractContextManager[TextEncoder]:
        if not self.with_text:
            raise ModelUnavailable("there is no time for the text model")
        return self.encoders.text()

    def picture(self) -> AbstractContextManager[PictureEncoder]:
        if not self.with_pictures:
            raise ModelUnavailable("there is no time for the picture model")
        return self.encoders.picture()


class WarmEncoders:
    def __init__(self, encoders: LoadedModels) -> None:
        self._encoders = encoders
        self.text = _QueryTiming(self._ask_text)
        self.pictures = _QueryTiming(self._ask_pictures, encoders.is_picture_query_loaded)

    def within(self, seconds: float, *, pictures: bool) -> ModelsWithinDeadline:
        """A model that is not known to load in time is left out, and loads in the background for the next call."""
        models, with_text = self._encoders, self.text.fits(seconds)
        return ModelsWithinDeadline(
            models, models.text_model, models.picture_model, with_text, lambda: pictures and self.pictures.fits(seconds)
        )

    def _ask_text(self) -> None:
        with self._encoders.text() as encoder:
            encoder.query(SAMPLE)

    def _ask_pictures(self) -> None:
        with self._encoders.picture() as encoder:
            _ = encoder.vocabulary
            encoder.query(SAMPLE)


class _QueryTiming:
    """How long one query takes: with the model loaded, and with loading it again after it was freed."""

    def __init__(self, ask: Callable[[], None], is_loaded: Callable[[], bool] = lambda: True) -> None:
        self._ask = ask
        self._is_loaded = is_loaded
        self._seconds = self._seconds_with_loading = float("inf")
        self._timed_at = -float("inf")
        self._busy = threading.Lock()

    def fits(self, seconds: float) -> bool:
        if (self._seconds if self._is_loaded() else self._seconds_with_loading) * MARGIN <= seconds:
            return True
        self.warm_soon()
        return False

    def warm_soon(self) -> None:
        is_due = not self._is_loaded() or time.monotonic() - self._timed_at > TIME_AGAIN_SECONDS
        if is_due and not self._busy.locked():
            threading.Thread(target=self.warm, name="warming", daemon=True).start()

    def warm(self) -> None:
        with self._busy, suppress(ModelUnavailable):
            if self._is_loaded():
                self._ask()
            else:
                self._seconds_with_loading = self._time()
            self._seconds, self._timed_at = self._time(), time.monotonic()

    def _time(self) -> float:
        started = time.monotonic()
        self._ask()
        return time.monotonic() - started
