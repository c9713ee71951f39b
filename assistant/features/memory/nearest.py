"""Finding passages by meaning. The host keeps one bit of each dimension in memory, and checks the best on disk."""

import threading
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from assistant.features.memory import store as memories
from assistant.models.embedder import DIMENSIONS, embed
from assistant.models.relevance import query_vector
from assistant.store import erasure
from assistant.store.database import database_file

_SHORTLIST = 500
_PAGE = 10_000

_refreshing = threading.Lock()


class _Signs:
    """48 bytes for each passage."""

    def __init__(self) -> None:
        self._last_id = 0
        self._keys = np.empty(0, np.int64)
        self._is_fact = np.empty(0, bool)
        self._bits = np.empty((DIMENSIONS // 64, 0), np.uint64)

    def catch_up(self) -> None:
        while rows := memories.vectors_after(self._last_id, _PAGE):
            ids, keys, is_fact, blobs = zip(*rows, strict=True)
            self._last_id = ids[-1]
            self._keys = np.concatenate([self._keys, keys])
            self._is_fact = np.concatenate([self._is_fact, np.array(is_fact, bool)])
            self._bits = np.concatenate([self._bits, _bits_of(_unpacked(b"".join(blobs)))], axis=1)

    def shortlist(self, vector: NDArray[np.float32]) -> list[int]:
        """Facts get places of their own, so that no number of messages crowds them out."""
        distances = np.bitwise_count(self._bits ^ _bits_of(vector[None])).sum(axis=0, dtype=np.int32)
        facts = _lowest(self._keys[self._is_fact], distances[self._is_fact], _SHORTLIST // 5)
        return facts + _lowest(self._keys, distances, _SHORTLIST)


def similarities(text: str, also: list[int]) -> dict[int, float]:
    """The cosine between the text and each of the passages closest to it, and each of those in `also`."""
    vector = query_vector(text)
    with _refreshing:
        signs = _signs(database_file(), erasure.count())
        signs.catch_up()
        found = memories.vectors_of(signs.shortlist(vector) + also)
    rows = _unpacked(b"".join(found.values())).astype(np.float32)
    return dict(zip(found, ((rows * vector).sum(axis=1) / np.linalg.norm(rows, axis=1)).tolist(), strict=True))


def packed(texts: list[str]) -> list[bytes]:
    """Their vectors as they are stored, at a byte for each dimension."""
    rows = embed(texts)
    return [row.tobytes() for row in np.rint(rows * 127 / np.abs(rows).max(axis=1, keepdims=True)).astype(np.int8)]


@lru_cache(maxsize=1)
def _signs(database: Path, erasures: int) -> _Signs:
    """It starts afresh after each forgetting."""
    return _Signs()


def _unpacked(blobs: bytes) -> NDArray[np.int8]:
    return np.frombuffer(blobs, np.int8).reshape(-1, DIMENSIONS)


def _bits_of(rows: NDArray[np.int8] | NDArray[np.float32]) -> NDArray[np.uint64]:
    return np.ascontiguousarray(np.packbits(rows > 0, axis=1).view(np.uint64).T)


def _lowest(keys: NDArray[np.int64], distances: NDArray[np.int32], count: int) -> list[int]:
    best: list[int] = (keys if len(keys) <= count else keys[np.argpartition(distances, count)[:count]]).tolist()
    return best
