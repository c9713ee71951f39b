"""What was asked, with which tools, and how it went."""

import sqlite3
import time
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from assistant.core.messages import Status
from assistant.errors import Kind
from assistant.store.database import query, transaction
from assistant.store.derivations import Record, link

Outcome = Literal["answered", "failed", "interrupted", "rated", "retried", "undone", "corrected"]

_SELECT = """
SELECT experiences.id, experiences.conversation, message, substr(coalesce(messages.text, step), 1, 300) AS request,
    model, outcome, rating, experiences.created,
    (SELECT group_concat(tool, ' ') FROM tool_runs WHERE experience = experiences.id) AS tools
FROM experiences LEFT JOIN messages ON messages.id = message"""


class ToolRun(Struct, frozen=True):
    tool: str
    status: Status
    failure: Kind | None
    error: str
    seconds: float


class Experience(Struct, frozen=True):
    id: int
    conversation: str
    message: int | None
    """The user's message; None for a plan's step."""
    request: str
    model: str
    outcome: Outcome
    rating: int | None
    created: float
    tools: tuple[str, ...]


class Work(Struct, frozen=True, kw_only=True):
    """A turn or a step that has just ended."""

    conversation: str
    model: str
    seconds: float
    outcome: Outcome
    runs: Sequence[ToolRun]
    message: int | None = None
    plan: int | None = None
    step: str = ""
    lessons: Sequence[int] = ()


def add(work: Work) -> int:
    with transaction() as db:
        added: int = db.execute(
            "INSERT INTO experiences (conversation, message, plan, step, model, seconds, outcome, created)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            (
                work.conversation,
                work.message,
                work.plan,
                work.step,
                work.model,
                work.seconds,
                work.outcome,
                time.time(),
            ),
        ).fetchone()["id"]
        runs = [(added, run.tool, run.status, run.failure, run.error, run.seconds) for run in work.runs]
        db.executemany("INSERT INTO tool_runs VALUES (?, ?, ?, ?, ?, ?)", runs)
        uses = [(added, lesson) for lesson in work.lessons]
        db.executemany("INSERT INTO lesson_uses SELECT ?, id FROM lessons WHERE id = ?", uses)
        if work.message:
            # Attempts that were taken back now belong to the message that asks again.
            earlier = db.execute(
                "UPDATE experiences SET message = ? WHERE message IS NULL AND plan IS NULL AND conversation = ?"
                " RETURNING id",
                (work.message, work.conversation),
            ).fetchall()
            for each in (added, *(row["id"] for row in earlier)):
                link(Record("experience", each), [Record("message", work.message)])
    return added


def latest(conversation: str = "") -> Experience | None:
    """The last turn in the conversation, or in any."""
    where = "experiences.conversation = :conversation AND" if conversation else ""
    sql = f"{_SELECT} WHERE {where} +message > 0 ORDER BY experiences.id DESC LIMIT 1"
    return next(map(_experience, query(sql, {"conversation": conversation})), None)


def of_message(message: int) -> Experience | None:
    rows = query(f"{_SELECT} WHERE message = ? ORDER BY experiences.id DESC LIMIT 1", (message,))
    return next(map(_experience, rows), None)


def unspent(among_last: int) -> list[Experience]:
    """Recent ones that went well or badly and have made no lesson, the newest first."""
    rows = query(
        f"{_SELECT} WHERE experiences.id > (SELECT max(id) FROM experiences) - ? AND NOT spent"
        " AND outcome NOT IN ('answered', 'interrupted') ORDER BY experiences.id DESC",
        (among_last,),
    )
    return list(map(_experience, rows))


def spend(ids: Iterable[int]) -> None:
    with transaction() as db:
        db.executemany("UPDATE experiences SET spent = 1 WHERE id = ?", [(each,) for each in ids])


def set_outcome(experience: int, outcome: Outcome, rating: int | None = None) -> None:
    with transaction() as db:
        db.execute(
            "UPDATE experiences SET outcome = ?, rating = coalesce(?, rating) WHERE id = ?",
            (outcome, rating, experience),
        )


def detach(message: int) -> None:
    """Keep the message's experiences although it is about to be taken back."""
    with transaction() as db:
        db.execute("UPDATE experiences SET message = NULL WHERE message = ?", (message,))


def lessons_used(experience: int) -> list[int]:
    return [row[0] for row in query("SELECT lesson FROM lesson_uses WHERE experience = ?", (experience,))]


def ratings_with(lesson: int, limit: int) -> list[int]:
    """Of the latest answers that followed the lesson. A rating whose comment made a lesson has another cause."""
    rows = query(
        "SELECT rating FROM experiences JOIN lesson_uses ON experience = id WHERE lesson = ? AND rating IS NOT NULL"
        " AND NOT EXISTS (SELECT 1 FROM feedback JOIN evidence ON evidence.feedback = feedback.id"
        " WHERE feedback.experience = experiences.id) ORDER BY id DESC LIMIT ?",
        (lesson, limit),
    )
    return [row[0] for row in rows]


def ratings(limit: int, before: float = float("inf")) -> list[int]:
    """The latest, the oldest first."""
    sql = "SELECT rating FROM experiences WHERE rating IS NOT NULL AND created < ? ORDER BY id DESC LIMIT ?"
    return [row[0] for row in query(sql, (before, limit))][::-1]


def outcomes(among_last: int) -> list[Outcome]:
    return [row[0] for row in query("SELECT outcome FROM experiences ORDER BY id DESC LIMIT ?", (among_last,))]


def tool_runs(among_last: int, since: float = 0) -> list[ToolRun]:
    """The newest first."""
    rows = query(
        "SELECT tool, status, failure, error, runs.seconds FROM"
        " (SELECT rowid AS position, * FROM tool_runs ORDER BY rowid DESC LIMIT ?) AS runs"
        " JOIN experiences ON id = experience WHERE created > ? ORDER BY position DESC",
        (among_last, since),
    )
    return [ToolRun(*row) for row in rows]


def _experience(row: sqlite3.Row) -> Experience:
    return Experience(**{**row, "tools": tuple((row["tools"] or "").split())})
