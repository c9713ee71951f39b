"""The places that can hold text, and removing what is forgotten from every byte of them.

| Place | Is walked by |
|---|---|
| Messages, with their attachments, calls and results | `conversations.passing` |
| Any table with an AUTOINCREMENT `id`, and the rows that cascade from it | `records` |
| Summaries, notices and waiting jobs | `rewrite`, for the messages that they were made of |
| Word indexes and vectors | Triggers |
| A feature's files | `in_files`, which calls `holding(forgotten)` in the feature's `places.py` |
| Free pages and the journal | `scrub` |
"""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from assistant.core.messages import Message
from assistant.errors import Passing
from assistant.feature_table import parts
from assistant.phrases import say
from assistant.store import conversations, jobs, summaries
from assistant.store.database import erase_deleted, query, transaction
from assistant.store.derivations import Record

_WALKED_APART = ("messages", "memories", "vectors", "jobs")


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


def in_files(forgotten: Forgotten) -> list[Find]:
    return [found for module in parts("places") for found in module.holding(forgotten)]


def cached(folder: Path) -> Iterator[Find]:
    """For a folder whose contents are made again when they are needed."""
    if folder.exists():
        yield Find("", partial(shutil.rmtree, folder))


def records() -> Iterator[tuple[Record, str]]:
    """Every reminder, plan, lesson and the like, with its text."""
    for (table,) in query("SELECT name FROM sqlite_schema WHERE type = 'table' AND sql LIKE '%AUTOINCREMENT%'"):
        if table not in _WALKED_APART:
            kind = f"{table[:-3]}y" if table.endswith("ies") else table.removesuffix("s")
            yield from ((Record(kind, number), text) for number, text in _texts(table).items())


def text_of(record: Record) -> str:
    """All the text in its row and in the rows that belong to it; "" if it is gone."""
    return _texts(_table(record.kind), record.id).get(record.id, "")


def rewrite(message: Message) -> None:
    """Store a redacted message, and drop what was made of its old text."""
    with transaction():
        conversations.rewrite(message)
        jobs.cancel(message.id)
        summaries.drop_covering(conversations.conversation_of(message.id), message.id)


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


@contextmanager
def unless_since(counted: int) -> Iterator[None]:
    """A transaction for what a model made of stored text. It fails if anything was forgotten since that `count`."""
    with transaction():
        if count() != counted:
            raise Passing(say("store.forgotten_meanwhile"))
        yield


def scrub() -> None:
    """Deleted text lingers in the word indexes' old segments, in the gaps of rearranged pages, and in the journal."""
    with transaction() as db:
        for (index,) in query("SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL TABLE % USING fts5%'"):
            db.execute(f'INSERT INTO "{index}" ("{index}") VALUES (\'optimize\')')
    query("VACUUM")
    erase_deleted()


def _texts(table: str, only: int | None = None) -> dict[int, str]:
    children = query(
        'SELECT name, "from" FROM sqlite_schema, pragma_foreign_key_list(name)'
        " WHERE type = 'table' AND \"table\" = ? AND on_delete = 'CASCADE'",
        (table,),
    )
    lines: dict[int, list[str]] = defaultdict(list)
    for name, key in ((table, "rowid"), *children):
        condition = "IS NOT NULL" if only is None else "= :only"
        for number, *values in query(f'SELECT "{key}", * FROM "{name}" WHERE "{key}" {condition}', {"only": only}):
            lines[number] += _strings(values)
    return {number: "\n".join(each) for number, each in lines.items()}


def _strings(value: object) -> Iterator[str]:
    """JSON is opened, since its keys are nobody's text."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(msgspec.DecodeError, RecursionError):
            value = msgspec.json.decode(value)
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def _table(kind: str) -> str:
    """A record's table is named for its kind, in the plural if that has one."""
    names = (f"{kind}s", f"{kind[:-1]}ies", kind)
    rows = query("SELECT name FROM sqlite_schema WHERE type = 'table' AND name IN (?, ?, ?)", names)
    return str(rows[0][0])
