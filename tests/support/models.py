"""The real models, fetched once into the folder that a daemon would use."""

import contextlib
import os
from pathlib import Path

import platformdirs
import pytest

from memory.base.heavy_worker import heavy_worker
from memory.models import PICTURE_MODEL, TEXT_MODELS, ModelCache
from memory.models.catalogue import DETR, OWL_VIT

# Read on import, before any fixture moves the home folder.
MODELS_FOLDER = Path(os.environ.get("ENGRAM_MODELS") or platformdirs.user_cache_path("engram") / "models")


@pytest.fixture(scope="session")
def models_folder():
    """A folder that holds the default text model and the picture model. Tests must not change it."""
    with contextlib.closing(heavy_worker()) as heavy:
        shelf = ModelCache(MODELS_FOLDER, heavy)
        for model in (TEXT_MODELS["minilm"], PICTURE_MODEL):
            shelf.fetch(model)
        shelf.add_picture_gate(TEXT_MODELS["minilm"])
    return MODELS_FOLDER


@pytest.fixture(scope="session")
def text_models_folder(models_folder):
    """The same folder, with every text model in it."""
    with contextlib.closing(heavy_worker()) as heavy:
        for model in TEXT_MODELS.values():
            ModelCache(models_folder, heavy).fetch(model)
    return models_folder


@pytest.fixture(scope="session")
def detectors_folder(models_folder):
    """The same folder, with both detectors in it."""
    with contextlib.closing(heavy_worker()) as heavy:
        for model in (DETR, OWL_VIT):
            ModelCache(models_folder, heavy).fetch(model)
    return models_folder
