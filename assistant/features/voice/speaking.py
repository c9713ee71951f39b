"""Saying Markdown aloud while the rest of it still streams in, or saving it as sound."""

import html
import re
import tempfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Self

from assistant.config.settings import Voice
from assistant.core.cancellation import Cancellation
from assistant.core.events import Emit
from assistant.errors import BadArguments, Misuse
from assistant.features.voice.sound import CODECS, default_device, open_stream, samples_of, write_sound
from assistant.features.voice.voices import utterance
from assistant.phrases import say
from assistant.text.sentences import sentences

_FILE_RATE = 24_000
_WRITES_A_SECOND = 20
_GLANCE_SECONDS = 0.05
_FENCE = re.compile(r"[\s>]*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})")
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")
_LINE_MARKS = re.compile(r"^(?:\s*(?:>|#{1,6}\s|[-*+]\s(?:\[[ xX]\]\s)?|\d{1,3}[.)]\s))+")
_UNCUT = re.compile(r"(`+).*?(?:\1|$)|\[[^\[\]]*(?:\]\([^)]*\)?|\]|$)")  # Code and links, even while still open.
_LONGEST_SENTENCE = 400
_UNSPOKEN = (
    (re.compile(r"(`+).*?\1"), ""),
    (re.compile(r"!?\[([^\[\]]*)\]\((?:[^()]|\([^()]*\))*\)"), r"\1"),
    (re.compile(r"<?(?:\b[a-z]{2,10}://|\bwww\.)[!-~]*[\w/=>]", re.ASCII), ""),
    (re.compile(r"</?[a-zA-Z][^<>]*>|\[\^?\d+\]|\\(?=\W)"), ""),
    (re.compile(r"(?<=\d)\s?\\?\*\s?(?=\d)"), " × "),
    (re.compile(r"[*`\[\]]+|~~|[\u2500-\u27bf\ufe0f\u200d\U0001f000-\U0001faff]"), ""),
    (re.compile(r"[\s_\x00-\x1f]+"), " "),
    (re.compile(r" ?\|"), ","),
)


class Speaker:
    """One thread makes each sentence's sound while another plays the one before. Leaving the block silences it."""

    def __init__(self, voice: Voice, emit: Emit, expected: str = "") -> None:
        """`expected` is the conversation's language, if known."""
        self._voice = voice
        self._emit = emit
        self._expected = expected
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

    def _queue(self, spoken: list[str]) -> None:
        for sentence in spoken:
            self._played.append(self._player.submit(self._play, self._maker.submit(self._make, sentence)))

    def _make(self, sentence: str) -> bytes:
        rate = default_device("output")[1]
        return samples_of(utterance(sentence, self._expected, self._voice, self._emit, self._cancel), rate)

    def _play(self, made: Future[bytes]) -> None:
        samples = made.result()
        self._cancel.check()
        with open_stream("output") as stream:
            size = int(stream.samplerate) // _WRITES_A_SECOND * stream.samplesize
            for start in range(0, len(samples), size):
                self._cancel.check()
                stream.write(samples[start : start + size])
            stream.stop()  # This waits for the last of the sound, which closing would drop.


def say_aloud(markdown: str, voice: Voice, emit: Emit) -> None:
    _sentences_of(markdown)
    default_device("output")  # PortAudio starts here, on the thread where its chatter can be hidden.
    with Speaker(voice, emit) as speaker:
        speaker.feed(markdown)
        speaker.finish()


def save_speech(markdown: str, path: Path, voice: Voice, emit: Emit) -> None:
    """The file appears whole or not at all."""
    if path.suffix.lower() not in CODECS:
        raise Misuse(say("voice.unknown_format", name=path.name, suffixes=", ".join(CODECS)))
    if not path.parent.is_dir():
        raise Misuse(say("voice.no_folder", folder=path.parent))
    sounds = (utterance(each, "", voice, emit, Cancellation()) for each in _sentences_of(markdown))
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        write_sound((samples_of(sound, _FILE_RATE) for sound in sounds), _FILE_RATE, draft)
        draft.replace(path)


def _sentences_of(markdown: str) -> list[str]:
    """Raises if there are none."""
    cutter = Sentences()
    if found := cutter.feed(markdown) + cutter.finish():
        return found
    raise BadArguments(say("voice.nothing_to_say"))


class Sentences:
    def __init__(self) -> None:
        self._held = ""
        self._line_begun = False
        self._fence = ""
        self._in_list = False

    def feed(self, text: str) -> list[str]:
        """The sentences that this piece finishes."""
        found = []
        for part in text.splitlines(keepends=True):
            self._held += part
            found += self._take(line_ended=part.endswith("\n"))
        return [spoken for spoken in map(_spoken, found) if any(map(str.isalnum, spoken))]

    def finish(self) -> list[str]:
        rest = self.feed("\n")
        self._fence = ""
        return rest

    def _take(self, *, line_ended: bool) -> list[str]:
        found = []
        if self._line_begun or self._is_prose(line_ended):
            while cut := _first_cut(self._held):
                found.append(self._cut(cut))
            if line_ended:
                found.append(self._cut(len(self._held)))
        if line_ended:
            self._held, self._line_begun = "", False
        return found

    def _cut(self, position: int) -> str:
        taken, self._held = self._held[:position], self._held[position:]
        at_start, self._line_begun = not self._line_begun, True
        return _LINE_MARKS.sub("", taken) if at_start else taken

    def _is_prose(self, line_ended: bool) -> bool:
        line = self._held
        if (fence := _FENCE.match(line)) and line_ended:
            if not self._fence:
                self._fence = fence[1]
            elif fence[1].startswith(self._fence) and not line[fence.end() :].strip():
                self._fence = ""
        if fence or self._fence or not line.strip():
            return False
        if line.startswith(("    ", "\t")):
            return self._in_list
        self._in_list = bool(_LIST_ITEM.match(line)) or (self._in_list and line[0] == " ")
        return True


def _first_cut(text: str) -> int:
    """Where the first sentence ends, or 0 if it has not. A very long one is cut between words."""
    head = text[: _LONGEST_SENTENCE + 1]
    # The next sentence may not have begun, so a capital stands in for it.
    first, *rest = sentences(_UNCUT.sub(lambda span: "X" * len(span[0]), head.rstrip("\n")) + "X")
    if rest:
        return len(first)
    return (max(head.rfind(" "), head.rfind("，")) + 1 or len(head)) if len(head) > _LONGEST_SENTENCE else 0


def _spoken(markdown: str) -> str:
    for pattern, replacement in _UNSPOKEN:
        markdown = pattern.sub(replacement, markdown)
    return html.unescape(markdown).strip(" ,")
