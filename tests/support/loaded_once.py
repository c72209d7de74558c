"""Loads the default models and Chroma's library once for all the memories that tests open in this process.

Each would otherwise cost a test up to two seconds. Daemons are not affected, and load both as they always do.
"""

import threading

import pytest

from memory.models import PICTURE_MODEL, TEXT_MODELS
from memory.models.runtime import OnnxModel, Tokenizer, UnigramTokenizer
from tests.support.models import MODELS_FOLDER
from workers import WorkerDied, WorkerFailed
from workers.chroma import Chroma

# Tests never change these. A test that damages a model does so in a copy, which is loaded and checked each time.
SHARED_FOLDERS = {MODELS_FOLDER.absolute() / model.name for model in (TEXT_MODELS["minilm"], PICTURE_MODEL)}


def _loading_once(load):
    loaded = {}

    def init(self, file, *arguments, **options):
        key = (file, *arguments, *options.items())
        if key in loaded:
            vars(self).update(loaded[key])
            return
        load(self, file, *arguments, **options)
        if file.parent in SHARED_FOLDERS:
            loaded[key] = dict(vars(self))

    return init


@pytest.fixture(autouse=True, scope="session")
def models_loaded_once():
    with pytest.MonkeyPatch.context() as patch:
        for kind in (OnnxModel, Tokenizer, UnigramTokenizer):
            patch.setattr(kind, "__init__", _loading_once(kind.__init__))
        yield


class ChromaInThisProcess:
    """What the index's worker runs, on the same files, behind the methods of `Worker`."""

    def __init__(self, name, target, folder, environment):
        self._folder, self._chroma, self._closed = folder, None, False
        self._lock = threading.Lock()

    @property
    def pid(self):
        return self._chroma and "this process"

    def call(self, method, *arguments, deadline, exact=False):
        with self._lock:
            if self._closed:
                raise WorkerDied("the index worker was stopped")
            try:
                self._chroma = self._chroma or Chroma(self._folder)
                return getattr(self._chroma, method)(*arguments)
            except Exception as error:
                raise WorkerFailed(str(error), type(error).__name__) from error

    def stop(self):
        with self._lock:
            if chroma := self._chroma:
                self._chroma = None
                chroma._client.close()

    def close(self):
        self._closed = True
        self.stop()


@pytest.fixture(autouse=True)
def chroma_in_this_process(request):
    with pytest.MonkeyPatch.context() as patch:
        if not request.node.get_closest_marker("chroma_worker"):
            patch.setattr("memory.vectors.chroma.local.Worker", ChromaInThisProcess)
        yield
