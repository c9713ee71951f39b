"""The default microphone and loudspeaker, through PortAudio."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from assistant.errors import Failure, MissingSetup
from assistant.phrases import say
from assistant.system.requirements import install_line, missing_from_system, require_voice

Direction = Literal["input", "output"]


def default_device(direction: Direction) -> tuple[str, int]:
    """Its name and its own sample rate, which is the only one that every device takes."""
    sounddevice = _sounddevice()
    try:
        device = sounddevice.query_devices(kind=direction)
    except (sounddevice.PortAudioError, ValueError):
        raise _no_device(direction) from None
    return device["name"], int(device["default_samplerate"])


@contextmanager
def open_stream(direction: Direction, **options: Any) -> Iterator[Any]:
    """A running stream of 16-bit mono samples."""
    sounddevice = _sounddevice()
    kind = sounddevice.RawInputStream if direction == "input" else sounddevice.RawOutputStream
    stream = None
    try:
        with _without_chatter():
            stream = kind(default_device(direction)[1], channels=1, dtype="int16", **options)
            stream.start()
        yield stream
    except sounddevice.PortAudioError as error:
        raise Failure(say("voice.device_failed", reason=error.args[0])) from None
    finally:
        if stream:
            stream.close()


def _sounddevice() -> Any:
    require_voice()
    try:
        with _without_chatter():
            import sounddevice
    except OSError:
        raise missing_from_system("portaudio") from None
    return sounddevice


def _no_device(direction: Direction) -> MissingSetup:
    problem = say("voice.no_microphone") if direction == "input" else say("voice.no_loudspeaker")
    if sys.platform == "linux":
        return MissingSetup(f"{problem} {say('voice.no_bridge', line=install_line('alsa-plugins'))}")
    return MissingSetup(problem)


@contextmanager
def _without_chatter() -> Iterator[None]:
    """ALSA and JACK write about every device that they try, straight to the descriptor."""
    if threading.current_thread() is not threading.main_thread():
        yield  # The main thread may be asking the user something there.
        return
    sys.stderr.flush()
    original = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
