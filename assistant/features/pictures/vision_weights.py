"""From SmolVLM's safetensors to the two GGUF files that llama.cpp wants: the language model, and its projector."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind
from safetensors import safe_open

from assistant.models.embedded import conversion


def convert(source: Path, model: Path, projector: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    ends = json.loads((source / "generation_config.json").read_bytes())["eos_token_id"]
    text, sight = config["text_config"] | {"eos_token_id": ends}, config["vision_config"]
    writing, seeing = gguf.GGUFWriter(model, "llama"), gguf.GGUFWriter(projector, "clip")
    conversion.describe_model(writing, text)
    conversion.describe_tokenizer(writing, source, text, "smollm")
    _describe_projector(seeing, config)
    text_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, text["num_hidden_layers"])
    sight_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, sight.get("num_hidden_layers", 12))
    with safe_open(file := source / "model.safetensors", "np") as weights:
        for key in weights.offset_keys():
            if name := text_names.get_name(key.replace("text_model.", ""), (".weight",)):
                _add(writing, name, conversion.read_tensor(file, key, text))
            else:
                _add(seeing, sight_names.get_name(key, (".weight", ".bias")) or key, weights.get_tensor(key))
    for writer in (writing, seeing):
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


def _describe_projector(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    """A size that the file leaves out is SigLIP's usual one.

    No size is given to enlarge pictures to: each would be cut into up to 17 tiles, each as slow as the whole.
    """
    sight = config["vision_config"]
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    writer.add_vision_image_size(sight["image_size"])
    writer.add_vision_patch_size(sight["patch_size"])
    writer.add_vision_embedding_length(sight["hidden_size"])
    writer.add_vision_feed_forward_length(sight.get("intermediate_size", 3072))
    writer.add_vision_block_count(sight.get("num_hidden_layers", 12))
    writer.add_vision_head_count(sight["num_attention_heads"])
    writer.add_vision_attention_layernorm_eps(sight.get("layer_norm_eps", 1e-6))
    writer.add_vision_use_gelu(True)
    writer.add_vision_image_mean([0.5] * 3)
    writer.add_vision_image_std([0.5] * 3)


def _add(writer: gguf.GGUFWriter, name: str, weight: Any) -> None:
    kind = Kind.Q8_0 if weight.ndim == 2 and "position" not in name else Kind.F32
    writer.add_tensor(name, gguf.quantize(np.ascontiguousarray(weight, np.float32), kind), raw_dtype=kind)
