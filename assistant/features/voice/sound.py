"""Sound files, the microphone and the loudspeaker. In between, sound is 16-bit mono samples.

Only for once the `voice` extra is known to be there.
"""

import os
import queue
import sys
import threading
import wave
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from math import log10
from pathlib import Path
from typing import IO, Any, Literal

import av
import numpy as np
from speech_recognition import AudioSource, Recognizer, WaitTimeoutError

from assistant.errors import BadArguments, Failure, MissingSetup
from assistant.phrases import say
from assistant.system.requirements import install_line, missing_from_system

SAMPLE_BYTES = 2
CODECS = {".wav": "pcm_s16le", ".flac": "flac", ".mp3": "mp3", ".m4a": "aac", ".ogg": "libopus"}

# Playlists are left out: FFmpeg would open whatever files and addresses they name.
_CONTAINERS = "wav,w64,flac,mp3,mov,ogg,aiff,matroska,aac,caf,amr,asf"
_PAUSES_A_SECOND = 5
Direction = Literal["input", "output"]
LONGEST_PHRASE_SECONDS = 60

_CHUNKS_A_SECOND = 25
_PAUSE_SECONDS = 0.7
_SHORTEST_WORD_SECONDS = 0.15
_STALL_SECONDS = 5
_ROOM_SECONDS = 3
_ABOVE_THE_ROOM = 2.5
_FAINTEST_SPEECH = 60
_METER_DECIBELS = 60


class Recording:
    """A sound file in any usual format, rate and depth, which is decoded piece by piece."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        try:
            self._container = av.open(file, "r", options={"format_whitelist": _CONTAINERS})
        except av.FFmpegError, OSError:
            raise BadArguments(say("voice.not_audio", name=name)) from None
        if not self._container.streams.audio:
            raise BadArguments(say("voice.not_audio", name=name))
        self.seconds = (self._container.duration or 0) / av.time_base
        """0 where the file does not say."""
        self.damaged = False
        """Some of what has been read so far could not be decoded."""

    def samples(self, rate: int) -> Iterator[bytes]:
        resampler, shape = av.AudioResampler("s16", "mono", rate), None
        for frame in self._frames():
            # Files that were joined end to end can change rate or channels on the way.
            if shape != (shape := (frame.format.name, frame.layout.name, frame.rate)):
                yield from _as_bytes(resampler.resample(None))
                resampler = av.AudioResampler("s16", "mono", rate)
            yield from _as_bytes(resampler.resample(frame))
        yield from _as_bytes(resampler.resample(None))

    def windows(self, rate: int, seconds: int) -> Iterator[bytes]:
        """The samples in stretches of at most that length, cut at pauses so that no word is split."""
        size, held = seconds * rate * SAMPLE_BYTES, bytearray()
        for piece in self.samples(rate):
            held += piece
            while len(held) > size:
                cut = _late_pause(bytes(held[:size]), rate)
                yield bytes(held[:cut])
                del held[:cut]
        if held:
            yield bytes(held)

    def _frames(self) -> Iterator[av.AudioFrame]:
        """As a player does, this passes over a damaged packet."""
        with self._container:
            try:
                for packet in self._container.demux(self._container.streams.audio[0]):
                    try:
                        yield from packet.decode()
                    except av.InvalidDataError:
                        self.damaged = True
            except av.FFmpegError:
                self.damaged = True


def as_wav(samples: bytes, rate: int) -> bytes:
    buffer = BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((1, SAMPLE_BYTES, rate, 0, "NONE", ""))
        file.writeframes(samples)
    return buffer.getvalue()


def samples_of(sound: bytes, rate: int) -> bytes:
    """A short sound file's content, at the rate."""
    return b"".join(Recording(BytesIO(sound), "-").samples(rate))


def write_sound(pieces: Iterable[bytes], rate: int, path: Path) -> None:
    """In the format that the suffix names, which is one of `CODECS`."""
    with path.open("wb") as file, av.open(file, "w") as container:
        stream: Any = container.add_stream(CODECS[path.suffix.lower()], rate, layout="mono")
        for piece in filter(None, pieces):
            frame = av.AudioFrame.from_ndarray(np.frombuffer(piece, np.int16)[np.newaxis], "s16", "mono")
            frame.rate = rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def default_device(direction: Direction) -> tuple[str, int]:
    """Its name and its own sample rate, which is the only one that every device takes."""
    sounddevice = _sounddevice()
    try:
        device = sounddevice.query_devices(kind=direction)
    except sounddevice.PortAudioError, ValueError:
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


class Microphone(AudioSource):  # type: ignore[misc]
    """A source for SpeechRecognition, whose own needs a compiler. `next_chunk` gives `rate // 25` samples."""

    SAMPLE_WIDTH = SAMPLE_BYTES

    def __init__(self, rate: int, next_chunk: Callable[[], bytes], on_level: Callable[[float], None]) -> None:
        self.SAMPLE_RATE = rate
        self.CHUNK = rate // _CHUNKS_A_SECOND
        self.stream = self
        self._next_chunk = next_chunk
        self._on_level = on_level
        self._recent: deque[float] = deque(maxlen=_ROOM_SECONDS * _CHUNKS_A_SECOND)
        self._recognizer = Recognizer()
        self._recognizer.pause_threshold = _PAUSE_SECONDS
        self._recognizer.phrase_threshold = _SHORTEST_WORD_SECONDS
        # Its own adjustment follows the voice upwards, and then takes a soft word for the end.
        self._recognizer.dynamic_energy_threshold = False

    def phrase(self, patience: float) -> bytes:
        """The next stretch of sound up to a pause, as a WAV file; empty if none begins in time."""
        try:
            return bytes(self._recognizer.listen(self, patience, LONGEST_PHRASE_SECONDS).get_wav_data())
        except WaitTimeoutError:
            return b""

    def read(self, size: int) -> bytes:
        """Calibrates as it goes, so that the user may speak at once: the quietest recent moments are the room."""
        samples = np.frombuffer(self._next_chunk(), np.int16)
        energy = float(samples.std())
        self._recent.append(energy)
        room = sorted(self._recent)[len(self._recent) // 10]
        self._recognizer.energy_threshold = max(_FAINTEST_SPEECH, _ABOVE_THE_ROOM * room)
        self._on_level(max(0, 1 + 20 * log10(max(energy, 1) / 2**15) / _METER_DECIBELS))
        # A cheap microphone's constant offset would count as loudness.
        return bytes(np.clip(samples - samples.mean(), -(2**15), 2**15 - 1).astype(np.int16))


@contextmanager
def open_microphone(on_level: Callable[[float], None]) -> Iterator[Microphone]:
    chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def next_chunk() -> bytes:
        try:
            return chunks.get(timeout=_STALL_SECONDS)
        except queue.Empty:
            raise Failure(say("voice.microphone_stalled")) from None

    rate = default_device("input")[1]
    with open_stream("input", blocksize=rate // _CHUNKS_A_SECOND, callback=lambda data, *_: chunks.put(bytes(data))):
        yield Microphone(rate, next_chunk, on_level)


def _as_bytes(frames: list[av.AudioFrame]) -> Iterator[bytes]:
    return (frame.to_ndarray().tobytes() for frame in frames)


def _late_pause(samples: bytes, rate: int) -> int:
    """The offset in bytes of the quietest moment in the last third."""
    moments = np.frombuffer(samples, np.int16).reshape(-1, rate // _PAUSES_A_SECOND)
    skipped = len(moments) * 2 // 3
    quietest = skipped + int(np.abs(moments[skipped:].astype(np.float32)).sum(axis=1).argmin())
    return int((quietest + 0.5) * moments.shape[1]) * SAMPLE_BYTES


def _sounddevice() -> Any:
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
