"""Saying text aloud while the rest of it still streams in, or saving it as sound."""

import tempfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Self

from assistant.config.settings import Voice
from assistant.core.cancellation import Cancellation
from assistant.core.events import Emit
from assistant.errors import BadArguments, Misuse
from assistant.media.devices import default_device, open_stream
from assistant.media.requirements import require_voice
from assistant.media.sentences import Sentences
from assistant.media.voices import utterance
from assistant.phrases import say

_FILE_RATE = 24_000
_WRITES_A_SECOND = 20
_GLANCE_SECONDS = 0.05


class Speaker:
    """One thread makes each sentence's sound while another plays the one before. Leaving the block silences it."""

    def __init__(self, voice: Voice, emit: Emit, language: str = "") -> None:
        self._rate = default_device("output")[1]
        self._voice = voice
        self._emit = emit
        self._language = language
        self._sentences = Sentences()
        self._cancel = Cancellation()
        self._maker = ThreadPoolExecutor(1)
        self._player = ThreadPoolExecutor(1)
        self._played: list[Future[None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cancel.cancel()
        self._maker.shutdown(wait=False, cancel_futures=True)
        self._player.shutdown(wait=False, cancel_futures=True)

    def feed(self, markdown: str) -> None:
        self._queue(self._sentences.feed(markdown))

    def finish(self, meanwhile: Callable[[], object] = lambda: None) -> None:
        """Return once all has been said. `meanwhile` is called often, and may raise to stop the wait."""
        self._queue(self._sentences.finish())
        for sentence in self._played:
            while wait([sentence], _GLANCE_SECONDS).not_done:
                meanwhile()
            sentence.result()

    def _queue(self, sentences: list[str]) -> None:
        for sentence in sentences:
            self._played.append(self._player.submit(self._play, self._maker.submit(self._make, sentence)))

    def _make(self, sentence: str) -> bytes:
        from assistant.media.sound_files import samples_of

        return samples_of(utterance(sentence, self._language, self._voice, self._emit, self._cancel), self._rate)

    def _play(self, made: Future[bytes]) -> None:
        samples = made.result()
        self._cancel.check()
        with open_stream("output") as stream:
            size = self._rate // _WRITES_A_SECOND * stream.samplesize
            for start in range(0, len(samples), size):
                self._cancel.check()
                stream.write(samples[start : start + size])
            stream.stop()  # This waits for the last of the sound, which closing would drop.


def speakable(markdown: str) -> list[str]:
    """The sentences of a whole text. Raises if there are none."""
    sentences = Sentences()
    if found := sentences.feed(markdown) + sentences.finish():
        return found
    raise BadArguments(say("voice.nothing_to_say"))


def save_speech(markdown: str, path: Path, voice: Voice, emit: Emit) -> None:
    """The file appears whole or not at all."""
    require_voice()
    from assistant.media.sound_files import CODECS, samples_of, write_sound

    if path.suffix.lower() not in CODECS:
        raise Misuse(say("voice.unknown_format", name=path.name, suffixes=", ".join(CODECS)))
    if not path.parent.is_dir():
        raise Misuse(say("pictures.no_folder", folder=path.parent))
    sounds = (utterance(each, "", voice, emit, Cancellation()) for each in speakable(markdown))
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        write_sound((samples_of(sound, _FILE_RATE) for sound in sounds), _FILE_RATE, draft)
        draft.replace(path)
