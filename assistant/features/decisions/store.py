"""Decisions, how they went, and what that teaches the next one."""

import sqlite3
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from textwrap import shorten
from typing import Literal

import msgspec
from msgspec import Struct, structs

from assistant.config.keys import redact
from assistant.core.messages import Origin
from assistant.errors import Misuse
from assistant.features.lessons import store as lessons
from assistant.features.lessons.guidance import fitting
from assistant.features.lessons.store import Evidence, Lesson
from assistant.phrases import say
from assistant.store.database import insert, query, transaction
from assistant.store.derivations import Record, derived_from, link, records

_MOST_SHOWN = 3
_LONGEST_OUTCOME = 500


class Criterion(Struct, frozen=True):
    name: str
    weight: float


class Score(Struct, frozen=True):
    criterion: str
    score: float
    """From 0 to 10."""
    reason: str
    by: Literal["model", "code"] = "model"


class Standing(Struct, frozen=True):
    option: str
    score: float
    scores: tuple[Score, ...]
    """In the order of the criteria."""
    breaks: tuple[str, ...] = ()
    """The hard constraints that rule it out."""


class Flip(Struct, frozen=True):
    """With the criterion's share of the weight moved to `weight`, `winner` would draw level and then win."""

    criterion: str
    weight: float
    winner: str


class Decision(Struct, frozen=True):
    question: str
    criteria: tuple[Criterion, ...]
    """Their weights add up to 1."""
    ranking: tuple[Standing, ...]
    choice: str | None
    """None when the constraints rule out every option."""
    runner_up: str | None
    confidence: float
    margin: float
    stability: float
    flip: Flip | None
    constraints: tuple[str, ...] = ()
    lessons: tuple[str, ...] = ()
    """What similar decisions taught."""
    id: int = 0
    origin: Origin = "user"
    outcome: str = ""
    time: datetime | None = None


def add(decision: Decision, message: int) -> Decision:
    """The decision as stored. `message` is the request that it came from, or 0."""
    # Lessons are left out, since a copy here would outlive forgetting them.
    detail = redact(msgspec.json.encode(structs.replace(decision, lessons=())).decode())
    with transaction():
        number = insert("decisions", origin=decision.origin, detail=detail, created=time.time())
        link(Record("decision", number), records(message=message))
        return structs.replace(find(str(number)), lessons=decision.lessons)


def find(decision_id: str) -> Decision:
    rows = query("SELECT * FROM decisions WHERE id = ?", (decision_id.removeprefix("#"),))
    if not rows:
        raise Misuse(say("decisions.not_found", id=decision_id))
    return _decision(rows[0])


def recent(limit: int) -> list[Decision]:
    return [_decision(row) for row in query("SELECT * FROM decisions ORDER BY id DESC LIMIT ?", (limit,))]


def _decision(row: sqlite3.Row) -> Decision:
    made = datetime.fromtimestamp(round(row["created"]), UTC).astimezone()
    stored = msgspec.json.decode(row["detail"], type=Decision)
    return structs.replace(stored, id=row["id"], outcome=row["outcome"], time=made)


def record_outcome(decision: Decision, text: str) -> Lesson:
    """The lesson keeps the user's own words, and replaces any that an earlier outcome of the decision gave."""
    text = " ".join(text.split())
    if not 0 < len(text) <= _LONGEST_OUTCOME:
        raise Misuse(say("decisions.bad_outcome", characters=_LONGEST_OUTCOME))
    question = shorten(decision.question, 120, placeholder="…").strip("…") or decision.question[:120]
    # A page may have had a hand in the question and the options, and its text may not become a lesson.
    if decision.origin == "user" and decision.choice:
        taught = say("decisions.lesson", question=question, choice=decision.choice[:80], outcome=text)
    else:
        taught = say("decisions.bare_lesson", outcome=text)
    scope = _scope(question, [each.option for each in decision.ranking])
    source = Record("decision", decision.id)
    with transaction() as db:
        db.execute("UPDATE decisions SET outcome = ? WHERE id = ?", (redact(text), decision.id))
        for earlier in derived_from(source):
            if earlier.kind == "lesson":
                lessons.set_status(earlier.id, "replaced")
        lesson = lessons.add(Lesson(taught, "decision", value=str(decision.id), scope=scope), [source])
        lessons.add_evidence(lesson.id, [Evidence(say("decisions.evidence", id=decision.id, outcome=text))])
    return lesson


def lessons_for(question: str, options: Sequence[str]) -> list[str]:
    """What similar decisions taught."""
    found = fitting(_scope(question, options)) + fitting(question)
    return list(dict.fromkeys(each.text for each in found if each.source == "decision"))[:_MOST_SHOWN]


def _scope(question: str, options: Sequence[str]) -> str:
    return f"{question} ({'; '.join(option[:40] for option in sorted(options))})"
