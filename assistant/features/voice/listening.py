"""From a recording or the microphone to words. The `voice` extra is imported only once it is known to be there."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import IO

from assistant.core.events import Notice, Progress
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.voice import whisper
from assistant.features.voice.voices import language_code
from assistant.features.voice.whisper import RATE, Heard
from assistant.models.endpoint import hosted_endpoint, is_embedded
from assistant.models.providers import media as hosted
from assistant.phrases import say
from assistant.system.requirements import require


def transcribe_file(turn: Turn, path: Path) -> str:
    with path.open("rb") as file:
        return "\n".join(passages(turn, file, path.name))


def passages(turn: Turn, file: IO[bytes], name: str) -> Iterator[str]:
    """The recording's words as they are made out. Raises a `Failure` if it has none."""
    require("voice")
    from assistant.features.voice.sound import SAMPLE_BYTES, Recording

    recording = Recording(file, name)
    transcriber = _transcriber(turn)
    label, done, silent = say("voice.transcribing", name=name), 0.0, True
    try:
        for window in recording.windows(RATE, transcriber.window_seconds):
            turn.emit(Progress(label, min(done, recording.seconds), recording.seconds))
            if text := transcriber.hear(window).text:
                silent = False
                yield text
            done += len(window) / SAMPLE_BYTES / RATE
    finally:
        turn.emit(Progress(""))
    if silent:
        raise Failure(say("voice.damaged" if recording.damaged else "voice.nothing_heard_in", name=name))
    if recording.damaged:
        turn.emit(Notice(say("voice.partly_damaged", name=name), warning=True))


def listen(turn: Turn, patience: float, on_level: Callable[[float], None]) -> Heard:
    """What the user says next, or nothing if they do not begin within `patience` seconds.

    `on_level` gets the loudness from 0 to 1 many times a second, and may raise to stop the recording.
    """
    require("voice")
    from assistant.features.voice.sound import Recording, open_microphone

    try:
        transcriber = _transcriber(turn)
        threading.Thread(target=_quietly, args=(transcriber.warm,), daemon=True).start()
        with open_microphone(on_level) as microphone:
            deadline = time.monotonic() + patience
            while (left := deadline - time.monotonic()) > 0 and (phrase := microphone.phrase(left)):
                turn.emit(Progress(say("voice.making_out")))
                windows = Recording(BytesIO(phrase), "-").windows(RATE, transcriber.window_seconds)
                # A cough or a door is no reason to stop listening.
                if parts := [heard for heard in map(transcriber.hear, windows) if heard.text]:
                    return Heard(" ".join(part.text for part in parts), parts[0].language)
        return Heard()
    finally:
        turn.emit(Progress(""))


def _quietly(warm: Callable[[], None]) -> None:
    with suppress(Failure):  # Transcribing will meet the same failure, and report it.
        warm()


def _transcriber(turn: Turn) -> _Whisper | _Hosted:
    """Either makes out the words in at most one window of samples, at Whisper's rate."""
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
        whisper.has_speech(bytes(RATE))

    def hear(self, samples: bytes) -> Heard:
        from assistant.features.voice.sound import as_wav

        if not whisper.has_speech(samples):
            return Heard()
        return Heard(hosted.transcribe(self._endpoint, as_wav(samples, RATE), self._language), self._language)
