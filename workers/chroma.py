"""Chroma itself, in its worker. It holds ids and vectors, one collection a model, and never text.

It is outside `memory`, because importing that package would add to the memory that the worker holds for good.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]


class Chroma:
    def __init__(self, folder: str) -> None:
        import chromadb
        from chromadb.config import Settings

        self._client = chromadb.PersistentClient(folder, Settings(anonymized_telemetry=False))
        self._collections: dict[str, Any] = {}

    def add(self, model: str, ids: list[int], vectors: Vector) -> None:
        self._collection(model).upsert(ids=list(map(str, ids)), embeddings=vectors)

    def remove(self, model: str, ids: list[int]) -> None:
        self._collection(model).delete(ids=list(map(str, ids)))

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
