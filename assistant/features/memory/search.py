"""Ranking passages for a query by its words and its meaning, the turns around them, their speaker and their date.

Words are indexed as they are stored, so search works before a passage has its vector, and without one.
"""

import heapq
import math
import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time, timedelta
from time import monotonic

from msgspec import Struct, structs

from assistant.core.cancellation import Cancellation
from assistant.core.events import Emit, Notice, Progress
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Failure
from assistant.features.memory import store as memories
from assistant.features.memory.store import Passage
from assistant.models.embedder import embedder_ready, prepare_embedder
from assistant.models.host.control import busy
from assistant.models.host.resident import resident
from assistant.phrases import Language, language, say, use_language
from assistant.text.words import keywords, search_words

LONGEST_QUERY = 1000

_MOST_WORDS = 24
_CANDIDATES = 100
_FACT_CANDIDATES = 20
_SPREADING = 40
_UNRELATED = 0.25  # Below this cosine, two texts have little to do with each other.

# What each sign adds to a score, where the best match by words has 1.
_MEANING = 0.8
_NEIGHBOUR = {-2: 0.25, -1: 0.3, 1: 0.5, 2: 0.25}  # The turn after a match often answers it.
_CONVERSATION = 0.4
_SPEAKER = 0.7
_ON_THE_DAY = 1.0
_IN_THE_WEEK_AFTER = 0.6  # People tell of a day on that day, or soon after.
_LENGTH = 0.2
_LONG_ENOUGH = 300

_WEEK_SECONDS = 7 * 86_400
_PIECE = re.compile(r"[A-Za-z]+|[\d-]+[a-z]*|[^\W\d_]")
_PIECES_IN_A_DATE = 6
_PIECES_TRIED = 40
_BATCH = 256
_SECONDS_BETWEEN_DOWNLOADS = 1800

_next_download = 0.0


class Match(Struct, frozen=True):
    passage: Passage
    score: float
    similarity: float = 0
    """The cosine with the query, or 0 without vectors."""


def best_matches(query: str, now: datetime, limit: int) -> list[Passage]:
    return [each.passage for each in by_date(search(query, max(limit, _CANDIDATES)), query, now)[:limit]]


def search(query: str, depth: int = _CANDIDATES) -> list[Match]:
    """Every candidate, best first. Superseded facts are left out."""
    query = query[:LONGEST_QUERY]
    words = search_words(query)[:_MOST_WORDS]
    # People rarely say their own names, so a speaker's name tells who said it and not what was said.
    words = [word for word in words if not memories.is_speaker(word)] or words or query.split()[:_MOST_WORDS]
    by_words = memories.with_any(words, depth)
    if len(by_words) == depth:
        by_words |= memories.with_any(words, _FACT_CANDIDATES, facts_only=True)
    by_meaning = _by_meaning(query, list(by_words))

    scores: dict[int, float] = defaultdict(float, _scaled(by_words, depth, floor=0))
    for key, score in _scaled(by_meaning, depth, floor=_UNRELATED).items():
        scores[key] += _MEANING * score
    found = memories.fetch(scores)
    _add_context(scores, found)
    found |= memories.fetch(scores.keys() - found.keys())
    named = set(keywords(query))
    return _ranked([Match(p, scores[key] + _bonus(p, named), by_meaning.get(key, 0)) for key, p in found.items()])


def by_date(matches: list[Match], query: str, now: datetime) -> list[Match]:
    """The matches with those of any day, week, month or year in the query moved up, and more of that time added."""
    if not (period := period_in(query, now)):
        return matches
    start, end = period
    named, known = set(keywords(query)), {each.passage.key for each in matches}
    more = memories.fetch(set(memories.between(start, end, _CANDIDATES)) - known).values()

    def moved(match: Match) -> Match:
        late = match.passage.created - end
        rise = 0 if match.passage.created < start or late >= _WEEK_SECONDS else _IN_THE_WEEK_AFTER
        return structs.replace(match, score=match.score + (_ON_THE_DAY if rise and late < 0 else rise))

    return _ranked([moved(each) for each in (*matches, *(Match(each, _bonus(each, named)) for each in more))])


def period_in(query: str, now: datetime) -> tuple[float, float] | None:
    """When the longest stretch of the query that reads as a past day or period began and ended."""
    from assistant.text.dates.reading import read_when

    pieces = list(_PIECE.finditer(query[:LONGEST_QUERY]))[:_PIECES_TRIED]
    for count in range(_PIECES_IN_A_DATE, 0, -1):
        for first, last in zip(pieces, pieces[count - 1 :], strict=False):
            phrase = query[first.start() : last.end()]
            if len(phrase.encode()) > len("may"):  # Shorter ones, such as "sun", are mostly other words.
                with suppress(BadArguments):
                    when = read_when(phrase, now, back=True)
                    if not (when.timed or when.rule):
                        end = datetime.combine(when.last_day + timedelta(1), time(), now.tzinfo)
                        return when.start.timestamp(), end.timestamp()
    return None


def _by_meaning(query: str, also: list[int]) -> dict[int, float]:
    with suppress(Failure):  # Words alone are better than no answer.
        if query.strip() and embedder_ready():
            return _similarities(query, also)
    return {}


@resident
def _similarities(query: str, also: list[int]) -> dict[int, float]:
    from assistant.features.memory.nearest import similarities

    return similarities(query, also)


def _scaled(scores: dict[int, float], depth: int, floor: float) -> dict[int, float]:
    """From 1 for the best to 0 for the one at that depth. Those at the floor are dropped, as are messages past it."""
    best = heapq.nlargest(depth, scores.values())
    if not best or best[0] <= floor:
        return {}
    low = max(best[-1], floor) if len(best) == depth and best[-1] < best[0] else floor
    return {
        key: max(score - low, 0) / (best[0] - low)
        for key, score in scores.items()
        if score > floor and (score >= low or key < 0)
    }


def _add_context(scores: dict[int, float], found: dict[int, Passage]) -> None:
    """A good match lends some of its score to the turns around it, and a little to its whole conversation."""
    own = {key: scores[key] for key in found}
    best_in: dict[object, float] = {}
    conversation_of = {key: each.conversation for key, each in found.items()}
    for key in heapq.nlargest(_SPREADING, own, key=own.__getitem__):
        best_in.setdefault(conversation_of[key], own[key])
        for distance, neighbour in memories.neighbours(found[key], max(_NEIGHBOUR)).items():
            scores[neighbour] += _NEIGHBOUR[distance] * own[key]
            conversation_of[neighbour] = conversation_of[key]
    for key, conversation in conversation_of.items():
        if conversation is None:
            # A fact has no turns around it, and would otherwise rank below the chatter that surrounds its source.
            scores[key] += (_CONVERSATION + _NEIGHBOUR[1] + _NEIGHBOUR[-1]) * own[key]
        else:
            scores[key] += _CONVERSATION * best_in.get(conversation, own.get(key, 0))


def _bonus(passage: Passage, named: set[str]) -> float:
    spoke = passage.kind == "passage" and not named.isdisjoint(keywords(passage.speaker or ""))
    length = min(len(passage.text), _LONG_ENOUGH) if passage.kind != "fact" else _LONG_ENOUGH
    return _SPEAKER * spoke + _LENGTH * math.log(length + 10)


def _ranked(matches: list[Match]) -> list[Match]:
    current = (each for each in matches if each.passage.kind != "superseded")
    return sorted(current, key=lambda each: (each.score, each.passage.created), reverse=True)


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
    total, done = memories.count_awaiting_vectors(), 0
    for count in _embed_awaiting(total, Cancellation()):
        if (done := done + count) < total:
            emit(Progress(say("memory.indexing"), done, total))
    return emit(Progress(""))


@resident
def _embed_awaiting(most: int, cancel: Cancellation) -> Iterator[int]:
    from assistant.features.memory.nearest import packed

    while batch := memories.awaiting_vectors(min(most, _BATCH)):
        cancel.check()
        most -= len(batch)
        memories.save_vectors(batch, packed([_as_embedded(passage) for passage in batch]))
        yield len(batch)


def _as_embedded(passage: Passage) -> str:
    """Questions name the people in an imported conversation, who call themselves "I"."""
    return f"{passage.speaker}: {passage.text}" if passage.kind == "passage" and passage.speaker else passage.text


def _start_download(emit: Emit) -> None:
    """On a thread of its own, since it takes minutes and the next turn's facts should not wait."""
    global _next_download
    if monotonic() >= _next_download:
        _next_download = monotonic() + _SECONDS_BETWEEN_DOWNLOADS
        threading.Thread(target=_download, args=(emit, language()), daemon=True).start()


def _download(emit: Emit, spoken: Language) -> None:
    use_language(spoken, this_thread_only=True)
    with busy(), suppress(Failure):
        prepare_embedder(emit)
        index_some(Cancellation())
