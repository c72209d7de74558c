"""Which models the settings call for, and fetching them all at once."""

from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from importlib.util import find_spec
from pathlib import Path

from memory.base.heavy_worker import heavy_worker
from memory.models.catalogue import DETR, OWL_VIT, PICTURE_MODEL, SPEECH_MODEL, TEXT_MODELS, VOICE_MODEL, Model
from memory.models.model_cache import ModelCache
from memory.models.remote.embeddings import Endpoint
from memory.settings import MemorySettings

ShowProgress = Callable[[Callable[[], dict[str, float]]], AbstractContextManager[object]]


def text_model(settings: MemorySettings) -> Model | Endpoint:
    chosen = settings.models
    if chosen.text != "endpoint":
        return TEXT_MODELS[chosen.text]
    key = chosen.endpoint_key.get_secret_value() if chosen.endpoint_key else None
    return Endpoint(chosen.endpoint_url or "", chosen.endpoint_model or "", key)


def models_in_use(settings: MemorySettings) -> list[Model]:
    """The text and picture models that run on this machine."""
    return [model for model in (text_model(settings), PICTURE_MODEL) if isinstance(model, Model)]


def detectors_in_use(settings: MemorySettings) -> list[Model]:
    return [DETR] * settings.detection.detr + [OWL_VIT] * settings.detection.owl_vit


def can_transcribe() -> bool:
    """Whether the media extra is installed."""
    return find_spec("faster_whisper") is not None


def fetch_models(settings: MemorySettings, show_progress: ShowProgress, *, voice: bool) -> dict[str, Path]:
    """Fetches every model in use, and returns the folders by the models' titles. Raises ModelUnavailable."""
    wanted = models_in_use(settings) + [SPEECH_MODEL] * can_transcribe() + [VOICE_MODEL] * voice
    wanted += detectors_in_use(settings)
    with closing(heavy_worker()) as heavy:
        cache = ModelCache(settings.models_folder, heavy)
        with show_progress(cache.downloads):
            folders = {model.title: cache.fetch(model) for model in wanted}
        if isinstance(text := text_model(settings), Model):
            cache.add_picture_gate(text)
        return folders
