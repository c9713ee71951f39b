from io import BytesIO

import numpy as np
import pytest

from assistant.features.voice.sound import LONGEST_PHRASE_SECONDS, Microphone, samples_of
from tests.fakes.sound import RATE, noise, silence, speech


@pytest.fixture
def question(needs):
    needs("espeak-ng")
    return speech("Please tell me, if you can, what the weather is like")


def seconds_heard(samples, patience=5, on_level=lambda level: None):
    stream = BytesIO(samples)
    phrase = Microphone(RATE, lambda: stream.read(RATE // 25 * 2), on_level).phrase(patience)
    return len(samples_of(phrase, RATE)) / 2 / RATE if phrase else 0


@pytest.mark.parametrize(("room", "offset", "wait"), [(0, 0, 0), (0, 0, 2), (250, 0, 1), (20, 2000, 1)])
def test_recording_ends_when_the_speaker_stops(question, room, offset, wait):
    voice = np.frombuffer(silence(wait) + question + silence(10), np.int16) // 2
    samples = voice + np.frombuffer(noise(20, room), np.int16)[: len(voice)] + offset
    assert seconds_heard(samples.tobytes()) == pytest.approx(len(question) / 2 / RATE + 0.3, abs=0.7)


@pytest.mark.parametrize("loudness", [0, 3000])
def test_silence_or_steady_noise_times_out(loudness):
    assert seconds_heard(noise(10, loudness)) == 0


def test_noise_that_begins_later_becomes_the_room():
    assert 0 < seconds_heard(silence(1) + noise(20, 3000)) < 5


def test_endless_talk_is_cut_off():
    assert seconds_heard((noise(0.3, 3000) + silence(0.2)) * 200) == pytest.approx(LONGEST_PHRASE_SECONDS, abs=1)


def test_the_meter_follows_the_sound(question):
    levels = []
    seconds_heard(silence(1) + question + silence(2), on_level=levels.append)
    assert levels[0] == 0 and 0.6 < max(levels) <= 1
