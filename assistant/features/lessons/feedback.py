"""Feedback on an answer: it is stored with its turn, and what lasts of it becomes a lesson."""

from typing import Annotated

from msgspec import Meta, Struct, structs

from assistant.core.events import Notice
from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.errors import Failure, Misuse
from assistant.features.lessons import experiences
from assistant.features.lessons.experience import learn_from_outcomes
from assistant.features.lessons.experiences import Experience, Feedback, Sentiment, Topic
from assistant.features.lessons.learning import retire_harmful
from assistant.features.lessons.rules import Rule, learn_rules, numbered, rivals_of
from assistant.features.lessons.store import Lesson
from assistant.phrases import say
from assistant.prompts import prompt

_LONGEST_COMMENT = 4000


class Comment(Struct, frozen=True, omit_defaults=True):
    topic: Topic = "general"
    sentiment: Sentiment = "neutral"
    rules: Annotated[tuple[Rule, ...], Meta(max_length=3)] = ()


class Heard(Struct, frozen=True):
    feedback: Feedback
    lessons: list[Lesson]


_EXAMPLES = [
    (numbered("the date is wrong"), Comment("accuracy", "negative")),
    (numbered("way too wordy"), Comment("length", "negative", (Rule("way too wordy", "too_long"),))),
    (numbered("很清楚，谢谢"), Comment("clarity", "positive")),
    (
        numbered("Stiff. Talk to me like a friend", ["Be formal."]),
        Comment("tone", "negative", (Rule("Talk to me like a friend", "style", replaces=(1,)),)),
    ),
]


def give_feedback(turn: Turn, about: Experience | None, text: str, rating: int | None) -> Heard:
    """Feedback by command, on an answer or in general. It is stored even if no model can read it."""
    turn.require_storage()
    text = text.strip()
    if not (text or rating) or len(text) > _LONGEST_COMMENT:
        raise Misuse(say("lessons.bad_feedback", characters=_LONGEST_COMMENT))
    rivals = rivals_of(text) if text else []
    comment = _read(turn, text, rivals) if text else Comment()
    if rating and rating != 3:
        comment = structs.replace(comment, sentiment="positive" if rating > 3 else "negative")
    stored = experiences.add_feedback(
        Feedback(text, rating, comment.sentiment, comment.topic, about.id if about else None)
    )
    learnt = learn_rules(turn, comment.rules, text, rivals, stored)
    if about and (rating or comment.sentiment == "negative"):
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


def _read(turn: Turn, text: str, rivals: list[Lesson]) -> Comment:
    instructions = prompt("lessons.comment", rules=prompt("lessons.rules"))
    question = numbered(text, [str(each) for each in rivals])
    try:
        return structured(turn, Comment, instructions, question, purpose="learning", examples=_EXAMPLES, max_tokens=250)
    except Failure as failure:
        turn.emit(Notice(say("lessons.not_studied", reason=failure), warning=True))
        return Comment()
