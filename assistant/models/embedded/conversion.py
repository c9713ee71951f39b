"""From the hub's safetensors to a quantised GGUF file, one tensor at a time, so that it takes little memory."""

import ctypes
import json
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (it teaches NumPy bfloat16)
import numpy as np
from gguf import GGMLQuantizationType as Kind
from numpy.typing import NDArray
from safetensors import safe_open

from assistant.core.events import Emit, Progress
from assistant.errors import Failure
from assistant.phrases import say

# By the hub's name for the architecture and the size of the vocabulary: llama.cpp's names for it and for its way of
# splitting text.
_KNOWN = {("smollm3", 128256): ("smollm3", "smaug-bpe"), ("llama", 49152): ("llama", "smollm")}
_ROWS_AT_ONCE = 2048


def convert(source: Path, target: Path, emit: Emit) -> None:
    config = _json(source / "config.json")
    if not (known := _KNOWN.get((config.get("model_type"), config.get("vocab_size")))):
        raise Failure(say("embedded.needs_gguf", source=source))
    architecture, splitting = known
    writer = gguf.GGUFWriter(target, architecture)
    describe_model(writer, config)
    describe_tokenizer(writer, source, config, splitting)
    layers = config["num_hidden_layers"]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, layers)
    tensors = []
    for file in sorted(source.glob("model*.safetensors")):
        with safe_open(file, "np") as shard:
            for key in shard.offset_keys():
                name, shape = names.get_name(key, try_suffixes=(".weight",)) or key, shard.get_slice(key).get_shape()
                kind = _kind_for(name, shape, layers)
                size = int(np.prod(gguf.quant_shape_to_byte_shape(shape, kind)))
                writer.add_tensor_info(name, shape, np.dtype(np.float32), size, kind)
                tensors.append((file, key, kind))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    with ThreadPoolExecutor(4) as pool:
        for done, (file, key, kind) in enumerate(tensors):
            emit(Progress(say("embedded.preparing"), done, len(tensors)))
            weight = read_tensor(file, key, config)
            pieces = np.array_split(weight, -(-len(weight) // _ROWS_AT_ONCE))
            writer.write_tensor_data(np.concatenate(list(pool.map(partial(_quantised, kind), pieces))))
    writer.close()
    emit(Progress(""))


def describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(float(config["rope_theta"]))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def describe_tokenizer(writer: gguf.GGUFWriter, source: Path, config: dict[str, Any], splitting: str) -> None:
    tokenizer = _json(source / "tokenizer.json")
    pieces = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        pieces[added["id"]] = added["content"], gguf.TokenType["CONTROL" if added["special"] else "USER_DEFINED"]
    texts, kinds = zip(*(pieces[number] for number in range(len(pieces))), strict=True)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitting)
    writer.add_token_list(texts)
    writer.add_token_types(kinds)
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    template = _json(source / "tokenizer_config.json").get("chat_template")
    writer.add_chat_template(template or (source / "chat_template.jinja").read_text(encoding="utf-8"))


def _kind_for(name: str, shape: list[int], layers: int) -> Kind:
    """llama.cpp's Q4_K_M mix, so that the result is as good as the file that its makers publish."""
    if len(shape) == 1:
        return Kind.F32
    if shape[1] % gguf.QK_K or not _quantiser():
        return Kind.Q8_0
    if not name.startswith("blk."):
        return Kind.Q6_K
    _, number, part, _ = name.split(".")
    layer, edge = int(number), layers // 8
    sensitive = layer < edge or layer >= 7 * layers // 8 or (layer - edge) % 3 == 2
    return Kind.Q6_K if sensitive and part in ("attn_v", "ffn_down") else Kind.Q4_K


def read_tensor(file: Path, key: str, config: dict[str, Any]) -> NDArray[Any]:
    with safe_open(file, "np") as shard:  # Opened afresh, or the pages of the whole shard would stay mapped.
        weight: NDArray[Any] = shard.get_tensor(key)
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}.get(key.split(".")[-2])
    # Positions are encoded on the two halves of a head there, and on neighbouring rows here.
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape) if heads else weight


def _quantised(kind: Kind, weight: NDArray[Any]) -> NDArray[Any]:
    floats = np.ascontiguousarray(weight, np.float32)
    if kind in (Kind.F32, Kind.Q8_0):
        return gguf.quantize(floats, kind)
    packed = np.empty(gguf.quant_shape_to_byte_shape(floats.shape, kind), np.uint8)
    _quantiser()(kind, floats.ctypes.data, packed.ctypes.data, 0, *floats.shape, None)
    return packed


@cache
def _quantiser() -> Any:
    """ggml's own, since the gguf package cannot write K-quants. None where the engine's build does not export it."""
    from xllamacpp import xllamacpp

    if function := getattr(ctypes.CDLL(xllamacpp.__file__), "ggml_quantize_chunk", None):
        pointer, count = ctypes.c_void_p, ctypes.c_int64
        function.argtypes = (ctypes.c_int, pointer, pointer, count, count, count, pointer)
    return function


def _json(file: Path) -> Any:
    return json.loads(file.read_bytes())
