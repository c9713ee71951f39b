"""One sentence as sound, from the system's voices or Piper's."""

import subprocess
import sys
import tempfile
from pathlib import Path

from assistant.config.keys import child_environment
from assistant.config.settings import Voice
from assistant.core.cancellation import Cancellation
from assistant.core.events import Emit
from assistant.errors import Failure, MissingSetup
from assistant.media import system_voice
from assistant.media.requirements import missing_from_system, require_packages
from assistant.models import piper
from assistant.phrases import language, language_of, say

_LONGEST_WAIT_SECONDS = 30


def language_code(voice: Voice) -> str:
    """The language that is set, such as "zh" for zh-CN, or "" where it is to be detected."""
    code = voice.language.lower().replace("_", "-").partition("-")[0]
    return "" if code == "auto" else code


def utterance(sentence: str, expected: str, voice: Voice, emit: Emit, cancel: Cancellation) -> bytes:
    """A sound file. `expected` is the conversation's language, if known; the sentence's script overrules it."""
    spoken = _language_for(sentence, expected or language_code(voice))
    if voice.engine == "piper":
        require_packages({"piper": "piper-tts"})
        named = voice.name and piper.language_of_voice(voice.name) == spoken
        if name := voice.name if named else piper.USUAL_VOICES.get(spoken):
            return piper.synthesise(piper.prepare(name, emit), sentence, voice.rate)
    return _from_system(sentence, spoken, voice.rate, voice.name if voice.engine == "system" else "", cancel)


def _language_for(sentence: str, expected: str) -> str:
    written = language_of(sentence)
    if written == "zh" and expected not in ("ja", "yue"):
        return "zh"
    return written if written and expected in ("", "zh") else expected or language()


def _from_system(sentence: str, spoken: str, rate: int, name: str, cancel: Cancellation) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "utterance.wav")
        command = [sys.executable, "-P", system_voice.__file__, str(file), spoken, str(rate), name]
        environment = child_environment(("ESPEAK_*", "*LD_LIBRARY_PATH", "PYTHONPATH"))
        nowhere = subprocess.DEVNULL
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, env=environment) as child:
            try:
                with cancel.calling(child.kill):
                    child.communicate(sentence.encode(errors="replace"), _LONGEST_WAIT_SECONDS)
            except subprocess.TimeoutExpired:
                raise Failure(say("voice.engine_failed")) from None
            finally:
                child.kill()
        cancel.check()
        match child.returncode:
            case system_voice.NO_ENGINE if sys.platform == "linux":
                raise missing_from_system("espeak-ng")
            case system_voice.NO_SUCH_VOICE:
                raise MissingSetup(say("voice.no_such_voice", name=name))
            case system_voice.NO_VOICE_FOR_LANGUAGE:
                raise MissingSetup(say("voice.no_voice_for", language=spoken))
        if not file.exists():
            raise Failure(say("voice.engine_failed"))
        return file.read_bytes()
