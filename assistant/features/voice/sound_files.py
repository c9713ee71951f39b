"""Reading and writing sound files. In between, sound is 16-bit mono samples."""

import wave
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path
from typing import IO, Any

import av
import numpy as np

from assistant.errors import BadArguments
from assistant.phrases import say

SAMPLE_BYTES = 2
CODECS = {".wav": "pcm_s16le", ".flac": "flac", ".mp3": "mp3", ".m4a": "aac", ".ogg": "libopus"}

# Playlists are left out: FFmpeg would open whatever files and addresses they name.
_CONTAINERS = "wav,w64,flac,mp3,mov,ogg,aiff,matroska,aac,caf,amr,asf"
_PAUSES_A_SECOND = 5


class Recording:
    """A sound file in any usual format, rate and depth, which is decoded piece by piece."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        try:
            self._container = av.open(file, "r", options={"format_whitelist": _CONTAINERS}, metadata_errors="ignore")
        except (av.FFmpegError, OSError):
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


def _as_bytes(frames: list[av.AudioFrame]) -> Iterator[bytes]:
    return (frame.to_ndarray().tobytes() for frame in frames)


def _late_pause(samples: bytes, rate: int) -> int:
    """The offset in bytes of the quietest moment in the last third."""
    moments = np.frombuffer(samples, np.int16).reshape(-1, rate // _PAUSES_A_SECOND)
    skipped = len(moments) * 2 // 3
    quietest = skipped + int(np.abs(moments[skipped:].astype(np.float32)).sum(axis=1).argmin())
    return int((quietest + 0.5) * moments.shape[1]) * SAMPLE_BYTES
