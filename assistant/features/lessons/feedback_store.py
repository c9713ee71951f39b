"""What the user said about answers."""

import time
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct, structs

from assistant.config.keys import redact
from assistant.store.database import query, transaction
from assistant.store.derivations import Record, link

Sentiment = Literal["positive", "neutral", "negative"]


class Feedback(Struct, frozen=True):
    text: str
    rating: int | None
    sentiment: Sentiment
    topic: str
    wish: str = ""
    """What it asked of that one answer, as SUBJECT=VALUE."""
    experience: int | None = None
    message: int | None = None
    """Set when it was said in plain talk."""
    id: int = 0


def add(feedback: Feedback) -> Feedback:
    fields = structs.asdict(feedback) | {"text": redact(feedback.text), "created": time.time()}
    with transaction() as db:
        added = db.execute(
            "INSERT INTO feedback (text, rating, sentiment, topic, wish, experience, message, created)"
            " VALUES (:text, :rating, :sentiment, :topic, :wish, :experience, :message, :created) RETURNING id",
            fields,
        ).fetchone()["id"]
        sources = {"message": feedback.message, "experience": feedback.experience}
        link(Record("feedback", added), [Record(kind, each) for kind, each in sources.items() if each])
    return structs.replace(feedback, id=added)


def recent(limit: int) -> list[Feedback]:
    sql = "SELECT text, rating, sentiment, topic, wish, experience, message, id FROM feedback ORDER BY id DESC LIMIT ?"
    return [Feedback(*row) for row in query(sql, (limit,))]


def clear_wishes(ids: Iterable[int]) -> None:
    with transaction() as db:
        db.executemany("UPDATE feedback SET wish = '' WHERE id = ?", [(each,) for each in ids])
