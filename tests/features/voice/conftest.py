import pytest

from assistant.core.cancellation import Cancellation
from assistant.core.events import ignore
from assistant.errors import Failure
from assistant.features.voice import whisper


@pytest.fixture
def real_whisper(real_cache, needs):
    needs("espeak-ng")
    try:
        return whisper.prepare(whisper.USUAL_MODEL, ignore)
    except Failure as failure:
        pytest.skip(str(failure))


@pytest.fixture
def words_in(real_whisper):
    """What Whisper makes of samples at its own rate, in lower case."""
    return lambda samples: whisper.transcribe(real_whisper, samples, "en", Cancellation()).text.lower()
