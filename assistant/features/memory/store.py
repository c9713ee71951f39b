"""Facts and imported passages, and the indexes that make one searchable collection of them and the messages.

A passage's key is a message's id, or minus a memory's id. Triggers keep the vectors in step with the texts.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct, json, structs

from assistant.store.database import column, execute, insert, query, transaction
from assistant.store.derivations import Record, derived_from
from assistant.text.words import all_of, indexed

Kind = Literal["fact", "passage", "superseded"]

_COLUMNS = "name, kind, text, time, created, speaker, conversation, home, matters_for"
_PAGE = 1000
# Ranking costs about a microsecond for each match, and the commonest words say least.
_MOST_MATCHES = 10_000
_STATEMENT = "origin = 'user' AND id NOT IN requests"
_SPOKEN = "role != 'tool' AND text != ''"


class Memory(Struct, frozen=True):
    name: str | int
    """The id that the user sees."""
    kind: Kind
    text: str
    time: str
    created: float
    speaker: str | None = None
    conversation: str | int | None = None
    home: str = ""
    """The city, if it says where the user lives."""
    matters_for: str = ""
    """The occasions on which it must be minded, such as meals for a diet."""
    id: int = 0

    @property
    def record(self) -> Record:
        return Record("memory", self.id)


def add(memories: Sequence[Memory]) -> list[Memory]:
    """Save them, and give them back with their ids."""
    with transaction() as db:
        ids = [insert("memories", **structs.asdict(each) | {"id": None}) for each in memories]
        saved = [structs.replace(each, id=added) for each, added in zip(memories, ids, strict=True)]
        # The word index writes to disk whenever a key is lower than the last.
        db.executemany(
            "INSERT INTO message_words (rowid, words) VALUES (?, ?)",
            [(-each.id, indexed(each.text)) for each in reversed(saved)],
        )
    return saved


def supersede(old: Memory, new: Memory) -> None:
    execute("UPDATE memories SET kind = 'superseded', replaced_by = ? WHERE id = ?", (new.id, old.id))


def restore(fact: Memory) -> None:
    with transaction() as db:
        db.execute("UPDATE memories SET kind = 'fact', replaced_by = NULL WHERE id = ?", (fact.id,))
        set_home(fact, fact.home)


def set_home(fact: Memory, city: str) -> None:
    """Make it the fact that gives the home city, unless `city` is empty."""
    if city:
        with transaction() as db:
            db.execute("UPDATE memories SET home = '' WHERE kind = 'fact' AND home != ''")
            db.execute("UPDATE memories SET home = ? WHERE id = ?", (city, fact.id))


def set_occasions(fact: Memory, matters_for: str) -> None:
    if matters_for:
        execute("UPDATE memories SET matters_for = ? WHERE id = ?", (matters_for, fact.id))


def with_occasions(limit: int) -> list[Memory]:
    return _where("kind = 'fact' AND matters_for != '' ORDER BY created DESC LIMIT ?", limit)


def home_city() -> str:
    return next((each.home for each in _where("kind = 'fact' AND home != '' ORDER BY created DESC LIMIT 1")), "")


def mark_unread(fact: Memory) -> None:
    execute("INSERT OR IGNORE INTO unread_facts VALUES (?)", (fact.id,))


def mark_read(fact: Memory) -> None:
    execute("DELETE FROM unread_facts WHERE fact = ?", (fact.id,))


def unread(limit: int) -> list[Memory]:
    return _where("id IN unread_facts AND +kind = 'fact' ORDER BY id LIMIT ?", limit)


def replaced_by(fact: Memory) -> list[Memory]:
    return _where("kind = 'superseded' AND replaced_by = ?", fact.id)


def from_message(message_id: int) -> list[Memory]:
    return among(derived_from(Record("message", message_id)))


def among(records: Iterable[Record]) -> list[Memory]:
    """Those of the records that are memories, and still exist."""
    return [found for each in records if each.kind == "memory" for found in _where("id = ?", each.id)]


def with_all(words: Sequence[str]) -> list[Memory]:
    holding = "id IN (SELECT -rowid FROM message_words WHERE message_words MATCH ? AND rowid < 0)"
    return _where(holding, expression) if (expression := all_of(" ".join(words))) else []


def named(name: str | int) -> list[Memory]:
    """Several, if imports have used the same id."""
    return _where("CAST(name AS TEXT) = ?", str(name))


def newest(kind: Kind, limit: int) -> list[Memory]:
    return _where("kind = ? ORDER BY created DESC, id DESC LIMIT ?", kind, limit)


def count(kind: Kind) -> int:
    return int(column("SELECT count(*) FROM memories WHERE kind = ?", (kind,))[0])


def everything() -> Iterator[Memory]:
    """In the order of saving, which keeps neighbouring turns together."""
    last = 0
    while page := _where("id > ? ORDER BY id LIMIT ?", last, _PAGE):
        yield from page
        last = page[-1].id


def _where(condition: str, *values: object) -> list[Memory]:
    return [Memory(*row) for row in query(f"SELECT {_COLUMNS}, id FROM memories WHERE {condition}", values)]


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
    counts = {term: column(counting, (term,))[0] for term in map(all_of, words) if term}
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


def between(start: float, end: float, limit: int) -> list[int]:
    """The keys of the messages and the memories of that time, up to `limit` of each."""
    messages = f"SELECT id FROM messages WHERE created BETWEEN ? AND ? AND {_SPOKEN} ORDER BY created DESC LIMIT ?"
    memories = "SELECT -id FROM memories WHERE kind IN ('fact', 'passage') AND created BETWEEN ? AND ? LIMIT ?"
    return [key for sql in (messages, memories) for key in column(sql, (start, end, limit))]


def neighbours(passage: Passage, reach: int) -> dict[int, int]:
    """The keys of the turns around it in its conversation, by their distance: -1 is the turn before."""
    if passage.conversation is None:
        return {}
    sign, source = (1, f"messages WHERE {_SPOKEN} AND") if passage.key > 0 else (-1, "memories WHERE")
    found: dict[int, int] = {}
    for step, side in ((-1, "id < ? ORDER BY id DESC"), (1, "id > ? ORDER BY id")):
        sql = f"SELECT id FROM {source} conversation = ? AND {side} LIMIT ?"
        ids = column(sql, (passage.conversation, abs(passage.key), reach))
        found |= {step * distance: sign * each for distance, each in enumerate(ids, 1)}
    return found


def is_speaker(word: str) -> bool:
    return bool(query("SELECT 1 FROM memories WHERE speaker = ? COLLATE NOCASE LIMIT 1", (word,)))


def mark_request(message_id: int) -> None:
    execute("INSERT OR IGNORE INTO requests SELECT id FROM messages WHERE id = ?", (message_id,))


def is_statement(key: int) -> bool:
    """It is the user's own message, and has not been found only to ask or order."""
    return bool(query(f"SELECT 1 FROM messages WHERE id = ? AND {_STATEMENT}", (key,)))


def any_told(conversation: str, before: int) -> bool:
    """Whether there is any memory, or any statement but those of that conversation from that message on."""
    elsewhere = f"SELECT 1 FROM messages WHERE {_STATEMENT} AND (conversation != ? OR id < ?)"
    return bool(query(f"SELECT 1 FROM memories UNION ALL {elsewhere} LIMIT 1", (conversation, before)))


def awaiting_vectors(limit: int) -> list[Passage]:
    """Memories first, then the newest messages."""
    keys = column("SELECT key FROM awaiting_vectors WHERE key < 0 ORDER BY key LIMIT ?", (limit,))
    keys += column("SELECT key FROM awaiting_vectors WHERE key > 0 ORDER BY key DESC LIMIT ?", (limit - len(keys),))
    return list(fetch(keys).values())


def count_awaiting_vectors() -> int:
    return int(column("SELECT count(*) FROM awaiting_vectors")[0])


def save_vectors(embedded: Sequence[Passage], vectors: Sequence[bytes]) -> None:
    """A passage that was forgotten or rewritten while its vector was being made is left out."""
    with transaction() as db:
        current = fetch(each.key for each in embedded)
        for passage, vector in zip(embedded, vectors, strict=True):
            if current.get(passage.key) == passage:
                db.execute(
                    "INSERT OR IGNORE INTO vectors (key, is_fact, vector) VALUES (?, ?, ?)",
                    (passage.key, passage.kind == "fact", vector),
                )
                db.execute("DELETE FROM awaiting_vectors WHERE key = ?", (passage.key,))


def vectors_after(vector_id: int, limit: int) -> list[tuple[int, int, bool, bytes]]:
    """The id, key, whether it is a fact, and vector of those saved later."""
    rows = query("SELECT id, key, is_fact, vector FROM vectors WHERE id > ? ORDER BY id LIMIT ?", (vector_id, limit))
    return list(map(tuple, rows))


def vectors_of(keys: Iterable[int]) -> dict[int, bytes]:
    sql = "SELECT key, vector FROM vectors WHERE key IN (SELECT value FROM json_each(?))"
    return dict(map(tuple, query(sql, (json.encode(list(keys)).decode(),))))
