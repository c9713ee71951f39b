"""The passages' vectors. The host makes them while it has nothing else to do, so that no search waits for them."""

import sqlite3
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

from assistant.features.search.index import UNDER, bounds, index_file
from assistant.models.embedder import DIMENSIONS, embed
from assistant.models.host import control
from assistant.models.host.resident import resident

_BATCH = 16
_SCALE = 127 * 3  # A vector has unit length, and its numbers hardly ever pass a third, so a byte holds each.
_QUIET_SECONDS = 3

_working = threading.Lock()


@resident
def nearest(query: str, folder: str, limit: int, also: list[int]) -> dict[int, float]:
    """The cosines of the closest passages, and of those in `also`, among the ones that have vectors."""
    import numpy as np

    with closing(_existing()) as db:
        rows = db.execute(
            "SELECT passage, vector FROM files CROSS JOIN passages ON file = files.id"
            f" CROSS JOIN vectors ON passage = passages.id WHERE {UNDER}",
            bounds(Path(folder)),
        ).fetchall()
    if not rows:
        return {}
    ids = np.array([row[0] for row in rows])
    vectors = np.frombuffer(b"".join(row[1] for row in rows), np.int8).reshape(-1, DIMENSIONS)
    cosines = np.einsum("ij,j->i", vectors, embed([query])[0] / _SCALE)
    wanted = (*np.argsort(-cosines)[:limit], *np.flatnonzero(np.isin(ids, also)))
    return {int(ids[at]): float(cosines[at]) for at in wanted}


@resident
def catch_up() -> None:
    """Start on the passages that have no vector, and return at once."""
    if _working.acquire(blocking=False):
        threading.Thread(target=_work_while_idle, daemon=True).start()


def embed_some() -> bool:
    """Whether there were any to embed."""
    import numpy as np

    with closing(_existing()) as db, db:
        rows = db.execute("SELECT id, title, text FROM passages WHERE NOT embedded LIMIT ?", [_BATCH]).fetchall()
        vectors = (embed([as_embedded(title, text) for _, title, text in rows]) * _SCALE).round().clip(-127, 127)
        for (each, _, _), vector in zip(rows, vectors.astype(np.int8), strict=True):
            if db.execute("UPDATE passages SET embedded = 1 WHERE id = ?", [each]).rowcount:
                db.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?)", (each, vector.tobytes()))
    return bool(rows)


def as_embedded(title: str, text: str) -> str:
    return f"{title}: {text}"


def _work_while_idle() -> None:
    try:
        with suppress(sqlite3.Error, OSError):  # The index has been erased.
            more = True
            while more:
                while control.idle_seconds() < _QUIET_SECONDS:
                    time.sleep(1)
                more = embed_some()
    finally:
        _working.release()


def _existing() -> sqlite3.Connection:
    db = sqlite3.connect(f"{index_file().as_uri()}?mode=rw", uri=True, timeout=60)
    db.execute("PRAGMA secure_delete = ON")
    return db
