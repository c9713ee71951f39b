"""Feedback on an answer: it is stored with its turn, and what lasts of it becomes a lesson."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import Struct

from assistant.core.events import Notice
from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.errors import Failure, Misuse
from assistant.features.lessons import experiences
from assistant.features.lessons.experience import learn_from_outcomes
from assistant.features.lessons.experiences import Experience, Feedback, Sentiment, Topic
from assistant.features.lessons.learning import retire_harmful
from assistant.features.lessons.rules import learn_rules
from assistant.features.lessons.store import Lesson
from assistant.phrases import say
from assistant.prompts import prompt

_LONGEST_COMMENT = 4000


class Comment(Struct, frozen=True):
    topic: Topic
    sentiment: Sentiment
    for_later_answers: bool


class Heard(Struct, frozen=True):
    feedback: Feedback
    lessons: list[Lesson]


_UNREAD = Comment("general", "neutral", False)
_EXAMPLES = [
    ("the date is wrong", Comment("accuracy", "negative", False)),
    ("way too wordy", Comment("length", "negative", True)),
    ("很清楚，谢谢", Comment("clarity", "positive", False)),
    ("I'd rather have a table", Comment("format", "neutral", True)),
]


def give_feedback(turn: Turn, about: Experience | None, text: str, rating: int | None) -> Heard:
    """Feedback by command, on an answer or in general. It is stored even if no model can read it."""
    turn.require_storage()
    text = text.strip()
    if not (text or rating) or len(text) > _LONGEST_COMMENT:
        raise Misuse(say("lessons.bad_feedback", characters=_LONGEST_COMMENT))
    comment, learnt = _UNREAD, []
    with _excused(turn):
        if text:
            comment = structured(turn, Comment, prompt("lessons.comment"), text, purpose="learning", examples=_EXAMPLES)
    sentiment = comment.sentiment if rating in (None, 3) else "positive" if rating in (4, 5) else "negative"
    stored = experiences.add_feedback(Feedback(text, rating, sentiment, comment.topic, about.id if about else None))
    with _excused(turn):
        if comment.for_later_answers:
            learnt = learn_rules(turn, text, stored)
    if about and (rating or sentiment == "negative"):
        experiences.set_outcome(about.id, "rated" if rating else "corrected", rating)
        retire_harmful(about.id, turn.emit)
        learn_from_outcomes(about.id, turn.emit)
    if not learnt:
        turn.emit(Notice(say("lessons.noted" if about else "lessons.noted_in_general")))
    return Heard(stored, learnt)


def note_complaint(turn: Turn, text: str) -> None:
    """The turn's message says that the answer before it was wrong."""
    if about := experiences.before(turn.message_id):
        experiences.add_feedback(Feedback(text, None, "negative", "accuracy", about.id, turn.message_id))
        experiences.set_outcome(about.id, "corrected")


@contextmanager
def _excused(turn: Turn) -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        turn.emit(Notice(say("lessons.not_studied", reason=failure), warning=True))
