"""What was asked, with which tools, how it went, and what the user said of it."""

import time
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct, structs

from assistant.config.keys import redact
from assistant.core.messages import Status
from assistant.errors import Kind
from assistant.store.database import column, execute, insert, query, transaction
from assistant.store.derivations import Record, link, records

Outcome = Literal["unfinished", "answered", "failed", "interrupted", "rated", "retried", "undone", "corrected"]
Sentiment = Literal["positive", "neutral", "negative"]
Topic = Literal["accuracy", "length", "clarity", "tone", "format", "units", "language", "speed", "tools", "general"]

_JUST_NOW_SECONDS = 300
_ANSWERED = "+message > 0 AND outcome != 'unfinished'"
_IN_CONVERSATION = "experiences.conversation = ?"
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


class Feedback(Struct, frozen=True):
    text: str
    rating: int | None
    sentiment: Sentiment
    topic: str
    experience: int | None = None
    message: int | None = None
    """Set when it was said in plain talk."""
    id: int = 0


def begin(conversation: str, model: str, following: Sequence[int], message: int) -> int:
    """A turn, with the lessons that it follows."""
    with transaction() as db:
        added = insert("experiences", **_begun(conversation), model=model, message=message, step="")
        uses = [(added, lesson) for lesson in following]
        db.executemany("INSERT INTO lesson_uses SELECT ?, id FROM lessons WHERE id = ?", uses)
        link(Record("experience", added), records(message=message))
    return added


def begin_step(conversation: str, plan: int, step: str) -> int:
    return insert("experiences", **_begun(conversation), model="", plan=plan, step=redact(step))


def finish(experience: int, outcome: Outcome, seconds: float, runs: Sequence[ToolRun]) -> None:
    with transaction() as db:
        db.execute("UPDATE experiences SET outcome = ?, seconds = ? WHERE id = ?", (outcome, seconds, experience))
        rows = [(experience, *structs.astuple(run)) for run in runs]
        db.executemany("INSERT INTO tool_runs VALUES (?, ?, ?, ?, ?, ?)", rows)


def by_id(experience: int | None) -> Experience | None:
    return _newest("experiences.id = ?", experience)


def latest(conversation: str = "") -> Experience | None:
    """The last answered turn in the conversation, or in any."""
    return _newest(f"{_IN_CONVERSATION} AND {_ANSWERED}", conversation) if conversation else _newest(_ANSWERED)


def before(message: int) -> Experience | None:
    """The turn that a message may be about. Each `ask` is a conversation of its own, so one just before counts too."""
    rows = query("SELECT conversation, created FROM messages WHERE id = ?", (message,))
    for conversation, created in rows:
        earlier = f"{_ANSWERED} AND +message < ?"
        if found := _newest(f"{_IN_CONVERSATION} AND {earlier}", conversation, message):
            return found
        if (found := _newest(earlier, message)) and created - found.created < _JUST_NOW_SECONDS:
            return found
    return None


def of_message(message: int, *, finished: bool = False) -> Experience | None:
    return _newest(f"message = ? AND {_ANSWERED}" if finished else "message = ?", message)


def unspent(among_last: int) -> list[Experience]:
    """Recent ones that went well or badly and have made no lesson."""
    recent = "experiences.id > (SELECT max(id) FROM experiences) - ?"
    return _where(f"{recent} AND NOT spent AND outcome NOT IN ('unfinished', 'answered', 'interrupted')", among_last)


def spend(ids: Iterable[int]) -> None:
    with transaction() as db:
        db.executemany("UPDATE experiences SET spent = 1 WHERE id = ?", [(each,) for each in ids])


def set_outcome(experience: int, outcome: Outcome, rating: int | None = None) -> None:
    sql = "UPDATE experiences SET outcome = ?, rating = coalesce(?, rating) WHERE id = ?"
    execute(sql, (outcome, rating, experience))


def ratings_with(lesson: int, limit: int) -> list[int]:
    """Of the latest answers that followed the lesson. A rating whose comment made a lesson has another cause."""
    return column(
        "SELECT rating FROM experiences JOIN lesson_uses ON experience = id WHERE lesson = ? AND rating IS NOT NULL"
        " AND NOT EXISTS (SELECT 1 FROM feedback JOIN evidence ON evidence.feedback = feedback.id"
        " WHERE feedback.experience = experiences.id) ORDER BY id DESC LIMIT ?",
        (lesson, limit),
    )


def ratings(limit: int, before: float = float("inf")) -> list[int]:
    """The latest, the oldest first."""
    sql = "SELECT rating FROM experiences WHERE rating IS NOT NULL AND created < ? ORDER BY id DESC LIMIT ?"
    return column(sql, (before, limit))[::-1]


def outcomes(among_last: int) -> list[Outcome]:
    return column("SELECT outcome FROM experiences ORDER BY id DESC LIMIT ?", (among_last,))


def tool_runs(among_last: int, since: float = 0) -> list[ToolRun]:
    """The newest first."""
    rows = query(
        "SELECT tool, status, failure, error, runs.seconds FROM"
        " (SELECT rowid AS position, * FROM tool_runs ORDER BY rowid DESC LIMIT ?) AS runs"
        " JOIN experiences ON id = experience WHERE created > ? ORDER BY position DESC",
        (among_last, since),
    )
    return [ToolRun(*row) for row in rows]


def add_feedback(feedback: Feedback) -> Feedback:
    fields = structs.asdict(feedback) | {"id": None, "text": redact(feedback.text), "created": time.time()}
    with transaction():
        added = insert("feedback", **fields)
        link(Record("feedback", added), records(message=feedback.message, experience=feedback.experience))
    return structs.replace(feedback, id=added)


def recent_feedback(limit: int) -> list[Feedback]:
    sql = "SELECT text, rating, sentiment, topic, experience, message, id FROM feedback ORDER BY id DESC LIMIT ?"
    return [Feedback(*row) for row in query(sql, (limit,))]


def drop_feedback_in(message: int) -> None:
    execute("DELETE FROM feedback WHERE message = ?", (message,))


def _begun(conversation: str) -> dict[str, object]:
    return {"conversation": conversation, "seconds": 0, "outcome": "unfinished", "created": time.time()}


def _where(condition: str, *values: object, limit: int = -1) -> list[Experience]:
    """The newest first."""
    rows = query(f"{_SELECT} WHERE {condition} ORDER BY experiences.id DESC LIMIT {limit}", values)
    return [Experience(**{**row, "tools": tuple((row["tools"] or "").split())}) for row in rows]


def _newest(condition: str, *values: object) -> Experience | None:
    return next(iter(_where(condition, *values, limit=1)), None)
