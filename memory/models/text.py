"""Text as vectors, for finding passages by their meaning."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

import numpy as np

from memory.models.calibration import ANSWERS, QUESTIONS, Scale, calibrate
from memory.models.catalogue import MINILM, Model
from memory.models.runtime import OnnxModel, PieceTokenizer, Tokenizer, TokenTable, Vector, unit

_WORD = re.compile(r"[^\W_]+")


class TextEncoder(Protocol):
    """Gives float32 unit vectors for any string, on any thread. Only the start of a long text counts."""

    @property
    def width(self) -> int: ...

    def passage(self, text: str) -> Vector:
        """For text that is stored."""

    def query(self, text: str) -> Vector:
        """For text that is searched with."""

    def comparable(self, cosines: Vector) -> Vector:
        """Cosines between a query and passages, mapped linearly to what MiniLM would give. They may pass 1."""


class MeanPooledEncoder:
    """A BERT-like model whose token vectors are averaged."""

    def __init__(self, model: Model, path: Path) -> None:
        """Loads the prepared model in `path`. Raises ModelDamaged if its files have changed since."""
        self._model = model
        name = next(file.name for file in model.files if file.name.startswith("tokenizer."))
        self._tokenizer = (Tokenizer if name.endswith(".json") else PieceTokenizer)(path / name, model.most_tokens)
        self._network = OnnxModel(path / "model.onnx")
        self._table = TokenTable(path, self._network.input_shape[-1]) if model.converter else None
        self.width = len(self._encode(""))
        self._scale = Scale()
        if model.name != MINILM.name:
            self._scale = calibrate([self.query(text) for text in QUESTIONS], [self.passage(text) for text in ANSWERS])

    def passage(self, text: str) -> Vector:
        return self._encode(self._model.passage_prefix + text)

    def query(self, text: str) -> Vector:
        return self._encode(self._model.query_prefix + text)

    def query_with_importance(self, text: str) -> tuple[Vector, dict[str, float]]:
        """The query's vector, and how much each of its words adds to that vector."""
        ids, tokens = self._tokens(self._model.query_prefix + text)
        vector = unit(tokens.mean(axis=0))
        added = dict(zip(ids, np.einsum("ij,j->i", tokens, vector).tolist(), strict=True))
        importance = {}
        for word in list(dict.fromkeys(_WORD.findall(text)))[: self._model.most_tokens]:
            if parts := [added[token] for token in self._tokenizer.ids(word)[1:-1] if token in added]:
                importance[word] = max(parts)
        return vector, importance

    def comparable(self, cosines: Vector) -> Vector:
        return self._scale(cosines)

    def _encode(self, text: str) -> Vector:
        return unit(self._tokens(text)[1].mean(axis=0))

    def _tokens(self, text: str) -> tuple[list[int], Vector]:
        # One text at a time: padding is wasted work, and in a quantised batch each text shifts the others' vectors.
        ids = self._tokenizer.ids(text)
        if self._table:
            tokens = self._network.run(input=self._table.look_up(ids))
        else:
            row = np.array([ids], dtype=np.int64)
            tokens = self._network.run(input_ids=row, attention_mask=np.ones_like(row), token_type_ids=row * 0)
        return ids, tokens[0]


load_text_encoder: Callable[[Model, Path], TextEncoder] = MeanPooledEncoder
