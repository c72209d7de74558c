"""The text and picture models: fetched in the background, loaded at first use, and simply absent until then."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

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
from memory.models.catalogue import SPEECH_MODEL
from memory.models.in_use import text_model
from memory.models.remote.health import EndpointHealth, ModelCheck
from memory.settings import MemorySettings
from workers.backoff import BackOff
from workers.clock import Clock

FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS = 10, 600
LOOK_AGAIN_SECONDS = 3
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
        self._may_fetch = settings.models.fetch
        self._cache = cache
        self._on_arrival = on_arrival
        self._loading = threading.Lock()
        self._text: TextEncoder | None = None
        self._picture: PictureEncoder | None = None
        self._errors: dict[str, str] = {}
        self._back_off = BackOff(FIRST_RETRY_SECONDS, MAX_RETRY_SECONDS, clock.uptime)

    def has(self, model: Model | Endpoint) -> bool:
        """Whether the model is prepared, or the endpoint is due to be tried."""
        if isinstance(model, Endpoint):
            return bool(self.endpoint_health and not self.endpoint_health.seconds_until_retry())
        return self._cache.path(model) is not None

    def wants(self, model: Model) -> bool:
        return self._wanted[model]

    def want(self, model: Model, wanted: bool = True) -> None:
        """A wanted model is fetched, and reported while it is missing."""
        self._wanted[model] = wanted

    def discard(self, model: Model) -> None:
        self._cache.discard(model)

    def folder_of(self, model: Model) -> Path | None:
        return self._cache.path(model)

    @contextmanager
    def text(self) -> Iterator[TextEncoder]:
        """Raises ModelUnavailable while the model is missing or the endpoint fails. So may the encoder's methods."""
        if isinstance(self.text_model, Endpoint):
            assert self.endpoint_health
            with self.endpoint_health.for_search() as encoder:
                yield encoder
            return
        with self._discarding_if_damaged(self.text_model):
            with self._loading:
                if self._text is None and (path := self._cache.path(self.text_model)):
                    self._text = load_text_encoder(self.text_model, path)
            if self._text is None:
                raise ModelUnavailable("the text model is not here yet")
            yield self._text

    @contextmanager
    def picture(self) -> Iterator[PictureEncoder]:
        """Raises ModelUnavailable while the model is missing."""
        with self._discarding_if_damaged(self.picture_model):
            with self._loading:
                if self._picture is None and (path := self._cache.path(self.picture_model)):
                    self._picture = PictureEncoder(path)
            if self._picture is None:
                raise ModelUnavailable("the picture model is not here yet")
            yield self._picture

    def missing(self) -> list[Model]:
        return [
            model for model in self._wanted if isinstance(model, Model) and self.wants(model) and not self.has(model)
        ]

    def fetch_step(self) -> float | None:
        """Fetches what is missing. Also notices models that another process has prepared."""
        if self._may_fetch and not self._back_off.seconds_left():
            for model in self.missing():
                self._fetch(model)
        self._on_arrival()
        return LOOK_AGAIN_SECONDS if self.missing() else None

    def downloads(self) -> dict[str, float]:
        return self._cache.downloads()

    def problems(self) -> list[str]:
        missing = [f"The {model.title} is missing. {self._why_missing(model)}" for model in self.missing()]
        return [*(self.endpoint_health.problems() if self.endpoint_health else []), *missing]

    def _why_missing(self, model: Model) -> str:
        lost = {self.picture_model: "by what a picture shows", SPEECH_MODEL: "by what is said"}.get(model, "by meaning")
        if (share := self._cache.progress(model)) is not None:
            reason = f"It is being fetched ({share:.0%})."
        elif not self._may_fetch:
            reason = "Fetching is switched off; run `engram models`."
        else:
            reason = self._errors.get(model.name, "It is about to be fetched.")
        return f"{reason} Search {lost} waits for it; keywords work."

    def _fetch(self, model: Model) -> None:
        try:
            self._cache.fetch(model)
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
    def _discarding_if_damaged(self, model: Model) -> Iterator[None]:
        """Discards a damaged model, so that it is fetched again."""
        try:
            yield
        except ModelDamaged as error:
            log.warning("%s", error)
            self._cache.discard(model)
            if model is self.picture_model:
                self._picture = None
            else:
                self._text = None
            raise
