import contextlib
import itertools

import pytest

from memory.base.heavy_worker import heavy_worker
from memory.models import ModelCache
from memory.readers import SPEECH_MODEL, identify
from memory.readers.read import read
from tests.support.models import MODELS_FOLDER


@pytest.fixture(scope="session")
def speech_model():
    with contextlib.closing(heavy_worker()) as heavy:
        return ModelCache(MODELS_FOLDER, heavy).fetch(SPEECH_MODEL)


@pytest.fixture
def saved(tmp_path):
    """Writes bytes under a name that says nothing of them, as an upload does."""
    numbers = itertools.count()

    def save(content):
        path = tmp_path / f"upload-{next(numbers)}"
        path.write_bytes(content)
        return path

    return save


@pytest.fixture
def reading_of(saved):
    def reading_of(content, name="", speech_model=None, ocr=True, **options):
        path = saved(content)
        return read(path, identify(path, name).extension, path.with_suffix(".out"), speech_model, ocr, **options)

    return reading_of
