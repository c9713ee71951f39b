"""A program that saves one utterance with pyttsx3: FILE LANGUAGE RATE NAME, and the text on standard input.

Each utterance gets a fresh process, because an engine that is used again goes silent or hangs on some systems.
"""

import sys
from collections.abc import Sequence
from typing import Any

NO_ENGINE, NO_SUCH_VOICE, NO_VOICE_FOR_LANGUAGE = 3, 4, 5

# eSpeak's plain Mandarin voice reads each syllable's pinyin and tone number out in English.
_PREFERRED = {"en": "gmw/en-us", "zh": "sit/cmn-latn-pinyin"}
_ALSO_CALLED = {"zh": "cmn"}


def main(file: str, language: str, rate: str, name: str) -> int:
    import pyttsx3

    try:
        engine = pyttsx3.init()
    except (OSError, RuntimeError):
        return NO_ENGINE
    voices = engine.getProperty("voices")
    named = [voice for voice in voices if name and name.lower() in f"{voice.id} {voice.name}".lower()]
    if name and not named:
        return NO_SUCH_VOICE
    named.sort(key=lambda voice: len(voice.id))
    usual = (_PREFERRED.get(language), engine.getProperty("voice"))
    voices.sort(key=lambda voice: [voice.id != each for each in usual])
    fitting = _speaking(language, named) or _speaking(language, voices)
    if not fitting:
        return NO_VOICE_FOR_LANGUAGE
    engine.setProperty("voice", fitting[0].id)
    engine.setProperty("rate", int(rate))
    engine.save_to_file(sys.stdin.buffer.read().decode(), file)
    engine.runAndWait()
    return 0


def _speaking(language: str, voices: Sequence[Any]) -> list[Any]:
    """Those that state the language, or else those that state none."""
    codes = (language, _ALSO_CALLED.get(language))
    stated = [
        voice
        for voice in voices
        if any(str(each).lower().replace("_", "-").partition("-")[0] in codes for each in voice.languages)
    ]
    return stated or [voice for voice in voices if not voice.languages]


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
