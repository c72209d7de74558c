"""Builds SigLIP's two towers from the publisher's weights, without PyTorch. For the heavy worker."""

import shutil
from pathlib import Path

import numpy as np

from memory.models.checksums import record_checksums
from memory.models.install.graph import Graph, weights_in
from memory.models.picture import PATCH_SIDE, SIDE, TOKENS, WIDTH, PictureEncoder
from memory.models.runtime import TOKEN_TABLE
from memory.models.vocabulary import EVERYDAY, FINER, Vocabulary

LAYERS = 12
HEADS = 12
EPSILON = 1e-6


def convert(downloads: Path, folder: Path) -> None:
    text, vision = weights_in(downloads, "text_model."), weights_in(downloads, "vision_model.")
    shutil.copyfile(downloads / "tokenizer.json", folder / "tokenizer.json")
    (folder / TOKEN_TABLE).write_bytes(text("embeddings.token_embedding.weight").astype(np.float16).data)
    _text_tower(Graph(folder / "text.onnx", text, heads=HEADS, epsilon=EPSILON))
    _picture_tower(Graph(folder / "picture.onnx", vision, heads=HEADS, epsilon=EPSILON))
    record_checksums(folder)  # The encoder opens nothing that it cannot check.
    encoder = PictureEncoder(folder)
    for name in (EVERYDAY, FINER):
        Vocabulary.embed(encoder.query, name).save(folder, name)


def _text_tower(graph: Graph) -> None:
    """From the tokens' embeddings to one vector, which is read off the last position."""
    x = graph.step("Add", "input", graph.weights("embeddings.position_embedding.weight"))
    for number in range(LAYERS):
        x = _layer(graph, x, number, only_last_token=number == LAYERS - 1)
    graph.save(graph.linear(graph.norm(x, "final_layer_norm"), "head"), [1, TOKENS, WIDTH])


def _picture_tower(graph: Graph) -> None:
    """From flattened patches to one vector, which a learned probe gathers from them."""
    patch_weight = graph.weights("embeddings.patch_embedding.weight").reshape(WIDTH, -1)
    # In full precision: it is under 1% of the work, and every later error grows from it.
    x = graph.step("MatMul", "input", patch_weight.T)
    positions = graph.weights("embeddings.position_embedding.weight")
    x = graph.step("Add", x, positions + graph.weights("embeddings.patch_embedding.bias"))
    for number in range(LAYERS):
        x = _layer(graph, x, number)
    x = graph.norm(x, "post_layernorm")

    query_weight, key_weight, value_weight = np.split(graph.weights("head.attention.in_proj_weight"), 3)
    query_bias, key_bias, value_bias = np.split(graph.weights("head.attention.in_proj_bias"), 3)
    gathered = graph.attention(
        graph.weights("head.probe") @ query_weight.T + query_bias,
        graph.affine(x, key_weight, key_bias),
        graph.affine(x, value_weight, value_bias),
    )
    x = graph.linear(gathered, "head.attention.out_proj")
    x = graph.step("Add", x, _mlp(graph, graph.norm(x, "head.layernorm"), "head.mlp"))
    graph.save(x, [1, (SIDE // PATCH_SIDE) ** 2, patch_weight.shape[1]])


def _layer(graph: Graph, x: str, number: int, *, only_last_token: bool = False) -> str:
    name = f"encoder.layers.{number}"
    queries = normed = graph.norm(x, f"{name}.layer_norm1")
    if only_last_token:
        x, queries = (graph.step("Gather", each, np.array([-1], dtype=np.int64), axis=1) for each in (x, normed))
    attended = graph.attention(
        graph.linear(queries, f"{name}.self_attn.q_proj"),
        graph.linear(normed, f"{name}.self_attn.k_proj"),
        graph.linear(normed, f"{name}.self_attn.v_proj"),
    )
    x = graph.step("Add", x, graph.linear(attended, f"{name}.self_attn.out_proj"))
    return graph.step("Add", x, _mlp(graph, graph.norm(x, f"{name}.layer_norm2"), f"{name}.mlp"))


def _mlp(graph: Graph, x: str, name: str) -> str:
    return graph.linear(graph.gelu(graph.linear(x, f"{name}.fc1")), f"{name}.fc2")
