"""The operating system's own voices."""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from assistant.config.keys import child_environment
from assistant.core.cancellation import Cancellation
from assistant.errors import Failure, MissingSetup
from assistant.features.voice import speech_engine
from assistant.phrases import say
from assistant.system.requirements import missing_from_system, require_voice

_LONGEST_WAIT_SECONDS = 30
# eSpeak's plain Mandarin voice reads each syllable's pinyin and tone number out in English.
_PREFERRED = ("gmw/en-us", "sit/cmn-latn-pinyin")


class SystemVoice(Struct, frozen=True):
    id: str
    name: str
    language: str
    """Empty where the system does not say."""


def language_code(tag: str) -> str:
    """Such as "zh" for zh-CN, zh_TW or cmn; empty for auto."""
    code = tag.lower().replace("_", "-").partition("-")[0]
    return {"auto": "", "cmn": "zh"}.get(code, code)


@cache
def system_voices() -> list[SystemVoice]:
    """The system's usual one comes first."""
    require_voice()
    return msgspec.json.decode(_run_engine([], "", Cancellation()), type=list[SystemVoice])


def fitting_voice(voices: Sequence[SystemVoice], language: str, name: str) -> SystemVoice:
    """The voice with that name or id, unless it speaks another language."""
    wanted = name.casefold()
    named = [voice for voice in voices if wanted in (voice.id.casefold(), voice.name.casefold())]
    named += [voice for voice in voices if wanted and wanted in f"{voice.id} {voice.name}".casefold()]
    if name and not named:
        raise MissingSetup(say("voice.no_such_voice", name=name))
    for candidates in (named, sorted(voices, key=lambda voice: voice.id not in _PREFERRED)):
        for spoken in (language, ""):
            if fitting := [voice for voice in candidates if language_code(voice.language) == spoken]:
                return fitting[0]
    raise MissingSetup(say("voice.no_voice_for", language=language))


def synthesise(sentence: str, voice: SystemVoice, rate: int, cancel: Cancellation) -> bytes:
    """A sound file."""
    return _run_engine([voice.id, str(rate)], sentence, cancel)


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
