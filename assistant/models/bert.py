"""A small BERT encoder on CTranslate2: converted from safetensors with NumPy alone, and run at 8 bits."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Floats = NDArray[np.float32]
Tokens = list[int]

_BATCH = 16
_WORKERS = min(os.cpu_count() or 1, 4)
_ROWS_AT_ONCE = 8192  # Quantising a vocabulary of 250,000 whole would take over a gigabyte.


class Encoder:
    """Thread-safe. Each batch takes one core, so a single text never competes with itself for the chat model's."""

    def __init__(self, folder: Path) -> None:
        self._model = ctranslate2.Encoder(str(folder), compute_type="int8", inter_threads=_WORKERS, intra_threads=1)

    def pooled_by_mean(self, texts: Sequence[Tokens]) -> Floats:
        """Texts of like length go together, so that little is spent on padding."""
        order = sorted(range(len(texts)), key=lambda each: len(texts[each]))
        batches = [[texts[each] for each in order[start : start + _BATCH]] for start in range(0, len(order), _BATCH)]
        with ThreadPoolExecutor(_WORKERS) as pool:
            return np.concatenate(list(pool.map(self._means, batches)))[np.argsort(order)]

    def _means(self, batch: list[Tokens]) -> Floats:
        output = self._model.forward_batch(batch)
        states = np.asarray(output.last_hidden_state)
        return np.stack([state[: len(text)].mean(axis=0) for text, state in zip(batch, states, strict=True)])


def convert(source: Path, target: Path, vocabulary: list[str], *, unknown: str) -> None:
    """Write the model in `source` in CTranslate2's format."""
    from ctranslate2 import specs
    from ctranslate2.specs.common_spec import Activation, EmbeddingsMerge

    config = json.loads((source / "config.json").read_bytes())
    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    model = specs.TransformerEncoderModelSpec(encoder)
    with safe_open(source / "model.safetensors", "np") as file:
        _fill(encoder, file.get_slice)
    model.register_vocabulary(vocabulary + [f"<spare{n}>" for n in range(config["vocab_size"] - len(vocabulary))])
    model.config.unk_token, model.config.layer_norm_epsilon = unknown, config["layer_norm_eps"]
    model.validate()
    model.save(str(target))


def _fill(encoder: Any, weights: Callable[[str], Any]) -> None:
    def linear(spec: Any, *names: str) -> None:
        spec.weight, spec.weight_scale = _quantised(*(weights(f"{name}.weight") for name in names))
        spec.bias = np.concatenate([weights(f"{name}.bias")[:] for name in names])

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights(f"{name}.LayerNorm.weight")[:], weights(f"{name}.LayerNorm.bias")[:]

    for spec, name in zip(encoder.embeddings, ("word", "token_type"), strict=True):
        spec.weight, spec.weight_scale = _quantised(weights(f"embeddings.{name}_embeddings.weight"))
    encoder.position_encodings.encodings = weights("embeddings.position_embeddings.weight")[:]
    norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        name, attention = f"encoder.layer.{number}", layer.self_attention
        linear(attention.linear[0], *(f"{name}.attention.self.{part}" for part in ("query", "key", "value")))
        linear(attention.linear[1], f"{name}.attention.output.dense")
        norm(attention.layer_norm, f"{name}.attention.output")
        linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{name}.output.dense")
        norm(layer.ffn.layer_norm, f"{name}.output")


def _quantised(*matrices: Any) -> tuple[NDArray[np.int8], Floats]:
    """The matrices stacked, each row scaled to fill a signed byte, and those scales."""
    blocks, scales = [], []
    for matrix in matrices:
        height = matrix.get_shape()[0]
        for start in range(0, height, _ROWS_AT_ONCE):
            rows = matrix[start : min(start + _ROWS_AT_ONCE, height)]
            largest = np.abs(rows).max(axis=1)
            scales.append(127 / np.where(largest > 0, largest, 127))
            blocks.append(np.rint(rows * scales[-1][:, None]).astype(np.int8))
    return np.concatenate(blocks), np.concatenate(scales)
