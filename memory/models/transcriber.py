"""Turns a spoken sentence into text, in a worker of its own that goes ahead of all background work."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager

from memory.base.heavy_worker import ENVIRONMENT
from memory.models.catalogue import SPEECH_MODEL
from memory.models.checksums import verify
from memory.models.errors import ModelDamaged, ModelUnavailable
from memory.models.in_use import can_transcribe
from memory.models.loaded import LoadedModels
from memory.models.voice_detector import NO_EXTRA, SpeechFinder
from workers import Worker, WorkerError
from workers.deadline import in_background

IDLE_SECONDS = 120.0
DEADLINE_SECONDS = 90.0
# Where transcribing takes longer, as on a Pi, starting early gains little, and costs much if the speaker goes on.
EARLY_START_LIMIT_SECONDS = 2.0
FILES = ("model.bin", "config.json", "vocabulary.json", "tokenizer.json")
# Background work is paused meanwhile. One core is left for the body.
THREADS = max(1, min(3, (os.cpu_count() or 1) - 1))


class Transcriber:
    def __init__(
        self,
        models: LoadedModels,
        pause_background: Callable[[], AbstractContextManager[object]],
        on_missing_model: Callable[[], None],
    ) -> None:
        self._models = models
        self._pause_background = pause_background
        self._on_missing_model = on_missing_model
        self._loading = threading.Lock()
        self._early: tuple[bytes, Future[str]] | None = None
        self._last_seconds = 0.0
        folder = models.cache.folder / SPEECH_MODEL.name
        self.worker = Worker(
            "speech", "workers.whisper:Whisper", folder, THREADS, idle_seconds=IDLE_SECONDS, environment=ENVIRONMENT
        )

    def missing_extra(self) -> str | None:
        """The remedy, if the libraries are not installed."""
        return None if can_transcribe() else NO_EXTRA

    def want_model(self) -> None:
        """From now on the model is fetched, and reported while it is missing."""
        if can_transcribe():
            self._models.want_for_hearing()
            self._on_missing_model()

    @contextmanager
    def going_first(self) -> Iterator[None]:
        """Pauses background work for the block, and loads the model meanwhile."""
        if not self._models.has(SPEECH_MODEL):
            yield  # Its download must not be paused.
            return
        with self._pause_background():
            in_background(self._load)  # If that fails, `transcribe` meets the same fault and reports it.
            try:
                yield
            finally:
                self._early = None

    def start_early(self, finder: SpeechFinder) -> None:
        """Transcribes during a pause, in case it is the end of the sentence."""
        if not finder.has_paused or self._last_seconds > EARLY_START_LIMIT_SECONDS or not self.worker.pid:
            return
        speech = finder.speech()
        if self._early and (self._early[0] == speech or not self._early[1].done()):
            return
        self._early = speech, in_background(lambda: self._transcribe(speech))

    def transcribe(self, finder: SpeechFinder) -> str | None:
        """None if nobody spoke. Whisper invents words for silence, so it gets only what the detector has passed.

        Raises:
            ModelUnavailable: with the cause and the remedy.
        """
        if not (speech := finder.speech()):
            return None
        try:
            early, self._early = self._early, None
            return (early[1].result() if early and early[0] == speech else self._transcribe(speech)) or None
        except WorkerError as error:
            raise ModelUnavailable(
                f"The speech could not be transcribed ({error}). Check that the machine has memory free, and try again."
            ) from error

    def close(self) -> None:
        self.worker.close()

    def _transcribe(self, speech: bytes) -> str:
        self._load()
        began = time.monotonic()
        text = str(self.worker.call("transcribe", speech, deadline=DEADLINE_SECONDS))
        self._last_seconds = time.monotonic() - began
        return text

    def _load(self) -> None:
        with self._loading:
            if not self.worker.pid and (folder := self._models.cache.path(SPEECH_MODEL)):
                try:
                    for name in FILES:
                        verify(folder / name)
                except ModelDamaged:
                    self._models.cache.discard(SPEECH_MODEL)
            if not self._models.has(SPEECH_MODEL):
                self.want_model()
                raise ModelUnavailable(self._models.problem(SPEECH_MODEL))
            self.worker.call("load", deadline=DEADLINE_SECONDS)
