"""Whisper, kept warm in the host. Sound goes in as 16-bit mono samples at `RATE`."""

import json
import os
import shutil
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from assistant.core.cancellation import Cancellation
from assistant.core.events import Emit
from assistant.errors import Misuse
from assistant.models import hub
from assistant.models.host.resident import resident
from assistant.phrases import say
from assistant.prompts import prompt

RATE = 16_000
WINDOW_SECONDS = 30
USUAL_MODEL = "openai/whisper-base"
BETTER_MODELS = {"zh": "openai/whisper-small"}
"""For languages in which the usual model gets too many words wrong."""

_SURE_OF_LANGUAGE = 0.6
_LIKELY_LANGUAGES = ("en", "zh")
_MOST_TOKENS_A_SECOND = 12
_SHORT_SECONDS = 6


class Heard(Struct, frozen=True):
    text: str = ""
    language: str = ""


def prepare(repository: str, emit: Emit) -> str:
    """The converted model's folder."""

    def build(folder: Path) -> None:
        source = hub.download(repository, ["*config.json", "tokenizer.json", "model.safetensors"], emit)
        try:
            _convert(source, folder)
        except KeyError, FileNotFoundError:
            raise Misuse(say("voice.not_whisper", repository=repository)) from None

    return str(hub.prepared(repository, build, emit))


@resident
def load(folder: str) -> None:
    """Pay for loading now, while the user is still speaking."""
    _model(folder)
    _speech_in(bytes(RATE))


@resident
def has_speech(samples: bytes) -> bool:
    return _speech_in(samples) is not None


@resident
def transcribe(folder: str, samples: bytes, language: str, cancel: Cancellation) -> Heard:
    """The words in at most one window of sound. An empty `language` is detected."""
    speech = _speech_in(samples)
    if speech is None:
        return Heard()
    model = _model(folder)
    language = language or _language_of(model, speech)
    if language not in model.supported_languages:
        raise Misuse(say("voice.unknown_language", language=language))
    segments, _ = model.transcribe(
        speech,
        language,
        # Left alone, Whisper writes Mandarin in traditional characters about half of the time.
        initial_prompt=prompt("voice.simplified_chinese") if language == "zh" else None,
        # A beam rescues a few words with no context. On longer English it costs time and changes little.
        beam_size=1 if language == "en" and len(speech) > _SHORT_SECONDS * RATE else 5,
        # On sound that it cannot make out, it repeats itself up to the limit at each temperature.
        temperature=(0, 0.4),
        max_new_tokens=min(20 + _MOST_TOKENS_A_SECOND * len(speech) // RATE, 220),
        condition_on_previous_text=False,
    )
    text = ""
    for segment in segments:
        cancel.check()
        text += segment.text
    return Heard(text.strip(), language) if any(map(str.isalnum, text)) else Heard()


def _speech_in(samples: bytes) -> Any:
    """The stretches with a voice in them, joined, or None. Whisper invents words for anything else."""
    import numpy as np
    from faster_whisper.vad import VadOptions, get_speech_timestamps

    sound = np.frombuffer(samples, np.int16).astype(np.float32) / 2**15
    spans = get_speech_timestamps(sound, VadOptions(min_speech_duration_ms=100)) if len(sound) else []
    return np.concatenate([sound[span["start"] : span["end"]] for span in spans]) if spans else None


def _language_of(model: Any, speech: Any) -> str:
    """A few words can pass for almost any language, so in doubt it is one of the assistant's own."""
    # Without the last frame, these are the very features that transcribing will encode.
    best, chance, ranking = model.detect_language(features=model.feature_extractor(speech)[..., :-1])
    return str(best if chance >= _SURE_OF_LANGUAGE else next(each for each, _ in ranking if each in _LIKELY_LANGUAGES))


@lru_cache(maxsize=2)
def _model(folder: str) -> Any:
    import numpy as np
    from faster_whisper import WhisperModel

    class EncodingOnce(WhisperModel):  # type: ignore[misc]
        """Detecting the language and transcribing both encode the same sound, which is half of the work."""

        last: tuple[Any, Any] = (None, None)

        def encode(self, features: Any) -> Any:
            last = self.last
            if not np.array_equal(features, last[0]):
                last = self.last = features, super().encode(features)
            return last[1]

    return EncodingOnce(folder, device="cpu", compute_type="int8", cpu_threads=min(os.cpu_count() or 1, 4))


def _convert(source: Path, target: Path) -> None:
    """Fill `target` with OpenAI's published weights as an 8-bit model for faster-whisper, without PyTorch."""
    from ctranslate2.specs import WhisperSpec
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    shape = json.loads((source / "config.json").read_bytes())
    generation = json.loads((source / "generation_config.json").read_bytes())
    spec = WhisperSpec(
        shape["encoder_layers"],
        shape["encoder_attention_heads"],
        shape["decoder_layers"],
        shape["decoder_attention_heads"],
    )
    _fill(spec, load_file(source / "model.safetensors"))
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


def _fill(spec: Any, weights: dict[str, Any]) -> None:
    import numpy as np

    def linear(part: Any, *names: str) -> None:
        matrices = {name: weights[f"{name}.weight"] for name in names}
        # The keys of attention have no bias.
        biases = [weights.get(f"{name}.bias", np.zeros(len(each), each.dtype)) for name, each in matrices.items()]
        part.weight, part.bias = np.concatenate(list(matrices.values())), np.concatenate(biases)

    def norm(part: Any, name: str) -> None:
        part.gamma, part.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def attention(part: Any, name: str, *fused: tuple[str, ...]) -> None:
        norm(part.layer_norm, f"{name}_layer_norm")
        for each, projections in zip(part.linear, fused, strict=True):
            linear(each, *(f"{name}.{projection}_proj" for projection in projections))

    linear(spec.encoder.conv1, "model.encoder.conv1")
    linear(spec.encoder.conv2, "model.encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["model.decoder.embed_tokens.weight"]
    for stack, side in ((spec.encoder, "model.encoder"), (spec.decoder, "model.decoder")):
        stack.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        norm(stack.layer_norm, f"{side}.layer_norm")
        for number, layer in enumerate(stack.layer):
            name = f"{side}.layers.{number}"
            attention(layer.self_attention, f"{name}.self_attn", ("q", "k", "v"), ("out",))
            if stack is spec.decoder:
                attention(layer.attention, f"{name}.encoder_attn", ("q",), ("k", "v"), ("out",))
            linear(layer.ffn.linear_0, f"{name}.fc1")
            linear(layer.ffn.linear_1, f"{name}.fc2")
            norm(layer.ffn.layer_norm, f"{name}.final_layer_norm")
