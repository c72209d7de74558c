"""Builds a small BERT text model from the publisher's weights, without PyTorch. For the heavy worker."""

import shutil
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from memory.models.install.graph import Graph
from memory.models.runtime import TOKEN_TABLE

LAYERS = 12
HEADS = 12
EPSILON = 1e-12
WORDS = "embeddings.word_embeddings.weight"
ROWS_AT_ONCE = 16_384


def convert(downloads: Path, folder: Path) -> None:
    source = downloads / "model.safetensors"

    def weights(name: str) -> NDArray[np.float32]:
        with safe_open(source, framework="numpy") as tensors:
            return np.asarray(tensors.get_tensor(name))

    for tokenizer in downloads.glob("tokenizer.*"):
        shutil.copyfile(tokenizer, folder / tokenizer.name)
    width = _write_token_table(source, folder / TOKEN_TABLE)

    graph = Graph(folder / "model.onnx", weights, heads=HEADS, epsilon=EPSILON)
    places = weights("embeddings.position_embeddings.weight") + weights("embeddings.token_type_embeddings.weight")[0]
    length = graph.step("Shape", "input", start=1, end=2)
    x = graph.step("Add", "input", graph.step("Slice", places, np.array([0], np.int64), length))
    x = graph.norm(x, "embeddings.LayerNorm")
    for number in range(LAYERS):
        x = _layer(graph, x, f"encoder.layer.{number}")
    graph.save(x, [1, "tokens", width])


def _write_token_table(source: Path, file: Path) -> int:
    """Returns its width. In slices, each mapped by itself, since the multilingual model's table is 384 MB."""
    with safe_open(source, framework="numpy") as tensors:
        rows, width = tensors.get_slice(WORDS).get_shape()
    with file.open("wb") as table:
        for first in range(0, rows, ROWS_AT_ONCE):
            with safe_open(source, framework="numpy") as tensors:
                table.write(tensors.get_slice(WORDS)[first : min(first + ROWS_AT_ONCE, rows)].astype(np.float16).data)
    return int(width)


def _layer(graph: Graph, x: str, name: str) -> str:
    attended = graph.attention(
        *(graph.linear(x, f"{name}.attention.self.{part}") for part in ("query", "key", "value"))
    )
    x = graph.step("Add", x, graph.linear(attended, f"{name}.attention.output.dense"))
    x = graph.norm(x, f"{name}.attention.output.LayerNorm")
    inner = graph.step("Gelu", graph.linear(x, f"{name}.intermediate.dense"), domain="com.microsoft")
    return graph.norm(graph.step("Add", x, graph.linear(inner, f"{name}.output.dense")), f"{name}.output.LayerNorm")
