import tracemalloc
import wave
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest

from assistant.errors import BadArguments
from assistant.features.voice.sound import CODECS, Recording, as_wav, samples_of, write_sound
from assistant.text.documents.reading import is_audio
from tests.fakes.sound import RATE, noise, silence


def tone(rate):
    return np.sin(np.arange(rate) * 2 * np.pi * 440 / rate) / 2


def assert_is_the_tone(sound):
    samples = np.frombuffer(samples_of(sound, RATE), np.int16)
    assert is_audio(sound[:16])
    assert len(samples) == pytest.approx(RATE, rel=0.1)
    assert np.abs(np.fft.rfft(samples, RATE)).argmax() == pytest.approx(440, abs=2)


@pytest.mark.parametrize("suffix", CODECS)
def test_each_format_is_written_and_read(suffix):
    path = Path(f"tone{suffix}")
    write_sound(map(bytes, np.split((tone(24_000) * 2**15).astype(np.int16), 3)), 24_000, path)
    assert_is_the_tone(path.read_bytes())


@pytest.mark.parametrize(("rate", "depth", "channels"), [(8000, 1, 1), (44_100, 3, 2), (96_000, 4, 6)])
def test_any_rate_and_depth(rate, depth, channels):
    whole = (np.repeat(tone(rate), channels) * 2**31).astype("<i4").view(np.uint8).reshape(-1, 4)[:, -depth:]
    file = BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((channels, depth, rate, 0, "NONE", ""))
        wav.writeframes((whole ^ 128 if depth == 1 else whole).tobytes())
    assert_is_the_tone(file.getvalue())


def test_windows_are_cut_at_pauses_and_lose_nothing():
    samples = (noise(6.5, 3000) + silence(0.5)) * 12
    windows = list(Recording(BytesIO(as_wav(samples, RATE)), "talk").windows(RATE, 30))
    assert b"".join(windows) == samples
    assert all(len(window) <= 30 * RATE * 2 and window.endswith(silence(0.05)) for window in windows)


def test_a_long_file_is_never_held_whole():
    path = Path("long.wav")
    path.write_bytes(as_wav(silence(900), RATE))
    tracemalloc.start()
    with path.open("rb") as file:
        total = sum(map(len, Recording(file, "long").windows(RATE, 30)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 900 * RATE * 2 and peak < total / 4


def test_a_damaged_stretch_is_passed_over_and_noted():
    path = Path("memo.m4a")
    write_sound([noise(10, 3000, 24_000)], 24_000, path)
    data = path.read_bytes()
    recording = Recording(BytesIO(data[:20_000] + b"\x55" * 5000 + data[25_000:]), "memo")
    assert 8 < sum(map(len, recording.samples(RATE))) / 2 / RATE < 10
    assert recording.damaged


@pytest.mark.parametrize("content", [b"", b"just text", b"RIFF\0\0\0\0WAVEjunk", b"ffconcat version 1.0\nfile own.wav"])
def test_what_is_no_recording_is_refused(content):
    Path("own.wav").write_bytes(as_wav(silence(1), RATE))
    with pytest.raises(BadArguments, match=r"memo\.wav is not a recording"):
        Recording(BytesIO(content), "memo.wav")
