"""A few hundred everyday words as picture-model vectors: what a picture is compared with, besides the query."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import numpy as np

from memory.models.checksums import verify
from memory.models.runtime import Vector

# Each names a list of words here, and its vectors in the prepared model.
EVERYDAY, FINER = "vocabulary", "finer_words"


def as_caption(thing: str) -> str:
    """The model learnt from captions, and knows a bare noun less well."""
    return f"a photo of a {thing}"


def word_groups(name: str) -> dict[str, str]:
    """Each word of a list, with its group."""
    groups: dict[str, str] = {}
    group = ""
    for line in resources.files(__package__).joinpath(f"{name}.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            group = line.strip("[]")
        elif not line.startswith("#"):
            groups |= dict.fromkeys(filter(None, map(str.strip, line.split(","))), group)
    return groups


@dataclass(frozen=True)
class Vocabulary:
    """The words are saved with their vectors, so a prepared model still works after the word list changes."""

    words: list[str]
    groups: list[str]
    vectors: Vector

    @classmethod
    def embed(cls, encode: Callable[[str], Vector], name: str = EVERYDAY) -> "Vocabulary":
        groups = word_groups(name)
        return cls(list(groups), list(groups.values()), np.array([encode(as_caption(word)) for word in groups]))

    @classmethod
    def load(cls, folder: Path, name: str = EVERYDAY) -> "Vocabulary":
        verify(file := folder / f"{name}.npz")
        with np.load(file) as saved:
            return cls(saved["words"].tolist(), saved["groups"].tolist(), saved["vectors"])

    def with_finer_words(self, folder: Path) -> "Vocabulary":
        """Adds the longer list of tag words, if the prepared model has it."""
        if not (folder / f"{FINER}.npz").exists():
            return self
        finer = self.load(folder, FINER)
        return Vocabulary(
            self.words + finer.words, self.groups + finer.groups, np.vstack([self.vectors, finer.vectors])
        )

    def save(self, folder: Path, name: str = EVERYDAY) -> None:
        np.savez(folder / f"{name}.npz", words=self.words, groups=self.groups, vectors=self.vectors)
