"""Which tools a request may be for, judged by meaning and by words before the model is asked."""

import math
import re
import threading
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from assistant.core.events import ignore
from assistant.core.model import Example
from assistant.models.embedder import embed, embedder_ready
from assistant.models.guided.routes import CANNOT, FOLLOW_UP, REPLY, route_of, routes
from assistant.models.guided.talk import Talk
from assistant.models.hub import prepared
from assistant.text.words import words

Floats = NDArray[np.float32]

_WORD_BUCKETS = 4096
_RIDGE = 0.3
_SHARPNESS = 2.0
_SURE = 0.45
_RIVAL = 0.35
"""A choice that scores this share of the best one's score is put to the model beside it."""
_MOST_UNSURE = 5
_SAME_KIND = 0.6
_FILE_NAME = re.compile(r"(?a)(?<![\w./-])[\w./-]+\.[a-z]{2,4}\b")

_fitting = threading.Lock()


def shortlist(talk: Talk, choices: Sequence[str], corrected: Sequence[Example]) -> list[str]:
    """The choices to put to the model, likeliest first. It is one alone only where nothing speaks for another."""
    scores = _scores(talk, choices, corrected)
    ranked = sorted(scores, key=lambda name: -scores[name])
    likely = [name for name in ranked if scores[name] >= _RIVAL * scores[ranked[0]]]
    if scores[ranked[0]] < _SURE and not talk.now.message.attachments:
        likely = [*ranked[:_MOST_UNSURE], REPLY]
    recent = [call.name for each in (*talk.earlier[-2:], talk.now) for call, _ in each.calls]
    likely += [other for name in recent for other in (name, *route_of(name).related)]
    likely += [name for name in choices if (kind := route_of(name).attached) and talk.attached(kind)]
    # A table or calendar that comes with the message is asked through its tool: by eye, the model would guess.
    if _for_material(talk, choices) != REPLY and not talk.now.calls:
        likely = [name for name in likely if name != REPLY]
    elif talk.earlier or talk.now.calls:
        likely += [REPLY, CANNOT]
    return [name for name in dict.fromkeys(likely) if name in choices]


def _for_material(talk: Talk, choices: Sequence[str]) -> str:
    kinds = {each.kind for each in talk.now.message.attachments if each.kind}
    return next((name for name in choices if route_of(name).attached in kinds), REPLY)


def _scores(talk: Talk, choices: Sequence[str], corrected: Sequence[Example]) -> dict[str, float]:
    """About 1 for the choice that such requests get, and about 0 for the rest."""
    with _fitting:
        classifier = _classifier(embedder_ready())
    about_material = _for_material(talk, choices)
    scores = dict.fromkeys(choices, 0.0)
    for label, score in classifier.scores(talk.now.text).items():
        route = route_of(label)
        if talk.now.message.attachments and (
            score < _SURE or route.fetches or (about_material != REPLY and not route.acts)
        ):
            label = about_material  # With material at hand, a question is about it.
        elif label == FOLLOW_UP and talk.earlier:
            continue
        name = label if label in scores else REPLY
        scores[name] = max(scores[name], score)
    for example in corrected:
        # The user's word settles the same request, and counts for less the further this one is from it.
        meant = next((call.name for call in example.calls if call.name in scores), REPLY)
        weight = max(likeness(talk.now.text, example.request) - _SAME_KIND, 0) / (1 - _SAME_KIND)
        scores = {name: score * (1 - weight) + weight * (name == meant) for name, score in scores.items()}
    return scores


def likeness(text: str, other: str) -> float:
    """From 0 to 1: by meaning where the embedder is ready, else by shared words."""
    if embedder_ready():
        return float(_vector(text) @ _vector(other))
    ours, theirs = ({word[:5] for word in words(each) if len(word) > 3 or not word.isascii()} for each in (text, other))
    return math.sqrt(len(ours & theirs) / math.sqrt(len(ours) * len(theirs) or 1))


class _Classifier:
    """Kernel ridge regression, which has a closed form and fits a thousand requests in a blink."""

    def __init__(self, by_meaning: bool) -> None:
        labelled = {name: route.requests for name, route in routes().items()}
        texts = [text for each in labelled.values() for text in each]
        self._labels = list(labelled)
        self._frequency = Counter(term for text in texts for term in set(_terms(text)))
        self._count = len(texts)
        self._words = self._weighted_words(texts)
        self._meanings = _stored_vectors(texts) if by_meaning else None
        targets = np.repeat(np.eye(len(labelled), dtype=np.float32), [len(each) for each in labelled.values()], axis=0)
        kernel = self._kernel(self._words, self._meanings)
        self._weights = np.linalg.solve(kernel + _RIDGE * np.eye(len(texts), dtype=np.float32), targets)

    def scores(self, text: str) -> dict[str, float]:
        meaning = None if self._meanings is None else _vector(text)[None]
        scores = self._kernel(self._weighted_words([text]), meaning) @ self._weights
        return dict(zip(self._labels, map(float, scores[0]), strict=True))

    def _kernel(self, weighted_words: Floats, meanings: Floats | None) -> Floats:
        # Not `@`: BLAS would wake threads that then spin on the cores that the model needs.
        kernel: Floats = _dot(weighted_words, self._words)
        if meanings is not None and self._meanings is not None:
            kernel += 2 * np.exp(_SHARPNESS * (_dot(meanings, self._meanings) - 1))
        return kernel

    def _weighted_words(self, texts: Sequence[str]) -> Floats:
        rows = np.zeros((len(texts), _WORD_BUCKETS), np.float32)
        for row, text in zip(rows, texts, strict=True):
            for term in set(_terms(text)):
                row[zlib.crc32(term.encode()) % _WORD_BUCKETS] += math.log(self._count / (1 + self._frequency[term]))
        rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6
        return rows


_classifier = cache(_Classifier)


def _dot(rows: Floats, others: Floats) -> Floats:
    product: Floats = np.einsum("ik,jk->ij", rows, others) if len(rows) == 1 else rows @ others.T
    return product


def _terms(text: str) -> list[str]:
    """All figures count as one word, and so do all files' names."""
    found = ["0" if word.isdigit() else word[:6] for word in words(_FILE_NAME.sub(" afile ", text))]
    return found + [" ".join(pair) for pair in pairwise(["^", *found])]


@lru_cache(maxsize=1024)
def _vector(text: str) -> Floats:
    vector: Floats = embed([text])[0]
    return vector


def _stored_vectors(texts: list[str]) -> Floats:
    name = f"routes-{zlib.crc32(repr(texts).encode()):08x}"
    folder = prepared(name, lambda draft: np.save(draft / "vectors.npy", embed(texts)), ignore)
    vectors: Floats = np.load(folder / "vectors.npy")
    return vectors
