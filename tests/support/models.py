"""The real models, fetched once into the folder that a daemon would use. Run as a module, it fetches them all."""

import contextlib
import os
from pathlib import Path

import platformdirs
import pytest

from memory.base.heavy_worker import heavy_worker
from memory.models import PICTURE_MODEL, TEXT_MODELS, ModelCache
from memory.models.catalogue import DETR, OWL_VIT, SPEECH_MODEL, VOICE_MODEL

# Read on import, before any fixture moves the home folder.
MODELS_FOLDER = Path(os.environ.get("ENGRAM_MODELS") or platformdirs.user_cache_path("engram") / "models")


def fetch(*models):
    with contextlib.closing(heavy_worker()) as heavy:
        return [ModelCache(MODELS_FOLDER, heavy).fetch(model) for model in models]


def fetch_the_defaults():
    fetch(TEXT_MODELS["minilm"], PICTURE_MODEL)
    with contextlib.closing(heavy_worker()) as heavy:
        ModelCache(MODELS_FOLDER, heavy).add_picture_gate(TEXT_MODELS["minilm"])


@pytest.fixture(scope="session")
def models_folder():
    """A folder that holds the default text model and the picture model. Tests must not change it."""
    fetch_the_defaults()
    return MODELS_FOLDER


@pytest.fixture(scope="session")
def text_models_folder(models_folder):
    """The same folder, with every text model in it."""
    fetch(*TEXT_MODELS.values())
    return models_folder


@pytest.fixture(scope="session")
def detectors_folder(models_folder):
    """The same folder, with both detectors in it."""
    fetch(DETR, OWL_VIT)
    return models_folder


@pytest.fixture(scope="session")
def speech_models_folder(models_folder):
    """The same folder, with Whisper in it."""
    fetch(SPEECH_MODEL)
    return models_folder


if __name__ == "__main__":
    fetch_the_defaults()
    fetch(DETR, OWL_VIT, SPEECH_MODEL, VOICE_MODEL, *TEXT_MODELS.values())
