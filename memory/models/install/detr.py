"""Builds DETR from the publisher's weights, in full precision and without PyTorch. For the heavy worker."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memory.models.detectors import DETR_SIZE
from memory.models.install.graph import Graph, weights_in

BLOCKS = (3, 4, 6, 3)
LAYERS, HEADS, WIDTH, STRIDE = 6, 8, 256, 32
EPSILON = 1e-5
BACKBONE = "model.backbone.conv_encoder.model"


def convert(downloads: Path, folder: Path) -> None:
    """The graph gives a row for each of 100 guesses: the classes' probabilities, then a box's centre and size."""
    graph = Graph(folder / "picture.onnx", weights_in(downloads), heads=HEADS, epsilon=EPSILON)
    projection = (graph.weights(f"model.input_projection.{part}") for part in ("weight", "bias"))
    x = graph.step("Conv", _backbone(graph), *projection)
    x = graph.step("Transpose", graph.step("Reshape", x, np.array([1, WIDTH, -1])), perm=[0, 2, 1])

    across, down = (side // STRIDE for side in DETR_SIZE)
    height = graph.step("Gather", graph.step("Shape", "input"), np.array(2))
    is_upright = graph.step("Equal", height, np.array(DETR_SIZE[0]))
    positions = graph.step("Where", is_upright, _positions(across, down), _positions(down, across))
    for name in (f"model.encoder.layers.{number}" for number in range(LAYERS)):
        placed = graph.step("Add", x, positions)
        x = _mlp(graph, _attend(graph, f"{name}.self_attn", x, placed, placed, x), name)

    keys, queries = graph.step("Add", x, positions), graph.weights("model.query_position_embeddings.weight")[None]
    y = graph.step("Identity", np.zeros_like(queries))
    for name in (f"model.decoder.layers.{number}" for number in range(LAYERS)):
        placed = graph.step("Add", y, queries)
        y = _attend(graph, f"{name}.self_attn", y, placed, placed, y)
        y = _mlp(graph, _attend(graph, f"{name}.encoder_attn", y, graph.step("Add", y, queries), keys, x), name)
    box = y = graph.norm(y, "model.decoder.layernorm")
    for number, activation in enumerate(("Relu", "Relu", "Sigmoid")):
        box = graph.step(activation, graph.exact_linear(box, f"bbox_predictor.layers.{number}"))
    classes = graph.step("Softmax", graph.exact_linear(y, "class_labels_classifier"))
    graph.save(graph.step("Concat", classes, box, axis=-1), [1, 3, "height", "width"])


def _backbone(graph: Graph) -> str:
    x = graph.step("Relu", _convolve(graph, "input", f"{BACKBONE}.conv1", f"{BACKBONE}.bn1", 2))
    x = graph.step("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, blocks in enumerate(BLOCKS, 1):
        for block in range(blocks):
            name, stride = f"{BACKBONE}.layer{stage}.{block}", 2 if stage > 1 and not block else 1
            y = graph.step("Relu", _convolve(graph, x, f"{name}.conv1", f"{name}.bn1", 1))
            y = graph.step("Relu", _convolve(graph, y, f"{name}.conv2", f"{name}.bn2", stride))
            y = _convolve(graph, y, f"{name}.conv3", f"{name}.bn3", 1)
            if not block:
                x = _convolve(graph, x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
            x = graph.step("Relu", graph.step("Add", y, x))
    return x


def _convolve(graph: Graph, x: str, name: str, norm: str, stride: int) -> str:
    """With its batch norm folded in."""
    gain = graph.weights(f"{norm}.weight") / np.sqrt(graph.weights(f"{norm}.running_var") + np.float32(EPSILON))
    bias = graph.weights(f"{norm}.bias") - graph.weights(f"{norm}.running_mean") * gain
    weight = graph.weights(f"{name}.weight") * gain[:, None, None, None]
    return graph.step("Conv", x, weight, bias, strides=[stride] * 2, pads=[weight.shape[-1] // 2] * 4)


def _attend(graph: Graph, name: str, x: str, queries: str, keys: str, values: str) -> str:
    given = zip("qkv", (queries, keys, values), strict=True)
    attended = graph.attention(*(graph.exact_linear(each, f"{name}.{part}_proj") for part, each in given))
    return graph.norm(graph.step("Add", x, graph.exact_linear(attended, f"{name}.out_proj")), f"{name}_layer_norm")


def _mlp(graph: Graph, x: str, name: str) -> str:
    y = graph.exact_linear(graph.step("Relu", graph.exact_linear(x, f"{name}.fc1")), f"{name}.fc2")
    return graph.norm(graph.step("Add", x, y), f"{name}.final_layer_norm")


def _positions(rows: int, columns: int) -> NDArray[np.float32]:
    """Sines and cosines of each cell's row, then of its column."""
    channels = np.arange(WIDTH // 2)
    periods = 10_000 ** (2 * (channels // 2) / len(channels))
    cells = (np.indices((rows, columns)).reshape(2, -1).T + 1) / (rows, columns)
    waves = np.sin(2 * np.pi * cells[..., None] / periods + channels % 2 * np.pi / 2)
    return np.asarray(waves.reshape(1, -1, WIDTH), dtype=np.float32)
