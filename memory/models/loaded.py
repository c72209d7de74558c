"""The text and picture models: fetched in the background, loaded at first use, and simply absent until then."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from memory.models import (
    PICTURE_MODEL,
    Endpoint,
    Model,
    ModelCache,
    ModelDamaged,
    ModelUnavailable,
    PictureEncoder,
    TextEncoder,
    load_text_encoder,
)
from memory.models.catalogue import DETR, OWL_VIT, SPEECH_MODEL
from memory.models.detectors import OwlWords
from memory.models.in_use import text_model
from memory.models.picture_gate import PictureGate
from memory.models.remote.health import EndpointHealth, ModelCheck
from memory.settings import MemorySettings
from workers.backoff import BackOff
from workers.clock import Clock

FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS = 10, 600
LOOK_AGAIN_SECONDS = 3
IDLE_SECONDS = 60
Encoder = TypeVar("Encoder")
log = logging.getLogger(__name__)


class LoadedModels:
    def __init__(
        self,
        settings: MemorySettings,
        cache: ModelCache,
        clock: Clock,
        on_arrival: Callable[[], None],
        check_model: ModelCheck,
    ) -> None:
        self.text_model = text = text_model(settings)
        self.picture_model = PICTURE_MODEL
        self.endpoint_health = (
            EndpointHealth(text, clock, on_arrival, check_model) if isinstance(text, Endpoint) else None
        )
        self._wanted = {text: True, PICTURE_MODEL: settings.expects_pictures, SPEECH_MODEL: False}
        self._wanted |= {DETR: False, OWL_VIT: False}
        self._hears = False
        self._may_fetch = settings.models.fetch
        self.cache = cache
        self._on_arrival = on_arrival
        self._loading = threading.Lock()
        self._encoders: dict[str, Any] = {}
        self._gate: PictureGate | None = None
        self._errors: dict[str, str] = {}
        self._back_off = BackOff(FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS, clock.uptime)

    def has(self, model: Model | Endpoint) -> bool:
        """Whether the model is prepared, or the endpoint is due to be tried."""
        if isinstance(model, Endpoint):
            return bool(self.endpoint_health and not self.endpoint_health.seconds_until_retry())
        return self.cache.path(model) is not None

    def wants(self, model: Model) -> bool:
        return self._wanted[model]

    def want(self, model: Model, wanted: bool = True) -> None:
        """A wanted model is fetched, and reported while it is missing."""
        self._wanted[model] = wanted

    def want_for_hearing(self) -> None:
        """The speech model stays wanted, whether or not a recording waits for it."""
        self._hears = True

    def text(self) -> AbstractContextManager[TextEncoder]:
        """Raises ModelUnavailable while the model is missing or the endpoint fails. So may the encoder's methods."""
        if isinstance(self.text_model, Endpoint):
            assert self.endpoint_health
            return self.endpoint_health.for_search()
        return self._local(self.text_model, "text", partial(load_text_encoder, self.text_model))

    def picture(self) -> AbstractContextManager[PictureEncoder]:
        """Raises ModelUnavailable while the model is missing."""
        return self._local(self.picture_model, "picture", PictureEncoder)

    def picture_gate(self) -> PictureGate | None:
        """None for an endpoint, and until the gate is fitted."""
        if not self._gate and isinstance(self.text_model, Model) and (path := self.cache.path(self.text_model)):
            self._gate = PictureGate.load(path)
        return self._gate

    def is_picture_query_loaded(self) -> bool:
        encoder: PictureEncoder | None = self._encoders.get("picture")
        return bool(encoder and encoder.is_query_loaded)

    def free_idle_step(self) -> float:
        """Frees each half of the picture model not used since the last step. The text model serves every prompt."""
        if encoder := self._encoders.get("picture"):
            encoder.free_unused()
        return IDLE_SECONDS

    def missing(self) -> list[Model]:
        wanted = [model for model, is_wanted in self._wanted.items() if is_wanted or self._is_for_hearing(model)]
        return [model for model in wanted if isinstance(model, Model) and not self.has(model)]

    def fetch_step(self) -> float | None:
        """Fetches what is missing. Also notices models that another process has prepared."""
        if self._may_fetch and not self._back_off.seconds_left():
            for model in self.missing():
                self._fetch(model)
        self._on_arrival()
        if isinstance(self.text_model, Model) and not self.missing():
            self.cache.add_picture_gate(self.text_model)
        return LOOK_AGAIN_SECONDS if self.missing() else None

    def downloads(self) -> dict[str, float]:
        return self.cache.downloads()

    def problems(self) -> list[str]:
        missing = [self.problem(model) for model in self.missing()]
        return [*(self.endpoint_health.problems() if self.endpoint_health else []), *missing]

    def problem(self, model: Model) -> str:
        return f"The {model.title} is missing. {self._why_missing(model)}"

    def thing_words(self) -> AbstractContextManager[OwlWords]:
        """Raises ModelUnavailable while OWL-ViT is missing."""
        return self._local(OWL_VIT, "OWL-ViT", OwlWords)

    def _is_for_hearing(self, model: Model | Endpoint) -> bool:
        return self._hears and model is SPEECH_MODEL

    def _why_missing(self, model: Model) -> str:
        lost = {self.picture_model: "by what a picture shows", SPEECH_MODEL: "by what is said"}.get(model, "by meaning")
        lost = "for small things in pictures" if model in (DETR, OWL_VIT) else lost
        if (share := self.cache.progress(model)) is not None:
            reason = f"It is being fetched ({share:.0%})."
        elif not self._may_fetch:
            reason = "Fetching is switched off; run `engram models`."
        else:
            reason = self._errors.get(model.name, "It is about to be fetched.")
        if self._is_for_hearing(model):
            return f"{reason} Hearing waits for it."
        return f"{reason} Search {lost} waits for it; keywords work."

    def _fetch(self, model: Model) -> None:
        try:
            self.cache.fetch(model)
        except ModelUnavailable as error:
            if self._errors.get(model.name) != str(error):
                log.warning("%s", error)
            self._errors[model.name] = str(error)
            self._back_off.fail()
        else:
            log.info("The %s is ready.", model.title)
            self._errors.pop(model.name, None)
            self._on_arrival()

    @contextmanager
    def _local(self, model: Model, kind: str, load: Callable[[Path], Encoder]) -> Iterator[Encoder]:
        """Loads the model once. A damaged one is discarded, so that it is fetched again."""
        try:
            with self._loading:
                if kind not in self._encoders and (path := self.cache.path(model)):
                    self._encoders[kind] = load(path)
            if (encoder := self._encoders.get(kind)) is None:
                raise ModelUnavailable(f"the {kind} model is not here yet")
            yield encoder
        except ModelDamaged as error:
            log.warning("%s", error)
            self.cache.discard(model)
            self._encoders.pop(kind, None)
            raise
