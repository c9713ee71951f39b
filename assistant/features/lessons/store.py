"""Lessons and the evidence for them."""

import time
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct, field, structs

from assistant.config.keys import redact
from assistant.phrases import say
from assistant.store.database import execute, insert, query, transaction
from assistant.store.derivations import Record, link, records
from assistant.text.words import all_of, indexed

Source = Literal["feedback", "correction", "experience", "decision"]
Status = Literal["active", "replaced", "retired"]

_SELECT = "SELECT id, text, source, subject, value, scope, status, created FROM lessons"


class Lesson(Struct, frozen=True):
    text: str
    source: Source
    subject: str = ""
    """What it settles, such as "units" or "tool". Empty where only a model can follow it."""
    value: str = ""
    scope: str = ""
    """The topic or the request that it is for. Empty for always."""
    status: Status = "active"
    id: int = 0
    created: float = field(default_factory=time.time)

    def __str__(self) -> str:
        return say("lessons.scoped", scope=self.scope, text=self.text) if self.scope and self.is_an_order else self.text

    @property
    def record(self) -> Record:
        return Record("lesson", self.id)

    @property
    def is_an_order(self) -> bool:
        """The user gave it, and its scope, if it has one, names a topic and is not an earlier request."""
        return self.source in ("feedback", "correction") and self.subject != "tool"


class Evidence(Struct, frozen=True):
    text: str
    message: int | None = None
    """The message that the text is a sentence of."""
    feedback: int | None = None


def add(lesson: Lesson, sources: Iterable[Record] = ()) -> Lesson:
    text, value, scope = map(redact, (lesson.text, lesson.value, lesson.scope))
    with transaction():
        added = insert("lessons", **structs.asdict(lesson) | {"id": None, "text": text, "value": value, "scope": scope})
        words = (added, indexed(scope), indexed(text))
        execute("INSERT INTO lesson_words (rowid, scope, text) VALUES (?, ?, ?)", words)
        link(Record("lesson", added), sources)
    return structs.replace(lesson, id=added)


def add_evidence(lesson_id: int, evidence: Sequence[Evidence]) -> None:
    with transaction():
        for each in evidence:
            row = (lesson_id, redact(each.text), each.message, each.feedback)
            execute("INSERT INTO evidence VALUES (?, ?, ?, ?)", row)
            link(Record("lesson", lesson_id), records(message=each.message, feedback=each.feedback))


def evidence_for(lesson_id: int) -> list[Evidence]:
    rows = query("SELECT text, message, feedback FROM evidence WHERE lesson = ? ORDER BY rowid", (lesson_id,))
    return [Evidence(*row) for row in rows]


def from_message(message_id: int) -> list[Lesson]:
    return _where("status = 'active' AND id IN (SELECT lesson FROM evidence WHERE message = ?)", message_id)


def set_status(lesson_id: int, status: Status, *, by: int | None = None) -> None:
    execute("UPDATE lessons SET status = ?, replaced_by = ? WHERE id = ?", (status, by, lesson_id))


def restore_replaced_by(lesson_id: int) -> None:
    execute("UPDATE lessons SET status = 'active', replaced_by = NULL WHERE replaced_by = ?", (lesson_id,))


def recent(limit: int, *, active_only: bool) -> list[Lesson]:
    return _where("status = 'active' OR NOT ? ORDER BY id DESC LIMIT ?", active_only, limit)


def followed_by(experience: int) -> list[Lesson]:
    """Those that are still active."""
    return _where("status = 'active' AND id IN (SELECT lesson FROM lesson_uses WHERE experience = ?)", experience)


def active_in(scope: str, limit: int) -> list[Lesson]:
    """The lessons for exactly this scope: those that settle something, then the rest, each newest first."""
    return _where("status = 'active' AND scope = ? ORDER BY subject = '', id DESC LIMIT ?", scope, limit)


def sharing_words(terms: Iterable[str], limit: int) -> list[Lesson]:
    """Active lessons that hold any of the words, the best match first."""
    if not (expression := " OR ".join(f'"{term}"' for term in terms)):
        return []
    rows = query(
        f"{_SELECT} JOIN (SELECT rowid AS found, rank FROM lesson_words WHERE lesson_words MATCH ?) ON id = found"
        " WHERE status = 'active' ORDER BY rank LIMIT ?",
        (expression, limit),
    )
    return [Lesson(**row) for row in rows]


def search(id_or_words: str) -> list[Lesson]:
    """Of any status: the one with that id, or those that hold every word or whose evidence holds the text."""
    text = id_or_words.strip().removeprefix("#")
    if text.isdecimal():
        return _where("id = ?", text)
    holding = (
        "id IN (SELECT rowid FROM lesson_words WHERE lesson_words MATCH ?"
        " UNION SELECT lesson FROM evidence WHERE instr(' ' || lower(evidence.text), ?)) ORDER BY id"
    )
    return _where(holding, all_of(text), " " * text.isascii() + text.lower()) if all_of(text) else []


def with_scopes(limit: int) -> list[Lesson]:
    return _where("status = 'active' AND scope > '' ORDER BY id DESC LIMIT ?", limit)


def _where(condition: str, *values: object) -> list[Lesson]:
    return [Lesson(**row) for row in query(f"{_SELECT} WHERE {condition}", values)]
