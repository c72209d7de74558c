"""Builds OWL-ViT's two towers from the publisher's weights, without PyTorch. For the heavy worker."""

from pathlib import Path

import numpy as np
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors

from memory.models.checksums import record_checksums
from memory.models.detectors import OWL_SIDE, OWL_TOKENS, OWL_WIDTH, WORDS_FILE, OwlTextTower
from memory.models.install.graph import Graph, weights_in
from memory.models.runtime import TOKEN_TABLE
from memory.models.thing_names import everyday_things

LAYERS, PATCH_SIDE = 12, 32
EPSILON = 1e-5
TEXT, VISION = "owlvit.text_model", "owlvit.vision_model"
START, END = "<|startoftext|>", "<|endoftext|>"
WORD = r"'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"


def convert(downloads: Path, folder: Path) -> None:
    weights = weights_in(downloads)
    _tokenizer(downloads).save(str(folder / "tokenizer.json"))
    (folder / TOKEN_TABLE).write_bytes(weights(f"{TEXT}.embeddings.token_embedding.weight").astype(np.float16).data)
    _text_tower(Graph(folder / "text.onnx", weights, heads=8, epsilon=EPSILON))
    _picture_tower(Graph(folder / "picture.onnx", weights, heads=12, epsilon=EPSILON))
    record_checksums(folder)  # The tower opens nothing that it cannot check.
    tower, words = OwlTextTower(folder), list(everyday_things())
    np.savez(folder / WORDS_FILE, words=words, vectors=[tower.encode(word) for word in words])


def _tokenizer(downloads: Path) -> Tokenizer:
    files = (str(downloads / name) for name in ("vocab.json", "merges.txt"))
    tokenizer = Tokenizer(models.BPE.from_file(*files, end_of_word_suffix="</w>", unk_token=END))
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), normalizers.Lowercase()])
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Split(Regex(WORD), "removed", invert=True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    )
    marks = [(mark, tokenizer.token_to_id(mark)) for mark in (START, END)]
    tokenizer.post_processor = processors.TemplateProcessing(single=f"{START} $A {END}", special_tokens=marks)
    return tokenizer


def _text_tower(graph: Graph) -> None:
    x = graph.step("Add", "input", graph.weights(f"{TEXT}.embeddings.position_embedding.weight"))
    x = graph.norm(_layers(graph, x, TEXT, unidirectional=1), f"{TEXT}.final_layer_norm")
    graph.save(graph.step("MatMul", x, graph.weights("owlvit.text_projection.weight").T), [1, OWL_TOKENS, OWL_WIDTH])


def _picture_tower(graph: Graph) -> None:
    """The graph gives a row for each patch: a vector, its logit's shift and scale, then a box's centre and size."""
    first, across = graph.weights(f"{VISION}.embeddings.class_embedding"), OWL_SIDE // PATCH_SIDE
    x = graph.step(
        "Conv", "input", graph.weights(f"{VISION}.embeddings.patch_embedding.weight"), strides=[PATCH_SIDE] * 2
    )
    x = graph.step("Transpose", graph.step("Reshape", x, np.array([1, len(first), -1])), perm=[0, 2, 1])
    x = graph.step("Concat", first[None, None], x, axis=1)
    x = graph.step("Add", x, graph.weights(f"{VISION}.embeddings.position_embedding.weight"))
    x = graph.norm(_layers(graph, graph.norm(x, f"{VISION}.pre_layernorm"), VISION), f"{VISION}.post_layernorm")
    whole, patches = (graph.step("Gather", x, rows, axis=1) for rows in (np.array([0]), np.arange(across**2) + 1))
    box = x = graph.norm(graph.step("Mul", patches, whole), "layer_norm")

    for name in ("box_head.dense0", "box_head.dense1"):
        box = graph.step("Gelu", graph.exact_linear(box, name), domain="com.microsoft")
    centres = (np.indices((across, across)).reshape(2, -1).T[:, ::-1] + 1) / across
    usual = np.hstack([centres, np.full_like(centres, 1 / across)])
    bias = (np.log(usual + 1e-4) - np.log1p(1e-4 - usual)).astype(np.float32)
    box = graph.step("Sigmoid", graph.step("Add", graph.exact_linear(box, "box_head.dense2"), bias))
    vector, shift, scale = (
        graph.exact_linear(x, f"class_head.{head}") for head in ("dense0", "logit_shift", "logit_scale")
    )
    scale = graph.step("Add", graph.step("Elu", scale), np.ones(1, np.float32))
    graph.save(graph.step("Concat", vector, shift, scale, box, axis=-1), [1, 3, OWL_SIDE, OWL_SIDE])


def _layers(graph: Graph, x: str, tower: str, unidirectional: int = 0) -> str:
    for name in (f"{tower}.encoder.layers.{number}" for number in range(LAYERS)):
        normed = graph.norm(x, f"{name}.layer_norm1")
        queries, keys, values = (graph.linear(normed, f"{name}.self_attn.{part}_proj") for part in "qkv")
        attended = graph.attention(queries, keys, values, unidirectional=unidirectional)
        x = graph.step("Add", x, graph.linear(attended, f"{name}.self_attn.out_proj"))
        wide = graph.linear(graph.norm(x, f"{name}.layer_norm2"), f"{name}.mlp.fc1")
        wide = graph.step("QuickGelu", wide, domain="com.microsoft", alpha=1.702)
        x = graph.step("Add", x, graph.linear(wide, f"{name}.mlp.fc2"))
    return x
