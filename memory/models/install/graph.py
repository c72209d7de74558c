"""Writes a transformer as a quantised ONNX graph, straight from its weights. For the heavy worker."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

Weights = Callable[[str], NDArray[np.float32]]

# Seven bits: without VNNI, x86 adds pairs of products in 16 bits, and eight-bit weights overflow that.
WEIGHT_LIMIT = 63
MIN_SCALE = np.float32(1e-12)
OPSETS = {"": 17, "com.microsoft": 1}
IR_VERSION = 8
MAX_INLINE_BYTES = 1 << 16
PAGE_BYTES = 1 << 16  # the largest of any kernel, so that each matrix can be mapped by itself


def weights_in(downloads: Path, prefix: str = "") -> Weights:
    def read(name: str) -> NDArray[np.float32]:
        # Opened for each tensor, so that hundreds of megabytes are never mapped in all at once.
        with safe_open(downloads / "model.safetensors", framework="numpy") as source:
            return np.asarray(source.get_tensor(prefix + name))

    return read


class Graph:
    """Each method adds a step and returns the name of its result. The graph's one input is called "input".

    Large constants go to a ".weights" file beside `file` as they come, so neither writing nor loading holds them twice.
    """

    def __init__(self, file: Path, weights: Weights, *, heads: int, epsilon: float) -> None:
        self.weights = weights
        self._file = file
        self._heads = heads
        self._epsilon = epsilon
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._normalised: dict[str, tuple[str, str]] = {}

    def step(self, operator: str, *inputs: str | NDArray[Any], domain: str = "", **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], domain=domain, **attributes))
        return result

    def norm(self, x: str, name: str) -> str:
        gain, bias = self.weights(f"{name}.weight"), self.weights(f"{name}.bias")
        return self.step("LayerNormalization", x, gain, bias, epsilon=self._epsilon)

    def attention(self, queries: str | NDArray[np.float32], keys: str, values: str, **options: int) -> str:
        options["num_heads"] = self._heads
        return self.step("MultiHeadAttention", queries, keys, values, domain="com.microsoft", **options)

    def gelu(self, x: str) -> str:
        """The tanh form."""
        return self.step("FastGelu", x, domain="com.microsoft")

    def linear(self, x: str, name: str) -> str:
        return self.affine(x, self.weights(f"{name}.weight"), self.weights(f"{name}.bias"))

    def exact_linear(self, x: str, name: str) -> str:
        """In full precision."""
        return self.step("Add", self.step("MatMul", x, self.weights(f"{name}.weight").T), self.weights(f"{name}.bias"))

    def affine(self, x: str, weight: NDArray[np.float32], bias: NDArray[np.float32]) -> str:
        """`x @ weight.T + bias` in eight-bit arithmetic, with a scale for each output and for each token."""
        scales = np.maximum(np.abs(weight).max(axis=1), MIN_SCALE) / np.float32(WEIGHT_LIMIT)
        integers = np.rint(weight.T / scales).astype(np.int8)
        normalised, peaks = self._normalise(x)
        product = self.step("DynamicQuantizeMatMul", normalised, integers, scales, domain="com.microsoft")
        return self.step("Add", self.step("Mul", product, peaks), bias)

    def save(self, output: str, input_shape: list[int | str]) -> None:
        graph = helper.make_graph(
            self._nodes,
            self._file.stem,
            [helper.make_tensor_value_info("input", TensorProto.FLOAT, input_shape)],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        self._file.write_bytes(model.SerializeToString())

    def _normalise(self, x: str) -> tuple[str, str]:
        """Each token divided by its largest magnitude, and those magnitudes.

        DynamicQuantizeMatMul has one scale for all tokens, and a few tokens are so large that they would round the
        others away: without this, SigLIP's text vectors fall to a cosine of 0.83 with the true ones.
        """
        if x not in self._normalised:
            peaks = self.step("Max", self.step("ReduceMax", self.step("Abs", x), axes=[-1]), np.array([MIN_SCALE]))
            self._normalised[x] = self.step("Mul", x, self.step("Reciprocal", peaks)), peaks
        return self._normalised[x]

    def _constant(self, value: NDArray[Any]) -> str:
        tensor = numpy_helper.from_array(value, f"constant_{len(self._constants)}")
        if value.nbytes > MAX_INLINE_BYTES:
            tensor = self._stored_externally(tensor)
        self._constants.append(tensor)
        return tensor.name

    def _stored_externally(self, tensor: TensorProto) -> TensorProto:
        file = self._file.with_suffix(".weights")
        with file.open("ab") as stream:
            stream.write(bytes(-stream.tell() % PAGE_BYTES))
            place = {"location": file.name, "offset": stream.tell(), "length": stream.write(tensor.raw_data)}
        return TensorProto(
            name=tensor.name,
            dims=tensor.dims,
            data_type=tensor.data_type,
            data_location=TensorProto.EXTERNAL,
            external_data=[onnx.StringStringEntryProto(key=key, value=str(value)) for key, value in place.items()],
        )
