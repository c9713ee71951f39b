"""Ranking passages for a query by its words and its meaning, the turns around them, their speaker and their date."""

import heapq
import math
import re
from collections import defaultdict
from contextlib import suppress
from datetime import datetime

from msgspec import Struct

from assistant.errors import Failure
from assistant.features.memory import passages, vectors
from assistant.features.memory import store as memories
from assistant.features.memory.dates import Period, period_in
from assistant.features.memory.passages import Passage
from assistant.features.memory.topics import topics_asked
from assistant.models.embedder import embedder_ready
from assistant.models.host.resident import resident
from assistant.text.terms import keywords, search_words

_LONGEST_QUERY = 1000
_MOST_WORDS = 24
_CANDIDATES = 100
_FACT_CANDIDATES = 20
_FACTS_ON_A_TOPIC = 8
_SPREADING = 40
_UNRELATED = 0.25  # Below this cosine, two texts have nothing to do with each other.

# What each sign adds to a score, where the best match by words has 1.
_MEANING = 0.8
_NEIGHBOUR = {-2: 0.25, -1: 0.3, 1: 0.5, 2: 0.25}  # The turn after a match often answers it.
_CONVERSATION = 0.4
_SPEAKER = 0.7
_DATE = 1.0
_LENGTH = 0.2
_LONG_ENOUGH = 300

_ABOUT_THEM = re.compile(
    r"\b(know|remember|learn(t|ed)|tell me) about (me|myself)\b|关于我|了解我|记得我[吗么？?]", re.I
)


class Match(Struct, frozen=True):
    passage: Passage
    score: float
    similarity: float
    """The cosine with the query, or 0 without vectors."""
    in_period: bool
    """It dates from a time that the query names."""


def best_matches(query: str, now: datetime, limit: int) -> list[Passage]:
    """The facts on any topic that the query asks about, then the best of the rest."""
    ranked = (match.passage for match in search(query, now, max(limit, _CANDIDATES)))
    return list(dict.fromkeys([*facts_asked_about(query), *ranked]))[:limit]


def facts_asked_about(query: str) -> list[Passage]:
    """Those on its topics, or the newest if it asks about the user as a whole."""
    query = query[:_LONGEST_QUERY]
    facts = [fact for topic in topics_asked(query) for fact in memories.on_topic(topic, _FACTS_ON_A_TOPIC)]
    facts += memories.newest("fact", _FACT_CANDIDATES) if _ABOUT_THEM.search(query) else []
    found = passages.fetch(-fact.id for fact in facts)
    return [found[-fact.id] for fact in facts if -fact.id in found]


def search(query: str, now: datetime, depth: int = _CANDIDATES) -> list[Match]:
    """Every candidate, best first. Superseded facts are left out."""
    query = query[:_LONGEST_QUERY]
    words = search_words(query)[:_MOST_WORDS]
    # People rarely say their own names, so a speaker's name tells who said it and not what was said.
    words = [word for word in words if not passages.is_speaker(word)] or words or query.split()[:_MOST_WORDS]
    by_words = passages.with_any(words, depth)
    if len(by_words) == depth:
        by_words |= passages.with_any(words, _FACT_CANDIDATES, facts_only=True)
    by_meaning = _by_meaning(query, list(by_words))
    period = period_in(query, now)

    scores: dict[int, float] = defaultdict(float, _scaled(by_words, depth, floor=0))
    for key, score in _scaled(by_meaning, depth, floor=_UNRELATED).items():
        scores[key] += _MEANING * score
    for key in passages.between(*period, depth) if period else ():
        scores[key] += 0
    found = passages.fetch(scores)
    _add_context(scores, found)
    found |= passages.fetch(scores.keys() - found.keys())

    named = set(keywords(query))
    matches = [
        Match(each, scores[key] + _bonus(each, named, period), by_meaning.get(key, 0), _within(each, period))
        for key, each in found.items()
        if each.kind != "superseded"
    ]
    return sorted(matches, key=lambda each: (each.score, each.passage.created), reverse=True)


def _by_meaning(query: str, also: list[int]) -> dict[int, float]:
    with suppress(Failure):  # Words alone are better than no answer.
        if query.strip() and embedder_ready() and vectors.exist():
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
        for distance, neighbour in passages.neighbours(found[key], max(_NEIGHBOUR)).items():
            scores[neighbour] += _NEIGHBOUR[distance] * own[key]
            conversation_of[neighbour] = conversation_of[key]
    for key, conversation in conversation_of.items():
        if conversation is None:
            # A fact has no turns around it, and would otherwise rank below the chatter that surrounds its source.
            scores[key] += (_CONVERSATION + _NEIGHBOUR[1] + _NEIGHBOUR[-1]) * own[key]
        else:
            scores[key] += _CONVERSATION * best_in.get(conversation, own.get(key, 0))


def _bonus(passage: Passage, named: set[str], period: Period | None) -> float:
    spoke = passage.kind == "passage" and not named.isdisjoint(keywords(passage.speaker or ""))
    length = min(len(passage.text), _LONG_ENOUGH) if passage.kind != "fact" else _LONG_ENOUGH
    return _SPEAKER * spoke + _DATE * _closeness(passage, period) + _LENGTH * math.log(length + 10)


def _closeness(passage: Passage, period: Period | None) -> float:
    """People tell of a day on that day, or in the week after."""
    if _within(passage, period):
        return 1
    return 0.6 if period and 0 <= passage.created - period.end < 7 * 86_400 else 0


def _within(passage: Passage, period: Period | None) -> bool:
    return period is not None and period.start <= passage.created < period.end
