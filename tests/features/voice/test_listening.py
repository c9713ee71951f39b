from pathlib import Path

import pytest

from assistant.config.file import save_settings
from assistant.core.events import Progress
from assistant.errors import Failure, MissingSetup, Misuse
from assistant.features.voice import whisper
from assistant.features.voice.listening import transcribe_file
from assistant.features.voice.sound import as_wav
from assistant.system import requirements
from tests.fakes.sound import RATE, noise, silence, speech


@pytest.fixture
def transcribe(make_turn):
    def run(samples):
        Path("memo.wav").write_bytes(as_wav(samples, RATE))
        return transcribe_file(make_turn(), Path("memo.wav"))

    return run


@pytest.fixture
def provider(serve, monkeypatch):
    server = serve(lambda received: {"text": " Buy milk. "})
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-tests")
    return server


def test_a_long_recording_shows_progress_and_stays_here(real_whisper, transcribe, events, provider):
    text = transcribe(speech("Thank you") + silence(70) + speech("Please call the dentist tomorrow"))
    assert [line.lower().rstrip(".") for line in text.splitlines()] == ["thank you", "please call the dentist tomorrow"]
    done = [event.done for event in events if isinstance(event, Progress) and "memo.wav" in event.label]
    assert len(done) >= 3 and done == sorted(set(done))
    assert not provider.received


@pytest.mark.parametrize("samples", [b"", silence(2), noise(2, 30), noise(3, 3000)], ids=["empty", "0", "hiss", "roar"])
def test_no_words_are_invented(real_whisper, transcribe, samples):
    with pytest.raises(Failure, match="Nothing heard"):
        transcribe(samples)


def test_an_unknown_language_is_named(real_whisper, transcribe):
    save_settings({"voice.language": "elvish"})
    with pytest.raises(Misuse, match="elvish"):
        transcribe(speech("Good morning"))


def test_chinese_goes_to_the_larger_model(transcribe, monkeypatch):
    monkeypatch.setattr(whisper, "prepare", lambda repository, emit: repository)
    monkeypatch.setattr(whisper, "transcribe", lambda folder, *_: whisper.Heard(folder, "zh"))
    assert transcribe(silence(1)) == "openai/whisper-small"
    save_settings({"voice.transcriber": "local:openai/whisper-tiny"})
    assert transcribe(silence(1)) == "openai/whisper-tiny"


@pytest.mark.parametrize(("name", "field"), [("openai", b'"languages[]"'), ("openai:whisper-large", b'"language"')])
def test_a_hosted_transcriber_gets_speech_but_not_silence(needs, transcribe, provider, name, field):
    needs("espeak-ng")
    save_settings({"voice.transcriber": name, "voice.language": "en-GB"})
    with pytest.raises(Failure, match="Nothing heard"):
        transcribe(silence(2))
    assert transcribe(speech("Buy milk")) == "Buy milk."
    [request] = provider.received
    assert (request.path, request.headers["authorization"]) == ("/v1/audio/transcriptions", "Bearer sk-for-tests")
    assert field + b"\r\n\r\nen\r\n" in request.body and b'filename="speech.wav"' in request.body


def test_without_the_extra_the_install_line_is_given(transcribe, monkeypatch):
    monkeypatch.setattr(requirements, "find_spec", lambda module: module != "faster_whisper")
    with pytest.raises(MissingSetup, match=r"-m uv pip install 'faster-whisper>=1.2'$"):
        transcribe(silence(1))


def test_the_command_prints_the_words_alone(real_whisper, assistant):
    Path("my memo.wav").write_bytes(as_wav(speech("Thank you"), RATE))
    done = assistant("transcribe", "my memo.wav")
    assert (done.returncode, done.stdout.lower().strip(".\n")) == (0, "thank you")
