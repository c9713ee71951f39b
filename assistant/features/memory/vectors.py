"""The passages' vectors, and the queue of passages that have none yet. Triggers keep both in step with the texts."""

from collections.abc import Iterable, Sequence

from msgspec import json

from assistant.features.memory import passages
from assistant.features.memory.passages import Passage
from assistant.store.database import query, transaction


def awaiting(limit: int) -> list[Passage]:
    """Memories first, then the newest messages."""
    rows = query("SELECT key FROM awaiting_vectors WHERE key < 0 ORDER BY key LIMIT ?", (limit,))
    rows += query("SELECT key FROM awaiting_vectors WHERE key > 0 ORDER BY key DESC LIMIT ?", (limit - len(rows),))
    return list(passages.fetch(row[0] for row in rows).values())


def count_awaiting() -> int:
    return int(query("SELECT count(*) FROM awaiting_vectors")[0][0])


def save(embedded: Sequence[Passage], vectors: Sequence[bytes]) -> None:
    """A passage that was forgotten or rewritten while its vector was being made is left out."""
    with transaction() as db:
        current = passages.fetch(each.key for each in embedded)
        for passage, vector in zip(embedded, vectors, strict=True):
            if current.get(passage.key) == passage:
                db.execute(
                    "INSERT OR IGNORE INTO vectors (key, is_fact, vector) VALUES (?, ?, ?)",
                    (passage.key, passage.kind == "fact", vector),
                )
                db.execute("DELETE FROM awaiting_vectors WHERE key = ?", (passage.key,))


def after(vector_id: int, limit: int) -> list[tuple[int, int, bool, bytes]]:
    """The id, key, whether it is a fact, and vector of those saved later."""
    rows = query("SELECT id, key, is_fact, vector FROM vectors WHERE id > ? ORDER BY id LIMIT ?", (vector_id, limit))
    return list(map(tuple, rows))


def of(keys: Iterable[int]) -> dict[int, bytes]:
    rows = query(
        "SELECT key, vector FROM vectors WHERE key IN (SELECT value FROM json_each(?))",
        (json.encode(list(keys)).decode(),),
    )
    return dict(map(tuple, rows))
