import numpy as np

from memory.models.checksums import record_checksums
from memory.models.install.graph import Graph
from memory.models.runtime import OnnxModel


def test_a_quantised_layer_stays_true_for_every_token_beside_a_huge_one(tmp_path):
    random = np.random.default_rng(0)
    weight, bias = random.normal(size=(300, 256)).astype(np.float32), random.normal(size=300).astype(np.float32)
    weight[0] = 0
    tokens = random.normal(size=(1, 8, 256)).astype(np.float32)
    tokens[0, 0] *= 1000
    tokens[0, 1] = 0
    graph = Graph(tmp_path / "layer.onnx", {"fc.weight": weight, "fc.bias": bias}.get, heads=1, epsilon=1e-6)
    graph.save(graph.linear("input", "fc"), [1, 8, 256])
    record_checksums(tmp_path)

    expected = tokens @ weight.T + bias
    error = OnnxModel(tmp_path / "layer.onnx").run(input=tokens) - expected
    assert (np.linalg.norm(error, axis=-1) / np.linalg.norm(expected, axis=-1)).max() < 0.03
