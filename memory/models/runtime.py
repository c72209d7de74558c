"""Runs prepared files inside the daemon: on the calling thread alone, and keeping no more memory than the weights."""

import json
import os
import threading
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.models.checksums import damaged, verify
from workers.heap import return_free_memory

Vector = NDArray[np.float32]

# Far above what any language needs, so cutting a text here first loses nothing that the model would have read.
CHARACTERS_PER_TOKEN = 32
TOKEN_TABLE = "tokens.float16"


class OnnxModel:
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
        self.input_shape = self._session.get_inputs()[0].shape
        self._inputs = [entry.name for entry in self._session.get_inputs()]
        return_free_memory()

    def run(self, **inputs: NDArray[Any]) -> NDArray[np.float32]:
        """The graph's first output. Inputs that it does not have are ignored."""
        output: NDArray[np.float32] = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        return output


class Tokenizer:
    """Turns any string into at most `max_tokens` ids, the model's own start and end marks included."""

    def __init__(self, file: Path, max_tokens: int) -> None:
        verify(file)
        os.environ["TOKENIZERS_PARALLELISM"] = "false"
        import tokenizers

        self._max_characters = max_tokens * CHARACTERS_PER_TOKEN
        self._tokenizer = tokenizers.Tokenizer.from_file(str(file))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(max_tokens)

    def ids(self, text: str) -> list[int]:
        # A batch of one, because only the batch calls release the GIL.
        return list(self._tokenizer.encode_batch_fast([readable(text, self._max_characters)])[0].ids)


class UnigramTokenizer:
    """A tokenizer for SigLIP's 32,000 pieces, whose trie takes 30 MB. Each text gets a trie of its own pieces."""

    def __init__(self, file: Path, max_tokens: int) -> None:
        verify(file)
        os.environ["TOKENIZERS_PARALLELISM"] = "false"
        import tokenizers

        described = json.loads(file.read_bytes())
        model = described["model"]
        pieces = model["vocab"]
        self._ids = {piece: number for number, (piece, _) in enumerate(pieces)}
        self._scores = np.array([score for _, score in pieces])
        self._longest = max(map(len, self._ids))
        # The special pieces and the bytes come first, and keep their ids. The rarest sets the cost of an unknown one.
        self._always = [piece for piece, _ in (*pieces[: self._ids["<0xFF>"] + 1], pieces[self._scores.argmin()])]
        self._model_of = partial(tokenizers.models.Unigram, unk_id=model["unk_id"], byte_fallback=True)
        model["vocab"] = pieces[: len(self._always)]
        self._tokenizer = tokenizers.Tokenizer.from_str(json.dumps(described))
        self._tokenizer.enable_truncation(max_tokens)
        self._max_characters = max_tokens * CHARACTERS_PER_TOKEN
        self._lock = threading.Lock()

    def ids(self, text: str) -> list[int]:
        text = readable(text, self._max_characters)
        with self._lock:
            words = set(self._tokenizer.normalizer.normalize_str(text).split(" "))
            parts = {
                word[start : start + size]
                for word in words
                for start in range(len(word))
                for size in range(1, min(self._longest, len(word) - start) + 1)
            }
            found = self._ids.keys() & {"▁", *parts, *(f"▁{part}" for part in parts)}
            pieces = list(dict.fromkeys([*self._always, *found]))
            self._tokenizer.model = self._model_of([(piece, self._scores[self._ids[piece]]) for piece in pieces])
            return [self._ids[pieces[number]] for number in self._tokenizer.encode(text).ids]


class PieceTokenizer:
    """A tokenizer for XLM-R's 250,000 pieces, which SentencePiece holds in 55 MB and the tokenizers library in 285."""

    START, END, UNKNOWN = 0, 2, 3

    def __init__(self, file: Path, max_tokens: int) -> None:
        verify(file)
        import sentencepiece

        self._max_tokens = max_tokens
        self._pieces = sentencepiece.SentencePieceProcessor(model_file=str(file))

    def ids(self, text: str) -> list[int]:
        pieces = self._pieces.encode(readable(text, self._max_tokens * CHARACTERS_PER_TOKEN))[: self._max_tokens - 2]
        # The model's ids are one higher than SentencePiece's, whose 0 is the unknown piece.
        return [self.START, *(piece + 1 if piece else self.UNKNOWN for piece in pieces), self.END]


class TokenTable:
    """The tokens' embeddings, read row by row: they are up to 192 MB, and a mapping would end up resident."""

    def __init__(self, folder: Path, width: int) -> None:
        self._file = folder / TOKEN_TABLE
        self._width = width
        verify(self._file)

    def look_up(self, ids: list[int]) -> NDArray[np.float32]:
        row_bytes = self._width * np.dtype(np.float16).itemsize
        try:
            with self._file.open("rb", buffering=0) as table:
                rows = {token: os.pread(table.fileno(), row_bytes, token * row_bytes) for token in set(ids)}
            joined = np.frombuffer(b"".join(rows[token] for token in ids), dtype=np.float16)
            return joined.reshape(1, len(ids), self._width).astype(np.float32)
        except (OSError, ValueError) as error:
            raise damaged(self._file) from error


def readable(text: str, max_characters: int | None) -> str:
    """The start of `text` without lone surrogates, which JSON and file names can bring and tokenizers refuse."""
    return text.lstrip()[:max_characters].encode("utf-8", "ignore").decode("utf-8")


def unit(vector: NDArray[np.float32]) -> Vector:
    return np.asarray(vector / np.linalg.norm(vector), dtype=np.float32)
