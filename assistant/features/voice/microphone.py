"""The microphone as a source for SpeechRecognition, whose own needs PyAudio and so a compiler."""

import queue
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import log10

import numpy as np
from speech_recognition import AudioSource, Recognizer, WaitTimeoutError

from assistant.errors import Failure
from assistant.features.voice.devices import default_device, open_stream
from assistant.features.voice.sound_files import SAMPLE_BYTES
from assistant.phrases import say

LONGEST_PHRASE_SECONDS = 60

_CHUNKS_A_SECOND = 25
_PAUSE_SECONDS = 0.7
_SHORTEST_WORD_SECONDS = 0.15
_STALL_SECONDS = 5
_ROOM_SECONDS = 3
_ABOVE_THE_ROOM = 2.5
_FAINTEST_SPEECH = 60
_METER_DECIBELS = 60


class Microphone(AudioSource):  # type: ignore[misc]
    """`next_chunk` gives the next `rate // 25` samples."""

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
