"""Facts about the user, and passages imported from elsewhere."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct, structs

from assistant.store.database import query, transaction
from assistant.store.derivations import Record
from assistant.text.words import indexed

Kind = Literal["fact", "passage", "superseded"]

_COLUMNS = "name, kind, text, time, created, speaker, conversation, topic"
_PAGE = 1000


class Memory(Struct, frozen=True):
    name: str | int
    """The id that the user sees."""
    kind: Kind
    text: str
    time: str
    created: float
    speaker: str | None = None
    conversation: str | int | None = None
    topic: str = ""
    id: int = 0

    @property
    def record(self) -> Record:
        return Record("memory", self.id)


def add(memories: Sequence[Memory]) -> list[Memory]:
    """Save them, and give them back with their ids."""
    saved = []
    with transaction() as db:
        for each in memories:
            row = db.execute(
                f"INSERT INTO memories ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                structs.astuple(each)[:-1],
            ).fetchone()
            saved.append(structs.replace(each, id=row["id"]))
        # The word index writes to disk whenever a key is lower than the last.
        db.executemany(
            "INSERT INTO message_words (rowid, words) VALUES (?, ?)",
            [(-each.id, indexed(each.text)) for each in reversed(saved)],
        )
    return saved


def supersede(memory: Memory) -> None:
    with transaction() as db:
        db.execute("UPDATE memories SET kind = 'superseded' WHERE id = ?", (memory.id,))


def by_id(memory_id: int) -> Memory | None:
    return next(iter(_where("id = ?", memory_id)), None)


def among(records: Iterable[Record]) -> list[Memory]:
    """Those of the records that are memories, and still exist."""
    return [found for each in records if each.kind == "memory" and (found := by_id(each.id))]


def named(name: str | int) -> list[Memory]:
    """Several, if imports have used the same id."""
    return _where("CAST(name AS TEXT) = ?", str(name))


def newest(kind: Kind, limit: int) -> list[Memory]:
    return _where("kind = ? ORDER BY created DESC, id DESC LIMIT ?", kind, limit)


def count(kind: Kind) -> int:
    return int(query("SELECT count(*) FROM memories WHERE kind = ?", (kind,))[0][0])


def on_topic(topic: str, limit: int) -> list[Memory]:
    """The newest current facts."""
    return _where("kind = 'fact' AND topic = ? ORDER BY created DESC, id DESC LIMIT ?", topic, limit)


def ever_on_topic(topic: str) -> list[Memory]:
    return _where("kind IN ('fact', 'superseded') AND topic = ?", topic)


def everything() -> Iterator[Memory]:
    """In the order of saving, which keeps neighbouring turns together."""
    last = 0
    while page := _where("id > ? ORDER BY id LIMIT ?", last, _PAGE):
        yield from page
        last = page[-1].id


def _where(condition: str, *values: object) -> list[Memory]:
    return [Memory(*row) for row in query(f"SELECT {_COLUMNS}, id FROM memories WHERE {condition}", values)]
