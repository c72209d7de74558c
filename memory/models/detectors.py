"""Finds things in a picture. DETR names 80 classes; OWL-ViT gives regions that any words can be compared with later."""

import threading
from dataclasses import dataclass
from functools import lru_cache, reduce
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from memory.base.boxes import Box, overlap, rounded
from memory.models.checksums import verify
from memory.models.runtime import OnnxModel, Tokenizer, TokenTable, Vector, unit
from memory.models.thing_names import ASKED_AS, OUTPUTS
from memory.models.vocabulary import as_caption
from workers.heap import return_free_memory

DETR_SIZE, OWL_SIDE = (640, 480), 768
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
CLIP = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
MIN_SCORE, SAME_BOX = 0.9, 0.7
OWL_WIDTH, OWL_TOKENS, KEPT_REGIONS = 512, 16, 64
WORDS_FILE = "words.npz"
# A region's logit for some words is `vector · words * scale + offset`. `word` is the everyday word that fits it best.
REGION = np.dtype(
    [
        ("vector", "i1", OWL_WIDTH),
        ("scale", "<f4"),
        ("offset", "<f4"),
        ("box", "<f2", 4),
        ("best", "<f2"),
        ("word", "<u2"),
    ]
)
REGION_BYTES = KEPT_REGIONS * REGION.itemsize
TOWER_KEPT_SECONDS = 120
SUMMARY_STEPS = 8  # in one logit


@dataclass(frozen=True)
class Detection:
    name: str
    score: float
    box: Box


@dataclass(frozen=True)
class Examination:
    """What one detector found. `summary` has a byte for each everyday word: its best logit among the `regions`."""

    objects: tuple[Detection, ...] = ()
    regions: bytes = b""
    summary: bytes = b""


class Detr:
    def __init__(self, folder: Path) -> None:
        self._network = OnnxModel(folder / "picture.onnx")

    def examine(self, image: Image.Image) -> Examination:
        size = DETR_SIZE if image.width >= image.height else DETR_SIZE[::-1]
        rows = self._network.run(input=_pixels(image, size, *IMAGENET))[0]
        scores, boxes = rows[:, : len(OUTPUTS)], _corners(rows[:, -4:])
        found: list[Detection] = []
        for row in np.argsort(-scores.max(axis=1)):
            one = Detection(OUTPUTS[scores[row].argmax()], round(float(scores[row].max()), 3), rounded(boxes[row]))
            is_new = all(other.name != one.name or overlap(other.box, one.box) < SAME_BOX for other in found)
            if one.score >= MIN_SCORE and one.name != "-" and is_new:
                found.append(one)
        return Examination(tuple(found))


class OwlPictures:
    def __init__(self, folder: Path) -> None:
        self._network = OnnxModel(folder / "picture.onnx")
        self._words = OwlWords(folder)

    def examine(self, image: Image.Image) -> Examination:
        rows = self._network.run(input=_pixels(image, (OWL_SIDE, OWL_SIDE), *CLIP))[0]
        vectors, shifts, scales = rows[:, :OWL_WIDTH], rows[:, OWL_WIDTH], rows[:, OWL_WIDTH + 1]
        vectors = vectors * (scales / np.linalg.norm(vectors, axis=1))[:, None]
        offsets, boxes = shifts * scales, _corners(rows[:, -4:])
        logits = vectors @ self._words.vectors.T + offsets[:, None]
        kept: list[int] = []
        for row in np.argsort(-logits.max(axis=1)):
            if len(kept) < KEPT_REGIONS and all(overlap(boxes[row], boxes[other]) < SAME_BOX for other in kept):
                kept.append(row)
        regions = np.zeros(len(kept), REGION)
        regions["scale"] = np.abs(vectors[kept]).max(axis=1) / 127
        regions["vector"] = np.rint(vectors[kept] / regions["scale"][:, None])
        regions["offset"], regions["box"] = offsets[kept], boxes[kept]
        regions["best"], regions["word"] = logits[kept].max(axis=1), logits[kept].argmax(axis=1)
        summary = np.clip(logits[kept].max(axis=0) * SUMMARY_STEPS, -128, 127).astype(np.int8)
        return Examination(regions=regions.tobytes(), summary=summary.tobytes())


class OwlWords:
    """Words as OWL-ViT's vectors. The everyday ones are prepared, so its text tower loads only for a rarer one."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        verify(folder / WORDS_FILE)
        with np.load(folder / WORDS_FILE) as saved:
            self.words: list[str] = saved["words"].tolist()
            self.vectors: Vector = saved["vectors"]
        self._tower: OwlTextTower | None = None
        self._lock = threading.Lock()
        self.vector = lru_cache(maxsize=256)(self._vector)

    def logits(self, regions: NDArray[np.void], name: str, *, competing: bool = True) -> Vector:
        """As `region_logits`, for the best of a thing's wordings."""
        wordings = ASKED_AS[name][0] if name in ASKED_AS else (name,)
        return reduce(np.maximum, (region_logits(regions, self.vector(one), competing=competing) for one in wordings))

    def _vector(self, name: str) -> Vector:
        if name in self.words:
            return np.asarray(self.vectors[self.words.index(name)])
        with self._lock:
            if not self._tower:
                self._tower = OwlTextTower(self._folder)
                timer = threading.Timer(TOWER_KEPT_SECONDS, self._free_tower)
                timer.daemon = True
                timer.start()
            return self._tower.encode(name)

    def _free_tower(self) -> None:
        with self._lock:
            self._tower = None
        return_free_memory()


class OwlTextTower:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer(folder / "tokenizer.json", OWL_TOKENS)
        self._table = TokenTable(folder, OWL_WIDTH)
        self._network = OnnxModel(folder / "text.onnx")

    def encode(self, name: str) -> Vector:
        ids = self._tokenizer.ids(as_caption(name))
        # No token attends to a later one, so the padding changes nothing.
        padded = self._table.look_up(ids + [0] * (OWL_TOKENS - len(ids)))
        return unit(self._network.run(input=padded)[0, len(ids) - 1])


def region_logits(regions: NDArray[np.void], words: Vector, *, competing: bool = True) -> Vector:
    """Each region's logit for the words. If `competing`, less however much its best everyday word fits better."""
    logits = np.einsum("ij,j->i", regions["vector"].astype(np.float32), words) * regions["scale"] + regions["offset"]
    return np.asarray(logits - competing * np.maximum(0, regions["best"] - logits), dtype=np.float32)


def _pixels(image: Image.Image, size: tuple[int, int], mean: tuple[float, ...], spread: tuple[float, ...]) -> Vector:
    pixels = np.asarray(image.resize(size, Image.Resampling.BICUBIC), dtype=np.float32) / 255
    return np.ascontiguousarray(((pixels - mean) / spread).transpose(2, 0, 1)[None], dtype=np.float32)


def _corners(centred: Vector) -> Vector:
    centre, size = centred[:, :2], centred[:, 2:]
    return np.asarray(np.clip(np.hstack([centre - size / 2, centre + size / 2]), 0, 1), dtype=np.float32)
