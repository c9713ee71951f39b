"""Which of the lessons that have a scope fit a request: by its words, and by its meaning if the embedder is there."""

from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from assistant.errors import Failure
from assistant.features.lessons import store as lessons
from assistant.features.lessons.store import Lesson
from assistant.models.embedder import DIMENSIONS, embed, embedder_ready
from assistant.models.host.resident import resident
from assistant.store.database import database_file
from assistant.text.terms import search_words, terms

if TYPE_CHECKING:
    from assistant.models.embedder import Floats

_CANDIDATES = 20
_MOST_CHARACTERS = 400
_SHARED_WORDS = 0.5
# A request is further from the name of its topic than from another wording of itself.
_CLOSE_TO_TOPIC = 0.36
_CLOSE_TO_REQUEST = 0.55


def fitting(request: str) -> list[Lesson]:
    """The best fit first."""
    count, newest = lessons.scoped_state()
    if not count:
        return []
    request = request[:_MOST_CHARACTERS]
    closeness: dict[int, float] = {}
    if embedder_ready():
        with suppress(Failure):
            closeness = nearest_scopes(request, count, newest)
    asked = terms(request)
    candidates = {*lessons.sharing_words(search_words(request), _CANDIDATES), *lessons.with_ids(closeness)}
    fits = {each: _fit(each, asked, closeness.get(each.id, 0)) for each in candidates if each.scope}
    return sorted((each for each in fits if fits[each] >= 1), key=lambda each: (-fits[each], -each.id))


def _overlap(first: set[str], second: set[str]) -> float:
    """How much two sets of terms have in common, from 0 to 1."""
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def alike(first: str, second: str) -> bool:
    return _overlap(terms(first), terms(second)) >= _SHARED_WORDS


@resident
def nearest_scopes(request: str, count: int, newest: int) -> dict[int, float]:
    """The lessons whose scopes are closest in meaning, by id. `count` and `newest` tell when they have changed."""
    ids, vectors = _index(str(database_file()), count, newest)
    closeness = vectors @ embed([request])[0]
    return {ids[row]: float(closeness[row]) for row in (-closeness).argsort()[:_CANDIDATES]}


def _fit(lesson: Lesson, asked: set[str], closeness: float) -> float:
    """1 or more where the lesson fits."""
    scope = terms(lesson.scope)
    if lesson.is_an_order:
        return max(len(scope & asked) / (len(scope) or 1) / _SHARED_WORDS, closeness / _CLOSE_TO_TOPIC)
    return max(_overlap(scope, asked) / _SHARED_WORDS, closeness / _CLOSE_TO_REQUEST)


@lru_cache(maxsize=1)
def _index(database: str, count: int, newest: int) -> "tuple[list[int], Floats]":
    import numpy as np

    ids, vectors = [], []
    for lesson_id, scope, vector in lessons.scope_vectors():
        if vector is None:
            vector = embed([scope])[0].tobytes()
            lessons.set_vector(lesson_id, vector)
        ids.append(lesson_id)
        vectors.append(vector)
    return ids, np.frombuffer(b"".join(vectors), np.float32).reshape(-1, DIMENSIONS)
