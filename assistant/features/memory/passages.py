"""Messages and memories as one searchable collection. A passage's key is a message's id, or minus a memory's id."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct, json

from assistant.features.memory.store import Kind
from assistant.store.database import query, transaction
from assistant.store.derivations import Record
from assistant.text.words import all_of

# Ranking costs about a microsecond for each match, and the commonest words say least.
_MOST_MATCHES = 10_000
_STATEMENT = "origin = 'user' AND id NOT IN requests"
_SPOKEN = "role != 'tool' AND text != ''"


class Passage(Struct, frozen=True):
    key: int
    kind: Kind | Literal["message"]
    name: str | int
    text: str
    time: str | None
    """As it was given, for a memory."""
    created: float
    speaker: str | None
    conversation: str | int | None

    @property
    def record(self) -> Record:
        return Record("message", self.key) if self.key > 0 else Record("memory", -self.key)


def fetch(keys: Iterable[int]) -> dict[int, Passage]:
    rows = query(
        "SELECT id, 'message', 'm' || id, text, NULL, created, role, conversation FROM messages"
        " WHERE id IN (SELECT value FROM json_each(:keys))"
        " UNION ALL SELECT -id, kind, name, text, time, created, speaker, conversation FROM memories"
        " WHERE id IN (SELECT -value FROM json_each(:keys))",
        {"keys": json.encode(list(keys)).decode()},
    )
    return {row[0]: Passage(*row) for row in rows}


def with_any(words: Sequence[str], limit: int, *, facts_only: bool = False) -> dict[int, float]:
    """The best keys, with their BM25 scores."""
    bound = " AND message_words.rowid < 0" if facts_only else ""
    counting = f"SELECT count(*) FROM message_words WHERE message_words MATCH ?{bound}"
    counts = {term: query(counting, (term,))[0][0] for term in map(all_of, words) if term}
    chosen: list[str] = []
    matches = 0
    for term in sorted(filter(counts.get, counts), key=counts.__getitem__):
        matches += counts[term]
        if not chosen or matches <= _MOST_MATCHES:
            chosen.append(term)
    if not chosen:
        return {}
    join = " CROSS JOIN memories ON id = -message_words.rowid AND kind = 'fact'" if facts_only else ""
    rows = query(
        f"SELECT message_words.rowid, -bm25(message_words) AS score FROM message_words{join}"
        f" WHERE message_words MATCH ?{bound} ORDER BY score DESC, abs(message_words.rowid) DESC LIMIT ?",
        (" OR ".join(chosen), limit),
    )
    return dict(map(tuple, rows))


def with_all(words: Sequence[str]) -> list[Passage]:
    if not (expression := all_of(" ".join(words))):
        return []
    rows = query("SELECT rowid FROM message_words WHERE message_words MATCH ?", (expression,))
    return list(fetch(row[0] for row in rows).values())


def between(start: float, end: float, limit: int) -> list[int]:
    """The keys of the newest messages and the newest memories of that time."""
    messages = query(
        f"SELECT id FROM messages WHERE created BETWEEN ? AND ? AND {_SPOKEN} ORDER BY created DESC LIMIT ?",
        (start, end, limit),
    )
    memories = query(
        "SELECT -id FROM memories WHERE kind IN ('fact', 'passage') AND created BETWEEN ? AND ? LIMIT ?",
        (start, end, limit),
    )
    return [row[0] for row in (*messages, *memories)]


def neighbours(passage: Passage, reach: int) -> dict[int, int]:
    """The keys of the turns around it in its conversation, by their distance: -1 is the turn before."""
    if passage.conversation is None:
        return {}
    sign, source = (1, f"messages WHERE {_SPOKEN} AND") if passage.key > 0 else (-1, "memories WHERE")
    found: dict[int, int] = {}
    for step, side in ((-1, "id < ? ORDER BY id DESC"), (1, "id > ? ORDER BY id")):
        rows = query(
            f"SELECT id FROM {source} conversation = ? AND {side} LIMIT ?",
            (passage.conversation, abs(passage.key), reach),
        )
        found |= {step * distance: sign * row[0] for distance, row in enumerate(rows, 1)}
    return found


def is_speaker(word: str) -> bool:
    return bool(query("SELECT 1 FROM memories WHERE speaker = ? COLLATE NOCASE LIMIT 1", (word,)))


def mark_request(message_id: int) -> None:
    with transaction() as db:
        db.execute("INSERT OR IGNORE INTO requests SELECT id FROM messages WHERE id = ?", (message_id,))


def is_statement(key: int) -> bool:
    """It is the user's own message, and has not been found only to ask or order."""
    return bool(query(f"SELECT 1 FROM messages WHERE id = ? AND {_STATEMENT}", (key,)))


def any_told(conversation: str, before: int) -> bool:
    """Whether there is any memory, or any statement but those of that conversation from that message on."""
    rows = query(
        f"SELECT 1 FROM memories UNION ALL SELECT 1 FROM messages WHERE {_STATEMENT}"
        " AND (conversation != ? OR id < ?) LIMIT 1",
        (conversation, before),
    )
    return bool(rows)
