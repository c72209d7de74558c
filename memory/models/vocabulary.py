"""A few hundred everyday words as picture-model vectors: what a picture is compared with, besides the query."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import numpy as np

from memory.models.checksums import verify
from memory.models.runtime import Vector

FILE = "vocabulary.npz"


def as_caption(thing: str) -> str:
    """The model learnt from captions, and knows a bare noun less well."""
    return f"a photo of a {thing}"


@dataclass(frozen=True)
class Vocabulary:
    """It is kept with its words, so a prepared model stays whole when the list changes."""

    words: list[str]
    groups: list[str]
    vectors: Vector

    @classmethod
    def embed(cls, encode: Callable[[str], Vector]) -> "Vocabulary":
        groups: dict[str, str] = {}
        group = ""
        for line in resources.files(__package__).joinpath("vocabulary.txt").read_text("utf-8").splitlines():
            if line.startswith("["):
                group = line.strip("[]")
            elif not line.startswith("#"):
                groups |= dict.fromkeys(filter(None, map(str.strip, line.split(","))), group)
        return cls(list(groups), list(groups.values()), np.array([encode(as_caption(word)) for word in groups]))

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        verify(folder / FILE)
        with np.load(folder / FILE) as saved:
            return cls(saved["words"].tolist(), saved["groups"].tolist(), saved["vectors"])

    def save(self, folder: Path) -> None:
        np.savez(folder / FILE, words=self.words, groups=self.groups, vectors=self.vectors)
