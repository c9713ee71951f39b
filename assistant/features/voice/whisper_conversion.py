"""OpenAI's published Whisper weights in CTranslate2's format, without PyTorch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer

Weights = dict[str, Any]


def convert(source: Path, target: Path) -> None:
    """Fill `target` with an 8-bit model that faster-whisper can load."""
    shape = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    weights = load_file(source / "model.safetensors")
    spec = WhisperSpec(
        shape["encoder_layers"],
        shape["encoder_attention_heads"],
        shape["decoder_layers"],
        shape["decoder_attention_heads"],
    )
    _fill_stack(spec.encoder, weights, "model.encoder")
    _fill(spec.encoder.conv1, weights, "model.encoder.conv1")
    _fill(spec.encoder.conv2, weights, "model.encoder.conv2")
    _fill_stack(spec.decoder, weights, "model.decoder")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["model.decoder.embed_tokens.weight"]

    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    spec.register_vocabulary([tokenizer.id_to_token(number) for number in range(shape["vocab_size"])])
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target))
    for name in ("tokenizer.json", "preprocessor_config.json"):
        shutil.copyfile(source / name, target / name)


def _fill_stack(stack: Any, weights: Weights, name: str) -> None:
    stack.position_encodings.encodings = weights[f"{name}.embed_positions.weight"]
    _fill_norm(stack.layer_norm, weights, f"{name}.layer_norm")
    for number, layer in enumerate(stack.layer):
        prefix = f"{name}.layers.{number}"
        _fill_attention(layer.self_attention, weights, f"{prefix}.self_attn", fused=(("q", "k", "v"), ("out",)))
        if hasattr(layer, "attention"):
            _fill_attention(layer.attention, weights, f"{prefix}.encoder_attn", fused=(("q",), ("k", "v"), ("out",)))
        _fill(layer.ffn.linear_0, weights, f"{prefix}.fc1")
        _fill(layer.ffn.linear_1, weights, f"{prefix}.fc2")
        _fill_norm(layer.ffn.layer_norm, weights, f"{prefix}.final_layer_norm")


def _fill_attention(attention: Any, weights: Weights, name: str, fused: tuple[tuple[str, ...], ...]) -> None:
    _fill_norm(attention.layer_norm, weights, f"{name}_layer_norm")
    no_bias = np.zeros_like(weights[f"{name}.q_proj.bias"])  # Whisper's keys have none.
    for linear, parts in zip(attention.linear, fused, strict=True):
        linear.weight = np.concatenate([weights[f"{name}.{part}_proj.weight"] for part in parts])
        linear.bias = np.concatenate([weights.get(f"{name}.{part}_proj.bias", no_bias) for part in parts])


def _fill(layer: Any, weights: Weights, name: str) -> None:
    layer.weight, layer.bias = weights[f"{name}.weight"], weights[f"{name}.bias"]


def _fill_norm(norm: Any, weights: Weights, name: str) -> None:
    norm.gamma, norm.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]
