"""Turns OpenAI's Whisper weights into the 8-bit CTranslate2 model that faster-whisper runs, without PyTorch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors import safe_open

SECONDS_PER_TIMESTAMP = 0.02


def convert(downloads: Path, destination: Path) -> None:
    shape, generation, tokenizer = (
        json.loads((downloads / f"{name}.json").read_bytes()) for name in ("config", "generation_config", "tokenizer")
    )
    spec = WhisperSpec(
        *(shape[f"{half}_{count}"] for half in ("encoder", "decoder") for count in ("layers", "attention_heads"))
    )
    with safe_open(downloads / "model.safetensors", "numpy") as file:
        _Weights(file).fill(spec)
    spec.register_vocabulary(_vocabulary(tokenizer, shape["vocab_size"]))
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(destination))
    shutil.copyfile(downloads / "tokenizer.json", destination / "tokenizer.json")


def _vocabulary(tokenizer: dict[str, Any], size: int) -> list[str]:
    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    words = sorted(ids, key=ids.get)
    return words + [f"<|{step * SECONDS_PER_TIMESTAMP:.2f}|>" for step in range(size - len(words))]


class _Weights:
    def __init__(self, file: Any) -> None:
        self._file = file

    def fill(self, spec: Any) -> None:
        for name, half in (("encoder", spec.encoder), ("decoder", spec.decoder)):
            half.position_encodings.encodings = self._get(f"{name}.embed_positions.weight")
            self._norm(half.layer_norm, f"{name}.layer_norm")
            for number, layer in enumerate(half.layer):
                self._layer(layer, f"{name}.layers.{number}")
        self._linear(spec.encoder.conv1, "encoder.conv1")
        self._linear(spec.encoder.conv2, "encoder.conv2")
        spec.decoder.embeddings.weight = spec.decoder.projection.weight = self._get("decoder.embed_tokens.weight")

    def _layer(self, layer: Any, name: str) -> None:
        self._attention(layer.self_attention, f"{name}.self_attn", (["q", "k", "v"], ["out"]))
        if name.startswith("decoder"):
            self._attention(layer.attention, f"{name}.encoder_attn", (["q"], ["k", "v"], ["out"]))
        self._norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
        self._linear(layer.ffn.linear_0, f"{name}.fc1")
        self._linear(layer.ffn.linear_1, f"{name}.fc2")

    def _attention(self, attention: Any, name: str, groups: tuple[list[str], ...]) -> None:
        self._norm(attention.layer_norm, f"{name}_layer_norm")
        for linear, group in zip(attention.linear, groups, strict=True):
            self._linear(linear, *(f"{name}.{part}_proj" for part in group))

    def _linear(self, linear: Any, *names: str) -> None:
        """Joins the named layers into one. Whisper's keys have no bias."""
        weights = [self._get(f"{name}.weight") for name in names]
        biases = [
            np.zeros(len(weight), weight.dtype) if name.endswith("k_proj") else self._get(f"{name}.bias")
            for name, weight in zip(names, weights, strict=True)
        ]
        linear.weight, linear.bias = np.concatenate(weights), np.concatenate(biases)

    def _norm(self, norm: Any, name: str) -> None:
        norm.gamma, norm.beta = self._get(f"{name}.weight"), self._get(f"{name}.bias")

    def _get(self, name: str) -> Any:
        return self._file.get_tensor(f"model.{name}")
