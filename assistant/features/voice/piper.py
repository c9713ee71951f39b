"""Piper's neural voices, kept warm in the host."""

import re
import shutil
import wave
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

from assistant.core.events import Emit
from assistant.errors import MissingSetup
from assistant.models import hub
from assistant.models.host.resident import resident
from assistant.phrases import say

USUAL_VOICES = {"en": "en_US-ljspeech-medium", "zh": "zh_CN-huayan-medium"}

_REPOSITORY = "rhasspy/piper-voices"
_NAME = re.compile(r"(([a-z]{2,3})_[A-Z]{2})-(\w+)-(\w+)")
_NATURAL_WORDS_A_MINUTE = 180


def language_of_voice(name: str) -> str:
    return _parts(name)[2]


def prepare(name: str, emit: Emit) -> str:
    """The file of the voice, whose name is such as en_GB-cori-high."""

    def build(folder: Path) -> None:
        place = _parts(name).expand(r"\2/\1/\3/\4")
        try:
            source = hub.download(_REPOSITORY, [f"{place}/{name}.onnx*"], emit)
        except hub.NotServed:
            raise MissingSetup(say("voice.no_piper_voice", name=name)) from None
        for file in (f"{name}.onnx", f"{name}.onnx.json"):
            shutil.copyfile(source / place / file, folder / file)

    return str(hub.prepared(f"piper/{name}", build, emit) / f"{name}.onnx")


@resident
def synthesise(file: str, text: str, words_a_minute: int) -> bytes:
    """A WAV file."""
    from piper import SynthesisConfig

    voice, buffer = _voice(file), BytesIO()
    with wave.open(buffer, "wb") as wav:
        wav.setparams((1, 2, voice.config.sample_rate, 0, "NONE", ""))
        pace = SynthesisConfig(length_scale=_NATURAL_WORDS_A_MINUTE / words_a_minute)
        voice.synthesize_wav(text, wav, pace, set_wav_format=False)
    return buffer.getvalue()


@lru_cache(maxsize=2)
def _voice(file: str) -> Any:
    from piper import PiperVoice

    return PiperVoice.load(file)


def _parts(name: str) -> re.Match[str]:
    if parts := _NAME.fullmatch(name):
        return parts
    raise MissingSetup(say("voice.no_piper_voice", name=name))
