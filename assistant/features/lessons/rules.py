"""Reading what the user says about answers: feedback, and the standing orders that become lessons.

A lesson is told to the model with every later request, so no model writes one. Its text is the user's own words, or a
sentence of ours around a checked value.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Annotated, Literal

from msgspec import Meta, Struct

from assistant.core.events import Notice
from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Failure, Misuse
from assistant.features.currency.exchange import currency_code
from assistant.features.lessons import experiences
from assistant.features.lessons import store as lessons
from assistant.features.lessons.experiences import Experience, Feedback, Sentiment, Topic
from assistant.features.lessons.guidance import UNITS, fitting
from assistant.features.lessons.learning import learn, learn_from_outcomes, learn_route, retire_harmful
from assistant.features.lessons.store import Evidence, Lesson, Source
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.store import erasure
from assistant.text.words import is_quoted, share_found, terms

_MOST_RIVALS = 8
_CLAUSE = re.compile(r".+?(?:[,;.!?]\s+|[，；。！？\n]\s*|$)", re.DOTALL)

Short = Annotated[str, Meta(max_length=40)]
_LONGEST_COMMENT = 4000


class Rule(Struct, frozen=True, omit_defaults=True):
    quote: Annotated[str, Meta(max_length=300)]
    about: Literal[
        "once",
        "schedule",
        "length",
        "style",
        "content",
        "permission",
        "units",
        "language",
        "currency",
        "home_city",
        "tool",
    ]
    value: Short = ""
    topic: Short = ""
    replaces: Annotated[tuple[int, ...], Meta(max_length=3)] = ()


class Rules(Struct, frozen=True):
    rules: Annotated[tuple[Rule, ...], Meta(max_length=3)]


class Clash(Struct, frozen=True):
    effect: Literal["ends", "repeats", "adds"]


def numbered(message: str, known: Sequence[str] = ()) -> str:
    """The question for a model. `replaces` refers to its numbers."""
    return "\n".join([*(f"Known {number}: {text}" for number, text in enumerate(known, 1)), f"Message: {message}"])


_RULES = [
    (numbered(message, known), Rules(rules))
    for message, known, rules in (
        ("以后别用表情符号", ["Cite the page."], (Rule("以后别用表情符号", "style"),)),
        ("Yoga is at six from now on", [], (Rule("Yoga is at six from now on", "schedule"),)),
        (
            "I think in Celsius. For legal questions, always name the law.",
            [],
            (
                Rule("I think in Celsius", "units", "celsius"),
                Rule("For legal questions, always name the law", "content", topic="legal questions"),
            ),
        ),
        ("Make it warmer and drop the last line", [], (Rule("Make it warmer and drop the last line", "once"),)),
        ("Talk to me like a friend", ["Be formal."], (Rule("Talk to me like a friend", "style", replaces=(1,)),)),
        ("你的回答太啰嗦了", [], (Rule("你的回答太啰嗦了", "length"),)),
        ("Never go over three lines", [], (Rule("Never go over three lines", "length"),)),
        ("Always mention the risks", [], (Rule("Always mention the risks", "content"),)),
        ("keep it more casual", [], (Rule("keep it more casual", "once"),)),
        ("Always reply in Dutch", [], (Rule("Always reply in Dutch", "language", "Dutch"),)),
    )
]


_CLASHES = [
    ("Note: I have a kayak\nMessage: I have a canoe as well", Clash("adds")),
    ("Note: 我在读大学\nMessage: 我已经毕业了", Clash("ends")),
    ("Note: Be formal.\nMessage: Always give an analogy", Clash("adds")),
    ("Note: My shoe size is 44\nMessage: oops, it's 42", Clash("ends")),
    ("Note: 我有一个哥哥\nMessage: 我妹妹在学法语", Clash("adds")),
    ("Note: I teach art\nMessage: I'm an art teacher", Clash("repeats")),
    ("Note: Be formal.\nMessage: Talk to me like a friend", Clash("ends")),
]


def is_replaced(turn: Turn, note: str, message: str) -> bool:
    """A second look at one fact or lesson. Among several, a small model names one that is merely alike."""
    question = f"Note: {note}\nMessage: {message}"
    clash = structured(turn, Clash, prompt("lessons.clash"), question, purpose="learning", examples=_CLASHES)
    return clash.effect != "adds"


def learn_rules(turn: Turn, text: str, comment: Feedback | None = None) -> list[Lesson]:
    """Have the model read the text, which is the turn's message or else the `comment`'s."""
    erasures, rivals = erasure.count(), _rivals_of(text)
    question = numbered(text, list(map(str, rivals)))
    found = structured(
        turn, Rules, prompt("lessons.rules"), question, purpose="learning", examples=_RULES, max_tokens=250
    )
    lasting = [each for each in found.rules if each.about not in ("once", "schedule")]
    quoted = [(each, said) for each in lasting if (said := _clauses_with(each.quote, text))]
    named = {number for each, _ in quoted for number in each.replaces}
    ended = {n: old for n, old in enumerate(rivals, 1) if n in named and is_replaced(turn, str(old), text)}
    with erasure.unless_since(erasures):
        return list(dict.fromkeys(filter(None, [_learn(turn, *each, text, ended, comment) for each in quoted])))


def _learn(
    turn: Turn, rule: Rule, said: str, text: str, ended: dict[int, Lesson], comment: Feedback | None
) -> Lesson | None:
    source: Source = "feedback" if comment else "correction"
    evidence = [Evidence(said, None, comment.id) if comment else Evidence(said, turn.message_id)]
    if rule.about == "permission":
        turn.emit(Notice(say("lessons.not_approvals"), warning=True))
        return None
    if rule.about == "tool":
        asked = experiences.by_id(comment.experience) if comment else experiences.before(turn.message_id)
        if not asked or rule.value in asked.tools:
            return None
        return learn_route(asked, rule.value, source, evidence, turn.emit)
    scope = rule.topic if share_found(terms(rule.topic), text) == 1 else ""
    subject, value, words = _setting(rule, said) or ("", "", said)
    # A rule for one topic is an exception to a general one, and does not end it.
    replaced = [old for number, old in ended.items() if number in rule.replaces and (old.scope or not scope)]
    lesson = Lesson(said if scope else words, source, subject, value, scope)
    return learn(lesson, evidence, turn.emit, replaces=replaced)


def _rivals_of(text: str) -> list[Lesson]:
    """The lessons that the text may contradict, oldest first."""
    found = dict.fromkeys([*fitting(text), *lessons.recent(_MOST_RIVALS * 4, active_only=True)])
    return sorted([each for each in found if each.is_an_order][:_MOST_RIVALS], key=lambda each: each.id)


def _clauses_with(quote: str, text: str) -> str:
    """The fewest whole clauses that hold the quote, so that it cannot have lost a "never"; "" if none do."""
    if not is_quoted(quote, text):
        return ""
    clauses = _CLAUSE.findall(text)
    while is_quoted(quote, "".join(clauses[1:])):
        del clauses[0]
    while is_quoted(quote, "".join(clauses[:-1])):
        del clauses[-1]
    return " ".join("".join(clauses).split()).rstrip(",;，；")


def _setting(rule: Rule, said: str) -> tuple[str, str, str] | None:
    """The subject, value and sentence of a rule that code can check."""
    value = rule.value.strip()
    match rule.about:
        case "length":  # In the user's words: asked which way, a small model takes "too long" for a wish for long.
            return "length", said, say("lessons.length", words=said)
        case "units" if value.lower() in UNITS:
            return "units", value.lower(), say(f"lessons.units_{value.lower()}")
        case "language" if value.isalpha():
            return "language", value.title(), say("lessons.language", value=value.title())
        case "home_city" if is_quoted(value, said):
            return "home_city", value, say("lessons.home_city", value=value)
        case "currency" if value:
            with suppress(BadArguments):
                code = currency_code(value)
                return "currency", code, say("lessons.currency", value=code)
    return None


class Comment(Struct, frozen=True):
    topic: Topic
    sentiment: Sentiment
    for_later_answers: bool


class Heard(Struct, frozen=True):
    feedback: Feedback
    lessons: list[Lesson]


_UNREAD = Comment("general", "neutral", False)
_COMMENTS = [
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
            comment = structured(turn, Comment, prompt("lessons.comment"), text, purpose="learning", examples=_COMMENTS)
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
        experiences.drop_feedback_in(turn.message_id)  # A job that was paused starts again.
        experiences.add_feedback(Feedback(text, None, "negative", "accuracy", about.id, turn.message_id))
        experiences.set_outcome(about.id, "corrected")


@contextmanager
def _excused(turn: Turn) -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        turn.emit(Notice(say("lessons.not_studied", reason=failure), warning=True))
