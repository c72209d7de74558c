"""Each kind of work that the memory does, on made-up input, for `engram doctor --benchmark` to time."""

import os
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from memory.base.heavy_worker import ENVIRONMENT, heavy_worker
from memory.models import PICTURE_MODEL, ModelCache, ModelUnavailable, PictureEncoder, load_text_encoder
from memory.models.catalogue import DETR, MINILM, OWL_VIT, SPEECH_MODEL, Model
from memory.models.detectors import Detr, OwlPictures
from memory.models.in_use import can_transcribe
from memory.models.transcriber import THREADS
from memory.models.voice_detector import RATE
from memory.readers.result import ResultBuilder
from memory.settings import MemorySettings

SENTENCE = "The spare key is in the blue bowl on the shelf in the hall"
NO_MEDIA = "needs the media extra"
Work = Callable[[], object]


@dataclass(frozen=True)
class Trial:
    """`load` raises ModelUnavailable if the trial cannot be made. The seconds are those of the reference machine."""

    title: str
    load: Callable[[], Work]
    first_seconds: float
    each_seconds: float
    is_computing: bool = True


def speed_trials(settings: MemorySettings, resources: ExitStack) -> list[Trial]:
    """What an owner waits for most often comes first. Nothing is fetched, and no memory is read."""
    os.environ.update(ENVIRONMENT)
    models = ModelCache(settings.models_folder, resources.enter_context(closing(heavy_worker())))

    def folder(model: Model) -> Path:
        if not (found := models.path(model)):
            raise ModelUnavailable("needs `engram models`")
        return found

    def commit() -> Work:
        # On the disk that holds the memory, whether or not that has been made yet.
        disk = next(path for path in (settings.home, *settings.home.absolute().parents) if path.is_dir())
        scratch = resources.enter_context(tempfile.TemporaryDirectory(prefix=".benchmark-", dir=disk))
        db = resources.enter_context(closing(sqlite3.connect(Path(scratch, "trial.db"), isolation_level=None)))
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE notes (text)")
        return partial(db.execute, "INSERT INTO notes VALUES (?)", (SENTENCE,))

    def transcribe() -> Work:
        if not can_transcribe():
            raise ModelUnavailable(NO_MEDIA)
        path = folder(SPEECH_MODEL)
        from workers.whisper import Whisper

        # A hum. Most of the cost is the same for any sound.
        hum = (3000 * np.sin(np.arange(3 * RATE) * 2 * np.pi * 150 / RATE)).astype("<i2").tobytes()
        return partial(Whisper(path, THREADS).transcribe, hum)

    def read_text() -> Work:
        if not find_spec("rapidocr"):
            raise ModelUnavailable(NO_MEDIA)
        from memory.readers.images import ocr

        return lambda: ocr.text_in(_picture(), ResultBuilder(Path(), None, ocr=True, encodings=()))

    def sentence() -> Work:
        return partial(load_text_encoder(MINILM, folder(MINILM)).query, SENTENCE)

    def siglip() -> PictureEncoder:
        return PictureEncoder(folder(PICTURE_MODEL))

    def detect(detector: type[Detr | OwlPictures], model: Model) -> Work:
        return partial(detector(folder(model)).examine, _picture())

    return [
        Trial("Store a note (one synced write)", commit, 0.04, 0.001, is_computing=False),
        Trial("Index or ask a sentence (MiniLM)", sentence, 0.22, 0.0045),
        Trial("Index a picture (SigLIP)", lambda: partial(siglip().picture, _picture()), 0.53, 0.32),
        Trial("Ask about pictures (SigLIP)", lambda: partial(siglip().query, SENTENCE), 0.35, 0.09),
        Trial("Hear a command (Whisper)", transcribe, 0.87, 0.4),
        Trial("Find common things (DETR)", partial(detect, Detr, DETR), 1.45, 1.0),
        Trial("Find other things (OWL-ViT)", partial(detect, OwlPictures, OWL_VIT), 1.5, 1.06),
        Trial("Read five lines of text (OCR)", read_text, 2.3, 0.77),
    ]


@cache
def _picture() -> Image.Image:
    image, font = Image.new("RGB", (896, 504), "white"), ImageFont.load_default(28)
    ImageDraw.Draw(image).multiline_text((60, 100), "\n".join([SENTENCE] * 5), fill="black", font=font, spacing=30)
    return image
