"""The operating system's own voices, and Piper's neural ones, which are kept warm in the host."""

import re
import subprocess
import sys
import tempfile
import wave
from collections.abc import Sequence
from functools import cache, lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from assistant.config.keys import child_environment
from assistant.config.settings import Voice
from assistant.core.cancellation import Cancellation
from assistant.core.events import Emit
from assistant.errors import Failure, MissingSetup
from assistant.features.voice import speech_engine
from assistant.models import hub
from assistant.models.host.resident import resident
from assistant.phrases import language, language_of, say
from assistant.system.requirements import missing_from_system, require

_LONGEST_WAIT_SECONDS = 30
# eSpeak's plain Mandarin voice reads each syllable's pinyin and tone number out in English.
_PREFERRED = ("gmw/en-us", "sit/cmn-latn-pinyin")

PIPER_VOICES = {"en": "en_US-ljspeech-medium", "zh": "zh_CN-huayan-medium"}
_PIPER_REPOSITORY = "rhasspy/piper-voices"
_PIPER_NAME = re.compile(r"(([a-z]{2,3})_[A-Z]{2})-(\w+)-(\w+)")
_NATURAL_WORDS_A_MINUTE = 180


class SystemVoice(Struct, frozen=True):
    id: str
    name: str
    language: str
    """Empty where the system does not say."""


def utterance(sentence: str, expected: str, voice: Voice, emit: Emit, cancel: Cancellation) -> bytes:
    """A sound file. The system's voices stand in for languages in which Piper has none named."""
    spoken = _language_for(sentence, expected or language_code(voice.language))
    if voice.engine == "piper":
        require("piper")
        fits = voice.name and _piper_parts(voice.name)[2] == spoken
        if name := voice.name if fits else PIPER_VOICES.get(spoken):
            return _piper_speech(prepare_piper(name, emit), sentence, voice.rate)
    chosen = fitting_voice(system_voices(), spoken, voice.name if voice.engine == "system" else "")
    return _run_engine([chosen.id, str(voice.rate)], sentence, cancel)


def language_code(tag: str) -> str:
    """Such as "zh" for zh-CN, zh_TW or cmn; empty for auto."""
    code = tag.lower().replace("_", "-").partition("-")[0]
    return {"auto": "", "cmn": "zh"}.get(code, code)


@cache
def system_voices() -> list[SystemVoice]:
    """The system's usual one comes first."""
    return msgspec.json.decode(_run_engine([], "", Cancellation()), type=list[SystemVoice])


def fitting_voice(voices: Sequence[SystemVoice], code: str, name: str) -> SystemVoice:
    """The voice with that name or id, unless it does not speak the language of that code."""
    wanted = name.casefold()
    named = [voice for voice in voices if wanted in (voice.id.casefold(), voice.name.casefold())]
    named += [voice for voice in voices if wanted and wanted in f"{voice.id} {voice.name}".casefold()]
    if name and not named:
        raise MissingSetup(say("voice.no_such_voice", name=name))
    for candidates in (named, sorted(voices, key=lambda voice: voice.id not in _PREFERRED)):
        for spoken in (code, ""):
            if fitting := [voice for voice in candidates if language_code(voice.language) == spoken]:
                return fitting[0]
    raise MissingSetup(say("voice.no_voice_for", language=code))


def prepare_piper(name: str, emit: Emit) -> str:
    """The file of the voice, whose name is such as en_GB-cori-high."""

    def build(folder: Path) -> None:
        place = _piper_parts(name).expand(r"\2/\1/\3/\4")
        try:
            source = hub.download(_PIPER_REPOSITORY, [f"{place}/{name}.onnx*"], emit)
        except hub.NotServed:
            raise MissingSetup(say("voice.no_piper_voice", name=name)) from None
        for file in (f"{name}.onnx", f"{name}.onnx.json"):
            hub.keep(source / place / file, folder / file)

    return str(hub.prepared(f"piper/{name}", build, emit) / f"{name}.onnx")


@resident
def _piper_speech(file: str, text: str, words_a_minute: int) -> bytes:
    """A WAV file."""
    from piper import SynthesisConfig

    voice, buffer = _piper_voice(file), BytesIO()
    with wave.open(buffer, "wb") as wav:
        wav.setparams((1, 2, voice.config.sample_rate, 0, "NONE", ""))
        pace = SynthesisConfig(length_scale=_NATURAL_WORDS_A_MINUTE / words_a_minute)
        voice.synthesize_wav(text, wav, pace, set_wav_format=False)
    return buffer.getvalue()


@lru_cache(maxsize=2)
def _piper_voice(file: str) -> Any:
    from piper import PiperVoice

    return PiperVoice.load(file)


def _piper_parts(name: str) -> re.Match[str]:
    if parts := _PIPER_NAME.fullmatch(name):
        return parts
    raise MissingSetup(say("voice.no_piper_voice", name=name))


def _language_for(sentence: str, expected: str) -> str:
    """The script tells Chinese from the rest, but not English from French."""
    written = language_of(sentence)
    if written == "zh" and expected not in ("ja", "yue"):
        return "zh"
    return written if written and expected in ("", "zh") else expected or language()


def _run_engine(arguments: list[str], text: str, cancel: Cancellation) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "output.wav")
        command = [sys.executable, "-P", speech_engine.__file__, str(file), *arguments]
        environment = child_environment(("ESPEAK_*", "*LD_LIBRARY_PATH", "PYTHONPATH"))
        nowhere = subprocess.DEVNULL
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, env=environment) as child:
            try:
                with cancel.calling(child.kill):
                    child.communicate(text.encode(errors="replace"), _LONGEST_WAIT_SECONDS)
            except subprocess.TimeoutExpired:
                raise Failure(say("voice.engine_failed")) from None
            finally:
                child.kill()
        cancel.check()
        if child.returncode == speech_engine.NO_ENGINE and sys.platform == "linux":
            raise missing_from_system("espeak-ng")
        if not file.exists():
            raise Failure(say("voice.engine_failed"))
        return file.read_bytes()
