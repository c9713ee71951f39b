"""Lessons and the evidence for them."""

import sqlite3
import time
from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec
from msgspec import Struct, field, structs

from assistant.config.keys import redact
from assistant.phrases import say
from assistant.store.database import query, transaction
from assistant.store.derivations import Record, link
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
    with transaction() as db:
        lesson_id = db.execute(
            "INSERT INTO lessons (text, source, subject, value, scope, created) VALUES (?, ?, ?, ?, ?, ?) RETURNING id",
            (text, lesson.source, lesson.subject, value, scope, lesson.created),
        ).fetchone()["id"]
        db.execute(
            "INSERT INTO lesson_words (rowid, scope, text) VALUES (?, ?, ?)", (lesson_id, indexed(scope), indexed(text))
        )
        link(Record("lesson", lesson_id), sources)
    return structs.replace(lesson, id=lesson_id)


def add_evidence(lesson_id: int, evidence: Sequence[Evidence]) -> None:
    with transaction() as db:
        for each in evidence:
            db.execute(
                "INSERT INTO evidence VALUES (?, ?, ?, ?)", (lesson_id, redact(each.text), each.message, each.feedback)
            )
            sources = {"message": each.message, "feedback": each.feedback}
            link(Record("lesson", lesson_id), [Record(kind, source) for kind, source in sources.items() if source])


def evidence_for(lesson_id: int) -> list[Evidence]:
    rows = query("SELECT text, message, feedback FROM evidence WHERE lesson = ? ORDER BY rowid", (lesson_id,))
    return [Evidence(*row) for row in rows]


def from_message(message_id: int) -> list[Lesson]:
    sql = f"{_SELECT} WHERE status = 'active' AND id IN (SELECT lesson FROM evidence WHERE message = ?)"
    return _lessons(query(sql, (message_id,)))


def set_status(lesson_id: int, status: Status, *, by: int | None = None) -> None:
    with transaction() as db:
        db.execute("UPDATE lessons SET status = ?, replaced_by = ? WHERE id = ?", (status, by, lesson_id))


def restore_replaced_by(lesson_id: int) -> None:
    with transaction() as db:
        db.execute("UPDATE lessons SET status = 'active', replaced_by = NULL WHERE replaced_by = ?", (lesson_id,))


def recent(limit: int, *, active_only: bool) -> list[Lesson]:
    return _lessons(query(f"{_SELECT} WHERE status = 'active' OR NOT ? ORDER BY id DESC LIMIT ?", (active_only, limit)))


def with_ids(ids: Iterable[int | str]) -> list[Lesson]:
    listed = msgspec.json.encode(list(ids)).decode()
    return _lessons(query(f"{_SELECT} WHERE id IN (SELECT each.value FROM json_each(?) AS each)", (listed,)))


def active_in(scope: str, limit: int) -> list[Lesson]:
    """The lessons for exactly this scope: those that settle something, then the rest, each newest first."""
    sql = f"{_SELECT} WHERE status = 'active' AND scope = ? ORDER BY subject = '', id DESC"
    return _lessons(query(f"{sql} LIMIT ?", (scope, limit)))


def sharing_words(terms: Iterable[str], limit: int) -> list[Lesson]:
    """Active lessons that hold any of the words, the best match first."""
    if not (expression := " OR ".join(f'"{term}"' for term in terms)):
        return []
    rows = query(
        f"{_SELECT} JOIN (SELECT rowid AS found, rank FROM lesson_words WHERE lesson_words MATCH ?) ON id = found"
        " WHERE status = 'active' ORDER BY rank LIMIT ?",
        (expression, limit),
    )
    return _lessons(rows)


def search(text: str) -> list[Lesson]:
    """Lessons of any status that hold every word, or whose evidence holds the text."""
    if not (expression := all_of(text)):
        return []
    rows = query(
        f"{_SELECT} WHERE id IN (SELECT rowid FROM lesson_words WHERE lesson_words MATCH ?"
        " UNION SELECT lesson FROM evidence WHERE instr(' ' || lower(evidence.text), ?)) ORDER BY id",
        (expression, (" " if text.isascii() else "") + text.strip().lower()),
    )
    return _lessons(rows)


def scoped_state() -> tuple[int, int]:
    """How many active lessons have a scope, and the newest of them: it changes whenever they do."""
    count, newest = query("SELECT count(*), max(id) FROM lessons WHERE status = 'active' AND scope > ''")[0]
    return count, newest or 0


def scope_vectors() -> list[tuple[int, str, bytes | None]]:
    rows = query("SELECT id, scope, vector FROM lessons WHERE status = 'active' AND scope > ''")
    return [(row["id"], row["scope"], row["vector"]) for row in rows]


def set_vector(lesson_id: int, vector: bytes) -> None:
    with transaction() as db:
        db.execute("UPDATE lessons SET vector = ? WHERE id = ?", (vector, lesson_id))


def _lessons(rows: Iterable[sqlite3.Row]) -> list[Lesson]:
    return [Lesson(**row) for row in rows]
