"""Which tools a request may be for, judged by meaning and by words before the model is asked."""

import math
import threading
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from assistant.core.events import ignore
from assistant.core.model import ToolSpec
from assistant.models.embedder import embed, embedder_ready
from assistant.models.guided.routes import labelled_requests
from assistant.models.guided.spelling import mended
from assistant.models.hub import prepared
from assistant.text.words import words

Floats = NDArray[np.float32]

_WORD_BUCKETS = 4096
_RIDGE = 0.3
_SHARPNESS = 2.0
_CLEARER = 0.06

_fitting = threading.Lock()


def route_scores(text: str) -> dict[str, float]:
    """For each label of the labelled requests, about 1 if the text is of that kind and about 0 if not."""
    with _fitting:
        classifier = _classifier(embedder_ready())
    as_typed = classifier.scores(text)
    if (second_reading := mended(text)) == text:
        return as_typed
    as_mended = classifier.scores(second_reading)
    return as_mended if max(as_mended.values()) > max(as_typed.values()) + _CLEARER else as_typed


def best_route(text: str) -> str:
    scores = route_scores(text)
    return max(scores, key=scores.__getitem__)


def likeness(text: str, other: str) -> float:
    """From 0 to 1: by meaning where the embedder is ready, else by shared words."""
    if embedder_ready():
        return float(_vector(text) @ _vector(other))
    ours, theirs = ({word[:5] for word in words(each) if len(word) > 3 or not word.isascii()} for each in (text, other))
    return math.sqrt(len(ours & theirs) / math.sqrt(len(ours) * len(theirs) or 1))


def relevance(text: str, spec: ToolSpec) -> float:
    return likeness(text, f"{' '.join(words(spec.name.partition('__')[2] or spec.name))}: {spec.description}")


class _Classifier:
    """Kernel ridge regression, which has a closed form and fits a thousand requests in a blink."""

    def __init__(self, by_meaning: bool) -> None:
        labelled = labelled_requests()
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
    found = ["0" if word.isdigit() else word[:6] for word in words(text)]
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
