"""Facts about the user, and passages imported from elsewhere."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct, structs

from assistant.store.database import query, transaction
from assistant.store.derivations import Record, derived_from
from assistant.text.words import indexed

Kind = Literal["fact", "passage", "superseded"]

_COLUMNS = "name, kind, text, time, created, speaker, conversation, home, matters_for"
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
    home: str = ""
    """The city, if it says where the user lives."""
    matters_for: str = ""
    """The occasions on which a diet or a limit of health must be minded."""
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
                f"INSERT INTO memories ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                structs.astuple(each)[:-1],
            ).fetchone()
            saved.append(structs.replace(each, id=row["id"]))
        # The word index writes to disk whenever a key is lower than the last.
        db.executemany(
            "INSERT INTO message_words (rowid, words) VALUES (?, ?)",
            [(-each.id, indexed(each.text)) for each in reversed(saved)],
        )
    return saved


def supersede(old: Memory, new: Memory) -> None:
    with transaction() as db:
        db.execute("UPDATE memories SET kind = 'superseded', replaced_by = ? WHERE id = ?", (new.id, old.id))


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
        with transaction() as db:
            db.execute("UPDATE memories SET matters_for = ? WHERE id = ?", (matters_for, fact.id))


def with_occasions(limit: int) -> list[Memory]:
    return _where("kind = 'fact' AND matters_for != '' ORDER BY created DESC LIMIT ?", limit)


def home_city() -> str:
    return next((each.home for each in _where("kind = 'fact' AND home != '' ORDER BY created DESC LIMIT 1")), "")


def mark_unread(fact: Memory) -> None:
    with transaction() as db:
        db.execute("INSERT OR IGNORE INTO unread_facts VALUES (?)", (fact.id,))


def mark_read(fact: Memory) -> None:
    with transaction() as db:
        db.execute("DELETE FROM unread_facts WHERE fact = ?", (fact.id,))


def unread(limit: int) -> list[Memory]:
    return _where("id IN unread_facts AND +kind = 'fact' ORDER BY id LIMIT ?", limit)


def replaced_by(fact: Memory) -> list[Memory]:
    return _where("kind = 'superseded' AND replaced_by = ?", fact.id)


def from_message(message_id: int) -> list[Memory]:
    return among(derived_from(Record("message", message_id)))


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


def everything() -> Iterator[Memory]:
    """In the order of saving, which keeps neighbouring turns together."""
    last = 0
    while page := _where("id > ? ORDER BY id LIMIT ?", last, _PAGE):
        yield from page
        last = page[-1].id


def _where(condition: str, *values: object) -> list[Memory]:
    return [Memory(*row) for row in query(f"SELECT {_COLUMNS}, id FROM memories WHERE {condition}", values)]
