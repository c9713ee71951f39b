"""The places that can hold text, and removing what is forgotten from every byte of them.

A table is one as soon as it has an AUTOINCREMENT `id`. A feature that keeps text in files has a `places.py`, whose
`holding` is a `Place`.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from assistant.feature_table import parts
from assistant.store.database import erase_deleted, query, transaction
from assistant.store.derivations import Record


class Forgotten(NamedTuple):
    messages: frozenset[int]
    """The user's messages whose exchanges are deleted or redacted. Compare with the `turn.message_id` of old work."""
    is_in: Callable[[str], bool]
    """Whether a text states any of it."""


class Find(NamedTuple):
    """Something that must go. Looking changes nothing, so that the user can be asked first."""

    label: str
    """A line for the user, or "" for what they would not miss."""
    erase: Callable[[], object]


Place = Callable[[Forgotten], Iterable[Find]]


def places() -> list[Place]:
    return [module.holding for module in parts("places")]


def cached(folder: Path) -> Iterator[Find]:
    """For a folder whose contents are made again when they are needed."""
    if folder.exists():
        yield Find("", partial(shutil.rmtree, folder))


def text_of(record: Record) -> str:
    """All the text in its row and in the rows that belong to it; "" if it is gone."""
    table = _table(record.kind)
    rows = query(f"SELECT * FROM {table} WHERE id = ?", (record.id,))
    children = query(
        'SELECT name, "from" FROM sqlite_schema, pragma_foreign_key_list(name)'
        " WHERE type = 'table' AND \"table\" = ? AND on_delete = 'CASCADE'",
        (table,),
    )
    for child, column in children:
        rows += query(f'SELECT * FROM "{child}" WHERE "{column}" = ?', (record.id,))
    return "\n".join(value for row in rows for value in row if isinstance(value, str))


def delete(record: Record) -> None:
    with transaction() as db:
        db.execute(f"DELETE FROM {_table(record.kind)} WHERE id = ?", (record.id,))
        db.execute("DELETE FROM derivations WHERE kind = ? AND id = ?", record)
        db.execute("DELETE FROM derivations WHERE source_kind = ? AND source_id = ?", record)


def count() -> int:
    """How often something has been forgotten."""
    return int(query("SELECT count FROM erasures")[0][0])


def announce() -> None:
    """Call this in the transaction that forgets, so that no job can save what it made of the old text."""
    with transaction() as db:
        db.execute("UPDATE erasures SET count = count + 1")


def scrub() -> None:
    """Deleted text lingers in the word indexes' old segments, in the gaps of rearranged pages, and in the journal."""
    with transaction() as db:
        for (index,) in query("SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL TABLE % USING fts5%'"):
            db.execute(f'INSERT INTO "{index}" ("{index}") VALUES (\'optimize\')')
    query("VACUUM")
    erase_deleted()


def _table(kind: str) -> str:
    """A record's table is named for its kind, in the plural if that has one."""
    names = (f"{kind}s", f"{kind[:-1]}ies", kind)
    rows = query("SELECT name FROM sqlite_schema WHERE type = 'table' AND name IN (?, ?, ?)", names)
    return str(rows[0][0])
