"""What each stored text was made from."""

from collections.abc import Iterable
from typing import NamedTuple

from assistant.store.database import query, transaction


class Record(NamedTuple):
    kind: str
    """Such as "message", "memory", "plan" or "lesson"."""
    id: int


def records(**ids: int | None) -> list[Record]:
    """One for each kind that has an id, as in `records(message=turn.message_id)`."""
    return [Record(kind, each) for kind, each in ids.items() if each]


def link(record: Record, sources: Iterable[Record]) -> None:
    with transaction() as db:
        db.executemany("INSERT OR IGNORE INTO derivations VALUES (?, ?, ?, ?)", [(*record, *each) for each in sources])


def sources_of(record: Record) -> list[Record]:
    rows = query("SELECT source_kind, source_id FROM derivations WHERE kind = ? AND id = ?", record)
    return [Record(*row) for row in rows]


def derived_from(record: Record) -> list[Record]:
    """What was made directly from the record."""
    rows = query("SELECT kind, id FROM derivations WHERE source_kind = ? AND source_id = ?", record)
    return [Record(*row) for row in rows]
