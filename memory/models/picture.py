"""Pictures, and words that describe them, as vectors in one space: SigLIP's two towers."""

import math
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
from PIL import Image

from memory.models.runtime import OnnxModel, TokenTable, UnigramTokenizer, Vector, unit
from memory.models.vocabulary import Vocabulary
from workers.heap import return_free_memory

WIDTH = 768
SIDE = 224
PATCH_SIDE = 16
TOKENS = 64
END_TOKEN = 1
# Learned with the weights.
LOGIT_SCALE = math.exp(4.765)
LOGIT_BIAS = -12.93

T = TypeVar("T")


def match_logit(cosine: float) -> float:
    """The model's log-odds that a text describes a picture. A true caption has a cosine near 0.11, a logit near 0."""
    return cosine * LOGIT_SCALE + LOGIT_BIAS


class PictureEncoder:
    """Gives float32 unit vectors, on any thread. Each tower loads at its first use, and neither waits for the other.

    Both methods raise ModelDamaged if the files that they need have changed since they were prepared.
    """

    width = WIDTH

    def __init__(self, path: Path) -> None:
        self._pictures = _OnDemand(lambda: OnnxModel(path / "picture.onnx"))
        self._words = _OnDemand(lambda: _TextTower(path))
        self._vocabulary = _OnDemand(lambda: Vocabulary.load(path))
        self._tag_words = _OnDemand(lambda: self.vocabulary.with_finer_words(path))

    @property
    def vocabulary(self) -> Vocabulary:
        return self._vocabulary()

    @property
    def tag_words(self) -> Vocabulary:
        return self._tag_words()

    @property
    def is_query_loaded(self) -> bool:
        return self._words.value is not None

    def free_unused(self) -> None:
        """Frees each tower, about 100 MB, that was not used since the last call. It loads again at its next use."""
        self._pictures.free_if_unused()
        self._words.free_if_unused()
        return_free_memory()

    def picture(self, image: Image.Image) -> Vector:
        """Takes any size and mode. Turning it upright is the caller's job."""
        vector = unit(self._pictures().run(input=_patches(image))[0, 0])
        return_free_memory()
        return vector

    def query(self, text: str) -> Vector:
        """Takes any string, and reads about its first fifty words."""
        return self._words().encode(text)


class _TextTower:
    def __init__(self, path: Path) -> None:
        self._tokenizer = UnigramTokenizer(path / "tokenizer.json", TOKENS)
        self._table = TokenTable(path, WIDTH)
        self._network = OnnxModel(path / "text.onnx")

    def encode(self, text: str) -> Vector:
        ids = self._tokenizer.ids(text)
        # The model was trained on padded text with no mask, so the padding cannot be left out.
        ids += [END_TOKEN] * (TOKENS - len(ids))
        return unit(self._network.run(input=self._table.look_up(ids))[0, 0])


class _OnDemand(Generic[T]):
    """A value that is made when it is needed, by one thread. A failure is not remembered."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._lock = threading.Lock()
        self._was_used = False
        self.value: T | None = None

    def __call__(self) -> T:
        with self._lock:
            if self.value is None:
                self.value = self._make()
            self._was_used = True
            return self.value

    def free_if_unused(self) -> None:
        """A thread that is still working with the value keeps it until it has finished."""
        with self._lock:
            if not self._was_used:
                self.value = None
            self._was_used = False


def _patches(image: Image.Image) -> Vector:
    """The picture as 196 squares, each flattened channel first, from -1 to 1."""
    pixels = np.asarray(_as_rgb(image).resize((SIDE, SIDE), Image.Resampling.BICUBIC), dtype=np.float32)
    across = SIDE // PATCH_SIDE
    squares = pixels.reshape(across, PATCH_SIDE, across, PATCH_SIDE, 3).transpose(0, 2, 4, 1, 3)
    return np.asarray(squares.reshape(1, across * across, -1) / 127.5 - 1, dtype=np.float32)


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # Pillow would clip these to white
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:  # what lies under clear pixels is usually black, like the ink
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")
