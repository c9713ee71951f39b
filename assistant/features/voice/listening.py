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
from assistant.features.voice.whisper import RATE, Heard
from assistant.phrases import say
from assistant.system.requirements import require_voice


def transcribe_file(turn: Turn, path: Path) -> str:
    with path.open("rb") as file:
        return "\n".join(passages(turn, file, path.name))


def passages(turn: Turn, file: IO[bytes], name: str) -> Iterator[str]:
    """The recording's words as they are made out. Raises a `Failure` if it has none."""
    require_voice()
    from assistant.features.voice.sound_files import SAMPLE_BYTES, Recording
    from assistant.features.voice.transcribers import transcriber_for

    recording = Recording(file, name)
    transcriber = transcriber_for(turn)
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
    require_voice()
    from assistant.features.voice.microphone import open_microphone
    from assistant.features.voice.sound_files import Recording
    from assistant.features.voice.transcribers import transcriber_for

    try:
        transcriber = transcriber_for(turn)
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
