"""Picking lasting facts out of what the user said. A model only chooses among the user's own clauses."""

from typing import Literal

from msgspec import Struct

from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.features.memory import store as memories
from assistant.features.memory.facts import is_lesson, related, save_fact
from assistant.features.memory.statements import statements
from assistant.features.memory.store import Memory
from assistant.features.memory.topics import is_certain, topic_of
from assistant.prompts import prompt
from assistant.store import conversations, derivations, jobs
from assistant.store.database import transaction
from assistant.store.derivations import Record

_MOST_JUDGED = 5
_MOST_SHOWN = 8


class Judgement(Struct, frozen=True):
    kind: Literal["profile", "passing"]


class Lasting(Struct, frozen=True):
    statement: int
    replaces: list[int]


class Choice(Struct, frozen=True):
    lasting: list[Lasting] = []


_EXAMPLES = [
    (statement, Judgement("profile" if lasts else "passing"))
    for statement, lasts in (
        ("I teach chemistry at a secondary school", True),
        ("I spilled tea on my desk", False),
        ("My laptop is making a weird noise", False),
        ("My husband is a pilot", True),
        ("I'm a little stressed right now", False),
        ("I drive a red Fiat", True),
        ("I have asthma", True),
        ("I have a headache", False),
        ("I'm writing an email to my landlord", False),
        ("We go sailing every summer", True),
        ("I ran the command twice", False),
        ("I'm learning Portuguese", True),
    )
]


def save_plain_facts(turn: Turn) -> None:
    """Those that need no model. It takes a millisecond or two, so their quiet line can follow the answer at once."""
    _save(turn, {each: [] for each in _unsaved(turn) if is_certain(topic_of(each))})


def learn_facts(turn: Turn) -> None:
    """The job."""
    save_plain_facts(turn)
    if doubtful := [each for each in _unsaved(turn) if not is_certain(topic_of(each))][:_MOST_JUDGED]:
        _save(turn, (_judged_singly if turn.model.profile.small else _judged_together)(turn, doubtful))


def _unsaved(turn: Turn) -> list[str]:
    message = conversations.message(turn.message_id)
    if not (message and message.origin == "user" and turn.settings.memory.learn):
        return []
    saved = {each.text for each in memories.among(derivations.derived_from(Record("message", message.id)))}
    return [each for each in statements(message.text) if each not in saved and not is_lesson(each, message.id)]


def _save(turn: Turn, facts: dict[str, list[Memory]]) -> None:
    for text, replaces in facts.items():
        with transaction():
            if text in _unsaved(turn):  # It may have been forgotten while the model thought.
                saved = save_fact(text, turn.now(), turn.message_id, replaces)
                if saved.outcome != "known":
                    jobs.post_notice(turn.message_id, str(saved))


def _judged_singly(turn: Turn, said: list[str]) -> dict[str, list[Memory]]:
    def lasts(statement: str) -> bool:
        instructions = prompt("memory.facts_small")
        judged = structured(
            turn, Judgement, instructions, statement, purpose="memory", examples=_EXAMPLES, max_tokens=16
        )
        return judged.kind == "profile"

    return {each: [] for each in said if lasts(each)}


def _judged_together(turn: Turn, said: list[str]) -> dict[str, list[Memory]]:
    """A larger model can also tell which known facts the new ones contradict."""
    known = dict(enumerate(dict.fromkeys(fact for each in said for fact in related(each)[:_MOST_SHOWN]), 1))
    numbered = dict(enumerate(said, 1))
    question = prompt(
        "memory.facts_question",
        statements="\n".join(f"{number}. {text}" for number, text in numbered.items()),
        known="\n".join(f"{number}. {fact.text}" for number, fact in known.items()) or "(none)",
    )
    return {
        numbered[each.statement]: [known[number] for number in each.replaces if number in known]
        for each in structured(turn, Choice, prompt("memory.facts"), question, purpose="memory").lasting
        if each.statement in numbered
    }
