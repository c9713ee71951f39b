import subprocess
import sys
from pathlib import Path

import pytest

from assistant.config.settings import Voice
from assistant.core.events import ignore
from assistant.errors import BadArguments, Failure, MissingSetup, Misuse
from assistant.features.voice.sound import samples_of
from assistant.features.voice.speaking import save_speech
from assistant.features.voice.voices import PIPER_VOICES, SystemVoice, fitting_voice, prepare_piper, system_voices
from tests.fakes.sound import RATE

VOICES = [
    SystemVoice("com.example.one", "Usual", "en_GB"),
    SystemVoice("com.example.two", "Other", "en_US"),
    SystemVoice("com.example.three", "Mandarin", "zh_CN"),
]


@pytest.fixture
def sound_of(needs):
    needs("espeak-ng")

    def make(text, **voice):
        save_speech(text, Path("said.wav"), Voice(**voice), ignore)
        return samples_of(Path("said.wav").read_bytes(), RATE)

    return make


def test_a_long_sentence_is_saved_whole(sound_of):
    assert len(sound_of("good morning " * 20, rate=80)) > 15 * RATE


def test_the_tenth_utterance_is_as_the_first(sound_of):
    assert len(sound_of("Good morning. " * 10)) == pytest.approx(10 * len(sound_of("Good morning.")), rel=0.02)


def test_the_rate_is_followed(sound_of):
    assert len(sound_of("Good morning to you", rate=100)) > 1.5 * len(sound_of("Good morning to you", rate=220))


def test_the_command_saves_what_whisper_reads_back(assistant, words_in):
    done = assistant("speak", "Please **call** the dentist `today()` tomorrow.", "-o", "said.mp3")
    assert (done.returncode, done.stdout) == (0, "")
    assert "call the dentist tomorrow" in words_in(samples_of(Path("said.mp3").read_bytes(), RATE))


def test_piper_is_understood(sound_of, words_in):
    pytest.importorskip("piper")
    try:
        prepare_piper(PIPER_VOICES["en"], ignore)
    except Failure as failure:
        pytest.skip(str(failure))
    assert "lovely" in words_in(sound_of("The weather is lovely today.", engine="piper"))


@pytest.mark.parametrize(
    ("language", "name", "chosen"), [("en", "", "Usual"), ("en", "other", "Other"), ("zh", "Other", "Mandarin")]
)
def test_the_voice_fits_the_language(language, name, chosen):
    assert fitting_voice(VOICES, language, name).name == chosen


def test_espeak_gets_the_mandarin_voice_that_speaks_mandarin(needs):
    needs("espeak-ng")
    assert fitting_voice(system_voices(), "zh", "").id == "sit/cmn-latn-pinyin"


@pytest.mark.parametrize(
    ("text", "file", "voice", "failure"),
    [
        ("```\ncode\n```", "kept.wav", Voice(), BadArguments),
        ("Hello", "kept.txt", Voice(), Misuse),
        ("Hello", "kept.wav", Voice(name="nobody"), MissingSetup),
        ("Hello", "kept.wav", Voice(engine="piper", name="../x"), MissingSetup),
    ],
)
def test_a_failure_leaves_the_old_file(text, file, voice, failure):
    Path(file).write_text("old")
    with pytest.raises(failure):
        save_speech(text, Path(file), voice, ignore)
    assert [path.read_text() for path in Path().iterdir()] == ["old"]


def test_piped_text_is_read_in_the_encoding_that_it_was_saved_in(sound_of):
    Path("notes.txt").write_text("Good morning to you.", encoding="utf-16")
    with Path("notes.txt").open("rb") as notes:
        subprocess.run([sys.executable, "-m", "assistant", "speak", "-o", "piped.wav"], stdin=notes, check=True)
    piped = samples_of(Path("piped.wav").read_bytes(), RATE)
    assert len(piped) == pytest.approx(len(sound_of("Good morning to you.")), rel=0.02)
