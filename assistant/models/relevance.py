"""Which texts fit a request: by their words, and by their meaning once the embedder is downloaded."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from assistant.errors import Failure
from assistant.models.embedder import embed, embedder_ready
from assistant.models.host.resident import resident
from assistant.text.words import word_matches

if TYPE_CHECKING:
    from assistant.models.embedder import Floats

_WEIGHT_OF_WORDS = 0.4  # Against a cosine, which spans about 0.6 between unrelated and close texts.
_MOST_EMBEDDED = 2000
_RERANKED_CHARACTERS = 32_000  # Where words have found a close match, meaning only orders the best.
_EMBEDDING_SECONDS = 2.5
_BATCH = 32
_MOST_VECTORS = 20_000
_CLOSE_SHARE = 0.5
_CLOSE_RARITY = 1.5
_CLOSE_COSINE = 0.5

_vectors: dict[int, Floats] = {}


class Relevance(Struct, frozen=True):
    scores: dict[int, float]
    """By position, for the texts that have anything to do with the query."""
    close: bool
    """Some text is about the very thing that was asked."""


def relevance(query: str, texts: Sequence[str]) -> Relevance:
    matches = word_matches(query, texts)
    by_words = any(match.share >= _CLOSE_SHARE or match.rarity >= _CLOSE_RARITY for match in matches.values())
    reranked = _RERANKED_CHARACTERS * len(texts) // max(sum(map(len, texts)), 1)
    scores = {at: match.score for at, match in matches.items()}
    order = list(dict.fromkeys((*in_order(scores), *range(len(texts)))))[: reranked if by_words else _MOST_EMBEDDED]
    by_meaning = {at: each for at, each in zip(order, cosines(query, [texts[at] for at in order]), strict=True) if each}
    return Relevance(blended(scores, by_meaning), by_words or max(by_meaning.values(), default=0) >= _CLOSE_COSINE)


def best_first(query: str, texts: Sequence[str]) -> list[int]:
    """The positions of the texts that have anything to do with the query."""
    return in_order(relevance(query, texts).scores)


def in_order(scores: dict[int, float]) -> list[int]:
    return sorted(scores, key=lambda at: (-scores[at], at))


def cosines(query: str, texts: list[str]) -> list[float]:
    """With each text, or 0 without the embedder and for the last texts if time runs out. The next call gets further."""
    found: list[float] = []
    with suppress(Failure):  # Words alone are better than no answer.
        if texts and query.strip() and embedder_ready():
            found = _cosines_in_time(query, texts)
    return found + [0] * (len(texts) - len(found))


@lru_cache(maxsize=8)
def query_vector(query: str) -> Floats:
    """In the host. One request is compared with memories, lessons and passages in turn."""
    vector: Floats = embed([query])[0]
    return vector


@resident
def _cosines_in_time(query: str, texts: list[str]) -> list[float]:
    wanted, deadline = query_vector(query), time.monotonic() + _EMBEDDING_SECONDS
    if len(_vectors) > _MOST_VECTORS:
        _vectors.clear()
    found: list[float] = []
    for start in range(0, len(texts), _BATCH):
        batch = texts[start : start + _BATCH]
        if new := [text for text in batch if hash(text) not in _vectors]:
            if found and time.monotonic() > deadline:
                break
            _vectors.update(zip(map(hash, new), embed(new), strict=True))
        found += [float(_vectors[hash(text)] @ wanted) for text in batch]
    return found


def blended(by_words: dict[int, float], by_meaning: dict[int, float]) -> dict[int, float]:
    """One score from BM25 and the cosine."""
    best = max(by_words.values(), default=1)
    return by_meaning | {at: by_meaning.get(at, 0) + _WEIGHT_OF_WORDS * score / best for at, score in by_words.items()}
