"""Recognising what is to be forgotten, and removing it from every byte of the places that can hold text.

| Place | Is walked by |
|---|---|
| Messages, with their attachments, calls and results | `conversations.passing` |
| Any table with an AUTOINCREMENT `id`, and the rows that cascade from it | `every_record` |
| Summaries, notices and waiting jobs | `rewrite`, for the messages that they were made of |
| Word indexes and vectors | Triggers |
| Indexes and caches of the user's files, in `copies_folder` | `in_files`, which removes them whole |
| A feature's other files | `in_files`, which calls `holding(forgotten)` in the feature's `places.py` |
| Free pages and the journal | `scrub` |
"""

import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import structs

from assistant.config.paths import data_folder
from assistant.core.messages import Message
from assistant.errors import Passing
from assistant.feature_table import parts
from assistant.phrases import say
from assistant.store import conversations, jobs, summaries
from assistant.store.database import column, erase_deleted, execute, query, transaction
from assistant.store.derivations import Record
from assistant.text.sentences import sentences
from assistant.text.words import folded, keywords, names_in, share_found, terms

REDACTED = "[forgotten]"

_WALKED_APART = ("messages", "memories", "vectors", "jobs")
_ECHO_SHARE = 1 / 3
_TELLING_TERMS = 3
_WORD_OR_HAN = re.compile(r"[a-z]+|[\u3400-\u9fff]")

Test = Callable[[str], bool]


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


def copies_folder() -> Path:
    """For what is made from the user's files, and can be made again."""
    return data_folder() / "copies"


def in_files(forgotten: Forgotten) -> list[Find]:
    return [*cached(copies_folder()), *(found for module in parts("places") for found in module.holding(forgotten))]


def cached(folder: Path) -> Iterator[Find]:
    """For a folder whose contents are made again when they are needed."""
    if folder.exists():
        yield Find("", partial(shutil.rmtree, folder))


def every_record() -> Iterator[tuple[Record, str]]:
    """Every reminder, plan, lesson and the like, with its text."""
    for table in column("SELECT name FROM sqlite_schema WHERE type = 'table' AND sql LIKE '%AUTOINCREMENT%'"):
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
    return int(column("SELECT count FROM erasures")[0])


def announce() -> None:
    """Call this in the transaction that forgets, so that no job can save what it made of the old text."""
    execute("UPDATE erasures SET count = count + 1")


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
        for index in column("SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL TABLE % USING fts5%'"):
            db.execute(f'INSERT INTO "{index}" ("{index}") VALUES (\'optimize\')')
    execute("VACUUM")
    erase_deleted()


class Trace:
    """The sentences of some texts. A test holds if it holds for any of them."""

    def __init__(self, texts: Iterable[str]) -> None:
        said = {each for text in texts for each in sentences(text.replace(REDACTED, "")) if terms(each)}
        self._statements = [(terms(each), _small_words(each)) for each in said]
        self._names = {name for each in said for name in names_in(each)}

    def may_be_in(self, text: str) -> bool:
        """A quick test of a text of any length, before it is cut into sentences."""
        whole = folded(text) if self._statements else ""
        # A stem may end in a "y" that the word lacks.
        return any(all(term.removesuffix("y") in whole for term in wanted) for wanted, _ in self._statements)

    def sentence_in(self, text: str) -> str:
        """The text's first sentence that states any of it, if there is one."""
        return next(filter(self.is_stated_in, sentences(text)), "") if self.may_be_in(text) else ""

    def echo_in(self, text: str) -> str:
        return next(filter(self.is_echoed_in, sentences(text)), "")

    def is_stated_in(self, sentence: str) -> bool:
        return self.may_be_in(sentence) and any(
            share_found(wanted, sentence) == 1 and small.issubset(_WORD_OR_HAN.findall(folded(sentence)))
            for wanted, small in self._statements
        )

    def is_echoed_in(self, sentence: str, *, apart_from: str = "") -> bool:
        """It has some of what sets a statement apart, as "Hello, Michael" has. That counts only where it was known."""
        excused = terms(apart_from)
        return (
            self.is_stated_in(sentence)
            or share_found(self._names - excused, sentence) > 0
            or any(share_found(wanted - excused, sentence) >= _ECHO_SHARE for wanted, _ in self._statements)
        )


def is_bare(words: str) -> bool:
    """It has keywords alone, as "Oslo" has and "where I live" has not."""
    return bool(keywords(words)) and not _beside_keywords(words)


def redacted(message: Message, is_trace: Test) -> Message:
    """The message without the sentences that pass the test, in any of its parts."""

    def cut(value: Any) -> Any:
        match value:
            case str():
                return _without(value, is_trace)
            case int() | float() if is_trace(str(value)):
                return REDACTED
            case list():
                return [cut(each) for each in value]
            case dict():
                return {name: cut(each) for name, each in value.items()}
        return value

    result, replay = message.result, message.replay
    if result:
        text, links = cut(result.text), tuple(link for link in result.links if not is_trace(link))
        images = result.images if text == result.text else ()
        result = structs.replace(result, text=text, display=cut(result.display), links=links, images=images)
    clean = structs.replace(
        message,
        text=cut(message.text),
        calls=tuple(
            structs.replace(each, arguments=cut(each.arguments), reason=cut(each.reason)) for each in message.calls
        ),
        attachments=tuple(
            structs.replace(each, name=cut(each.name), text=cut(each.text), source=cut(each.source))
            for each in message.attachments
        ),
        result=result,
    )
    # Reasoning may be encrypted or signed, so it cannot be edited, only dropped.
    if replay and (clean != message or cut(replay.parts) != replay.parts):
        clean.replay = None
    return clean


def _without(text: str, is_trace: Test) -> str:
    runs = ((goes, "".join(run)) for goes, run in groupby(sentences(text), is_trace))
    return "".join(REDACTED + run[len(run.rstrip()) :] if goes else run for goes, run in runs)


def _small_words(statement: str) -> set[str]:
    """A short statement needs these too: "Who lives in Oslo?" does not say "I live in Oslo"."""
    return _beside_keywords(statement) if len(terms(statement)) < _TELLING_TERMS else set()


def _beside_keywords(text: str) -> set[str]:
    return set(_WORD_OR_HAN.findall(folded(text))).difference(_WORD_OR_HAN.findall(" ".join(keywords(text))))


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
    return str(column("SELECT name FROM sqlite_schema WHERE type = 'table' AND name IN (?, ?, ?)", names)[0])
