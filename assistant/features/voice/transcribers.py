"""Who turns sound into words: Whisper on this machine, unless `voice.transcriber` names a hosted model."""

from typing import Protocol

from assistant.core.events import Notice
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.voice import whisper
from assistant.features.voice.sound_files import as_wav
from assistant.features.voice.system_voices import language_code
from assistant.features.voice.whisper import Heard
from assistant.models.endpoint import hosted_endpoint, is_embedded
from assistant.models.providers import media as hosted
from assistant.phrases import say


class Transcriber(Protocol):
    window_seconds: int

    def warm(self) -> None: ...

    def hear(self, samples: bytes) -> Heard:
        """The words in at most one window of samples at Whisper's rate."""


def transcriber_for(turn: Turn) -> Transcriber:
    return _Whisper(turn) if is_embedded(turn.settings.voice.transcriber) else _Hosted(turn)


class _Whisper:
    window_seconds = whisper.WINDOW_SECONDS

    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._language = language_code(turn.settings.voice.language)
        named = turn.settings.voice.transcriber.partition(":")[2]
        self._better = {} if named else dict(whisper.BETTER_MODELS)
        self._folder = self._better_folder(self._language) or whisper.prepare(named or whisper.USUAL_MODEL, turn.emit)

    def warm(self) -> None:
        whisper.load(self._folder)

    def hear(self, samples: bytes) -> Heard:
        heard = whisper.transcribe(self._folder, samples, self._language, self._turn.cancel)
        if not self._language and (better := self._better_folder(heard.language)):
            return whisper.transcribe(better, samples, heard.language, self._turn.cancel)
        return heard

    def _better_folder(self, language: str) -> str:
        if language not in self._better:
            return ""
        try:
            return whisper.prepare(self._better[language], self._turn.emit)
        except Failure as failure:
            del self._better[language]
            self._turn.emit(Notice(say("voice.smaller_model", reason=failure), warning=True))
            return ""


class _Hosted:
    window_seconds = 300  # Under 10 MB.

    def __init__(self, turn: Turn) -> None:
        name = turn.settings.voice.transcriber
        if name == "openai":
            name = "openai:gpt-transcribe"
        self._endpoint = hosted_endpoint(name, turn.settings)
        self._language = language_code(turn.settings.voice.language)

    def warm(self) -> None:
        whisper.has_speech(bytes(whisper.RATE))

    def hear(self, samples: bytes) -> Heard:
        if not whisper.has_speech(samples):
            return Heard()
        return Heard(hosted.transcribe(self._endpoint, as_wav(samples, whisper.RATE), self._language), self._language)
