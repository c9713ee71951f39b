"""Giving passages their vectors. Words are indexed as they are stored, so search works before and without this."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress

from assistant.core.cancellation import Cancellation
from assistant.core.events import Emit, Notice, Progress
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.memory import vectors
from assistant.features.memory.passages import Passage
from assistant.models.embedder import embedder_ready, prepare_embedder
from assistant.models.host.control import busy
from assistant.models.host.resident import resident
from assistant.phrases import Language, language, say, use_language

_BATCH = 256
_SECONDS_BETWEEN_DOWNLOADS = 1800

_next_download = 0.0


def index_new(turn: Turn) -> None:
    """The job. The first one starts the embedder's download."""
    if turn.settings.memory.embeddings and not embedder_ready():
        _start_download(turn.emit)
    index_some(turn.cancel)


def index_some(cancel: Cancellation, most: int = _BATCH) -> None:
    """The newest that wait. A backlog is worked off over several turns, so that nothing else waits long."""
    if embedder_ready():
        list(_embed_awaiting(most, cancel))


def index_all(emit: Emit) -> None:
    """Return when every passage has its vector, or with a warning if the embedder cannot be had."""
    try:
        prepare_embedder(emit)
    except Failure as error:
        return emit(Notice(say("memory.words_only", reason=error), warning=True))
    total, done = vectors.count_awaiting(), 0
    for count in _embed_awaiting(total, Cancellation()):
        if (done := done + count) < total:
            emit(Progress(say("memory.indexing"), done, total))
    return emit(Progress(""))


@resident
def _embed_awaiting(most: int, cancel: Cancellation) -> Iterator[int]:
    from assistant.features.memory.nearest import packed

    while batch := vectors.awaiting(min(most, _BATCH)):
        cancel.check()
        most -= len(batch)
        vectors.save(batch, packed([_as_embedded(passage) for passage in batch]))
        yield len(batch)


def _as_embedded(passage: Passage) -> str:
    """Questions name the people in an imported conversation, who call themselves "I"."""
    return f"{passage.speaker}: {passage.text}" if passage.kind == "passage" and passage.speaker else passage.text


def _start_download(emit: Emit) -> None:
    """On a thread of its own, since it takes minutes and the next turn's facts should not wait."""
    global _next_download
    if time.time() >= _next_download:
        _next_download = time.time() + _SECONDS_BETWEEN_DOWNLOADS
        threading.Thread(target=_download, args=(emit, language()), daemon=True).start()


def _download(emit: Emit, spoken: Language) -> None:
    use_language(spoken, this_thread_only=True)
    with busy(), suppress(Failure):
        prepare_embedder(emit)
        index_some(Cancellation())
