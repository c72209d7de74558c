"""Chroma itself, in its worker. It holds ids and vectors, one collection a model, and never text.

It is outside `memory`, because importing that package would add to the memory that the worker holds for good.
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]

# The ending of an empty file, named for a model, which says that removed vectors may still be on the disk.
UNSWEPT = ".unswept"


class Chroma:
    def __init__(self, folder: str) -> None:
        import chromadb
        from chromadb.config import Settings

        self._client = chromadb.PersistentClient(folder, Settings(anonymized_telemetry=False))
        self._folder = Path(folder)
        self._collections: dict[str, Any] = {}

    def add(self, model: str, ids: list[int], vectors: Vector) -> None:
        self._collection(model).upsert(ids=list(map(str, ids)), embeddings=vectors)

    def remove(self, model: str, ids: list[int]) -> None:
        """Chroma only marks a deleted vector, so it is overwritten with noise first. `sweep` takes that to the disk."""
        collection = self._collection(model)
        held = collection.get(ids=list(map(str, ids)), include=["embeddings"])
        if held["ids"]:
            (self._folder / f"{model}{UNSWEPT}").touch()
            noise = np.random.default_rng().standard_normal(np.shape(held["embeddings"]), np.float32)
            collection.update(ids=held["ids"], embeddings=noise)
            collection.delete(ids=held["ids"])

    def sweep(self) -> None:
        marks = list(self._folder.glob(f"*{UNSWEPT}"))
        for mark in marks:
            # Chroma saves its graph and trims its log after so many operations, even those that change nothing.
            collection = self._collection(mark.name.removesuffix(UNSWEPT))
            operations = collection.configuration["hnsw"]["sync_threshold"]
            collection.delete(ids=[f"-{number}" for number in range(operations)])
        # The log's free pages still hold vectors. A journal would double the writes, and damage only costs a rebuild.
        with closing(sqlite3.connect(self._folder / "chroma.sqlite3")) as db:
            db.executescript("PRAGMA journal_mode = OFF; PRAGMA temp_store = MEMORY; VACUUM")
        for mark in marks:
            mark.unlink()

    def count(self, model: str) -> int:
        return int(self._collection(model).count())

    def nearest(self, model: str, vectors: Vector, limit: int) -> list[list[tuple[int, float]]]:
        """For each vector, ids and cosines."""
        found = self._collection(model).query(query_embeddings=vectors, n_results=limit, include=["distances"])
        return [
            [(int(key), 1 - distance) for key, distance in zip(keys, distances, strict=True)]
            for keys, distances in zip(found["ids"], found["distances"], strict=True)
        ]

    def _collection(self, model: str) -> Any:
        if model not in self._collections:
            self._collections[model] = self._client.get_or_create_collection(
                model, embedding_function=None, configuration={"hnsw": {"space": "cosine", "num_threads": 1}}
            )
        return self._collections[model]
