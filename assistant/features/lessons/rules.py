"""Making lessons of the standing orders that a model has found in the user's words.

A lesson is told to the model with every later request, so no model writes one. Its text is the user's own words, or a
sentence of ours around a checked value.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Literal

from msgspec import Meta, Struct

from assistant.core.events import Notice
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.currency.names import currency_code
from assistant.features.lessons import experiences
from assistant.features.lessons import store as lessons
from assistant.features.lessons.experiences import Feedback
from assistant.features.lessons.guidance import UNITS
from assistant.features.lessons.learning import learn, learn_route
from assistant.features.lessons.matching import fitting
from assistant.features.lessons.store import Evidence, Lesson, Source
from assistant.phrases import say
from assistant.text.terms import is_quoted, share_found, terms

_MOST_RIVALS = 8
_CLAUSE = re.compile(r".+?(?:[,;.!?]\s+|[，；。！？\n]\s*|$)", re.DOTALL)

Short = Annotated[str, Meta(max_length=40)]


class Rule(Struct, frozen=True, omit_defaults=True):
    quote: Annotated[str, Meta(max_length=300)]
    about: Literal[
        "too_long", "too_short", "style", "content", "permission", "units", "language", "currency", "home_city", "tool"
    ]
    value: Short = ""
    topic: Short = ""
    replaces: Annotated[tuple[int, ...], Meta(max_length=3)] = ()


def rivals_of(text: str) -> list[Lesson]:
    """The lessons that the text may contradict, oldest first."""
    found = dict.fromkeys([*fitting(text), *lessons.recent(_MOST_RIVALS * 4, active_only=True)])
    return sorted([each for each in found if each.is_an_order][:_MOST_RIVALS], key=lambda each: each.id)


def numbered(message: str, known: Sequence[str] = ()) -> str:
    """The question for a model. `replaces` refers to its numbers."""
    return "\n".join([*(f"Known {number}: {text}" for number, text in enumerate(known, 1)), f"Message: {message}"])


def learn_rules(
    turn: Turn, rules: Sequence[Rule], text: str, rivals: Sequence[Lesson], comment: Feedback | None = None
) -> list[Lesson]:
    """Those that are really in the text, which is the turn's message or else the `comment`'s."""
    source: Source = "feedback" if comment else "correction"
    learnt: list[Lesson | None] = []
    for rule in rules:
        if not (said := _clauses_with(rule.quote, text)):
            continue
        evidence = [Evidence(said, None, comment.id) if comment else Evidence(said, turn.message_id)]
        if rule.about == "permission":
            turn.emit(Notice(say("lessons.not_approvals"), warning=True))
        elif rule.about == "tool":
            asked = experiences.by_id(comment.experience) if comment else experiences.before(turn.message_id)
            if asked and rule.value not in asked.tools:
                learnt.append(learn_route(asked, rule.value, source, evidence, turn.emit))
        else:
            scope = rule.topic if share_found(terms(rule.topic), text) == 1 else ""
            subject, value, words = _setting(rule, said) or ("", "", said)
            # A rule for one topic is an exception to a general one, and does not end it.
            replaced = [old for n, old in enumerate(rivals, 1) if n in rule.replaces and (old.scope or not scope)]
            learnt.append(learn(Lesson(words, source, subject, value, scope), evidence, turn.emit, replaces=replaced))
    return list(filter(None, learnt))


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
        case "too_long" | "too_short" if not any(character.isdigit() for character in said):
            length = "brief" if rule.about == "too_long" else "detailed"
            return "length", length, say(f"lessons.length_{length}")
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
