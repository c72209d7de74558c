"""Runs prepared files inside the daemon: on the calling thread alone, and keeping no more memory than the weights."""

import contextlib
import ctypes
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.models.checksums import verify

Vector = NDArray[np.float32]

# Far above what any language needs, so cutting a text here first loses nothing that the model would have read.
CHARACTERS_PER_TOKEN = 32


class Network:
    """One ONNX graph. It may run on several threads at once, and releases the GIL while it does."""

    def __init__(self, file: Path) -> None:
        verify(file)
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        return_free_memory()

    def run(self, **inputs: NDArray[Any]) -> NDArray[np.float32]:
        """The graph's first output. Inputs that it does not have are ignored."""
        output: NDArray[np.float32] = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        return output


class Tokenizer:
    """Turns any string into at most `most_tokens` ids, the model's own start and end marks included."""

    def __init__(self, file: Path, most_tokens: int) -> None:
        verify(file)
        os.environ["TOKENIZERS_PARALLELISM"] = "false"
        import tokenizers

        self._most_characters = most_tokens * CHARACTERS_PER_TOKEN
        self._tokenizer = tokenizers.Tokenizer.from_file(str(file))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(most_tokens)

    def ids(self, text: str) -> list[int]:
        # The library refuses lone surrogates, which JSON and file names can bring.
        start = text.lstrip()[: self._most_characters].encode("utf-8", "ignore").decode("utf-8")
        # A batch of one, because only the batch calls release the GIL.
        return list(self._tokenizer.encode_batch_fast([start])[0].ids)


def unit(vector: NDArray[np.float32]) -> Vector:
    return np.asarray(vector / np.linalg.norm(vector), dtype=np.float32)


def return_free_memory() -> None:
    """Gives back the tens of megabytes that loading or a picture has just freed, which glibc would keep."""
    with contextlib.suppress(AttributeError, OSError, TypeError):  # other C libraries have no such call
        ctypes.CDLL(None).malloc_trim(0)
