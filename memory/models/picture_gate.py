"""Tells from a query's text vector whether it may be about a picture, so that other queries skip the picture model.

It is a ridge regression on the example queries in `picture_gate.txt`, fitted once for each text model.
"""

import tempfile
import zipfile
import zlib
from dataclasses import dataclass
from functools import cache
from importlib import resources
from pathlib import Path

import numpy as np

from memory.models.catalogue import Model
from memory.models.runtime import Vector
from memory.models.text import load_text_encoder

RIDGE = 2.0
# Of the examples about pictures, each judged by a fit that left it out, this share would be skipped.
SKIPPED_SHARE = 0.005


@dataclass(frozen=True)
class PictureGate:
    direction: Vector
    threshold: float

    def passes(self, query: Vector) -> bool:
        return float(query @ self.direction) >= self.threshold

    @classmethod
    def fit(cls, vectors: Vector, about_pictures: list[bool]) -> "PictureGate":
        centred, labels = vectors - vectors.mean(axis=0), np.where(about_pictures, 1.0, -1.0)
        labels -= labels.mean()
        # The ridge follows the spread, which under e5 is a fifth of MiniLM's.
        ridge = RIDGE * np.square(centred).sum(axis=1).mean() * np.eye(centred.shape[1])
        to_direction = np.linalg.solve(centred.T @ centred + ridge, centred.T)
        direction, leverage = to_direction @ labels, np.einsum("ij,ji->i", centred, to_direction)
        left_out = (centred @ direction - leverage * labels) / (1 - leverage)
        threshold = np.quantile(left_out[about_pictures], SKIPPED_SHARE) + vectors.mean(axis=0) @ direction
        return cls(direction.astype(np.float32), float(threshold))

    @classmethod
    def load(cls, folder: Path) -> "PictureGate | None":
        """None if the prepared model has no gate, or a damaged one."""
        try:
            with (folder / _file_name()).open("rb") as file, np.load(file) as saved:
                return cls(saved["direction"], float(saved["threshold"]))
        except (OSError, ValueError, LookupError, EOFError, zipfile.BadZipFile):
            return None


def fit_and_save(model: Model, folder: Path) -> None:
    """For the heavy worker."""
    encoder, examples = load_text_encoder(model, folder), _examples()
    gate = PictureGate.fit(np.array([encoder.query(text) for text in examples]), list(examples.values()))
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
        np.savez(draft := Path(scratch) / _file_name(), direction=gate.direction, threshold=gate.threshold)
        draft.replace(folder / draft.name)


@cache
def _file_name() -> str:
    """Changes with the examples, so that a gate fitted by another release is not used."""
    return f"picture_gate_{zlib.crc32(repr((_examples(), RIDGE, SKIPPED_SHARE)).encode()):08x}.npz"


def _examples() -> dict[str, bool]:
    examples: dict[str, bool] = {}
    about_pictures = True
    for line in resources.files(__package__).joinpath("picture_gate.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            about_pictures = line == "[pictures]"
        elif line and not line.startswith("#"):
            examples |= dict.fromkeys(line.split(" | "), about_pictures)
    return examples
