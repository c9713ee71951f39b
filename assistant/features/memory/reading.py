"""Reading each message for facts and lessons. The model finds and words them; code checks them.

The model first says what kind of message it is. Offered a list to fill in for every message, a small one fills it in.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated, Literal

from msgspec import Meta, Struct

from assistant.core.budget import tokens
from assistant.core.events import Notice
from assistant.core.model import Request
from assistant.core.structured import structured, with_examples
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Failure
from assistant.features.lessons.rules import Short, is_replaced, learn_rules, note_complaint, numbered
from assistant.features.lessons.store import evidence_for
from assistant.features.memory import store as memories
from assistant.features.memory.facts import holds_secret, save_fact
from assistant.features.memory.recall import facts_near
from assistant.features.memory.search import index_some
from assistant.features.memory.store import Memory, Passage
from assistant.prompts import prompt
from assistant.store import conversations, erasure, summaries
from assistant.store.derivations import sources_of
from assistant.text.dates.reading import read_when
from assistant.text.words import is_quoted, names_in, share_found, terms

_MOST_TOKENS_READ = 1000  # A longer message is material to work on, and mostly someone else's words.
_MOST_UNREAD = 5
_TOKENS_FOR_EACH_KNOWN = 120
_EXCHANGES_BACK = 3
_SAME_WORDS = 0.5

Sentence = Annotated[str, Meta(max_length=300)]


class Sorted(Struct, frozen=True):
    kind: Literal[
        "personal_fact", "fact_then_question", "standing_rule", "fact_and_rule", "question", "task", "chat", "complaint"
    ] = "chat"


class Fact(Struct, frozen=True, omit_defaults=True):
    quote: Sentence
    lasting: bool
    fact: Sentence
    home: Short = ""
    day: Short = ""
    matters_for: Short = ""
    replaces: Annotated[tuple[int, ...], Meta(max_length=3)] = ()


class Facts(Struct, frozen=True):
    facts: Annotated[tuple[Fact, ...], Meta(max_length=6)]


def taught() -> list[Request]:
    return [with_examples(prompt("memory.kinds"), _KINDS), with_examples(prompt("memory.facts"), _FACTS)]


def read_message(turn: Turn) -> None:
    """The job. It also reads the facts that were given by command, for what they replace."""
    if turn.settings.memory.learn and turn.settings.memory.recall:
        for fact in memories.unread(_MOST_UNREAD):
            with suppress(Failure):  # It stays unread, and must not keep the message from being read.
                _read_given(turn, fact)
    erasures, message = erasure.count(), conversations.message(turn.message_id)
    passage = memories.fetch([turn.message_id]).get(turn.message_id)
    if not (message and passage and message.origin == "user"):
        return
    kind = _kind_of(turn, message.text) if 0 < tokens(message.text) <= _longest(turn) else "task"
    own = memories.from_message(message.id)
    with erasure.unless_since(erasures):
        if kind not in ("personal_fact", "fact_then_question", "chat"):
            memories.mark_request(message.id)
        if kind == "complaint":
            note_complaint(turn, message.text)
    if kind in ("standing_rule", "fact_and_rule"):
        orders = [each.text for lesson in learn_rules(turn, message.text) for each in evidence_for(lesson.id)]
        own = [fact for fact in own if not _drop_if_an_order(fact, orders)]
    if kind in ("personal_fact", "fact_then_question", "fact_and_rule", "complaint") and turn.settings.memory.learn:
        _learn_facts(turn, passage, own, erasures, corrections_only=kind == "complaint")


def _drop_if_an_order(fact: Memory, orders: list[str]) -> bool:
    """What the `remember` tool has just taken for a fact may be a lesson now, and would outlast it."""
    is_one = len(sources_of(fact.record)) == 1 and any(_say_the_same(fact.text, each) for each in orders)
    if is_one:
        erasure.delete(fact.record)
    return is_one


def _kind_of(turn: Turn, text: str) -> str:
    """Most messages need no more than this, which is a handful of tokens."""
    return structured(turn, Sorted, prompt("memory.kinds"), text, purpose="memory", examples=_KINDS, max_tokens=20).kind


def _facts_in(turn: Turn, text: str, known: Sequence[Memory]) -> list[tuple[Fact, list[Memory]]]:
    """Those that are really in the text, each with the known facts that it replaces."""
    question = numbered(text, [each.text for each in known])
    found = structured(turn, Facts, prompt("memory.facts"), question, purpose="memory", examples=_FACTS, max_tokens=400)
    stated = (each for each in found.facts if each.lasting and is_quoted(each.quote, text))
    return [
        (each, [old for n, old in enumerate(known, 1) if n in each.replaces and is_replaced(turn, old.text, text)])
        for each in stated
        if not holds_secret(f"{each.quote} {each.fact}")
    ]


def _learn_facts(turn: Turn, message: Passage, own: list[Memory], erasures: int, *, corrections_only: bool) -> None:
    known = _known(turn, message.text, message.created, _just_learnt(turn))
    said_at = datetime.fromtimestamp(message.created, turn.settings.zone())
    found = _facts_in(turn, message.text, known) if known or not corrections_only else []
    with erasure.unless_since(erasures):
        for each, replaced in found:
            if replaced or not corrections_only:
                text = _dated(_worded(each, message.text, known), each.day, said_at)
                _keep(turn, each, text, replaced, own, said_at)
    index_some(turn.cancel)


def _read_given(turn: Turn, fact: Memory) -> None:
    erasures, known = erasure.count(), _known(turn, fact.text, fact.created)
    found = _facts_in(turn, fact.text, known) if tokens(fact.text) <= _longest(turn) else []
    with erasure.unless_since(erasures):
        memories.mark_read(fact)
        for each, replaced in found:
            if replaced:
                turn.emit(Notice(str(save_fact(fact.text, turn.now(), replaces=replaced))))
            _annotate(fact, each)


def _keep(turn: Turn, found: Fact, text: str, replaced: list[Memory], own: list[Memory], now: datetime) -> None:
    """`own` are the facts that the `remember` tool took from this message. One that says the same stands for this."""
    twin = next((each for each in own if _say_the_same(each.text, text)), None)
    if twin and not replaced:
        fact = twin
    else:
        saved = save_fact(text, now, turn.message_id, [*replaced, *filter(None, [twin])])
        if saved.is_new or saved.replaced:
            turn.emit(Notice(str(saved)))
        fact = saved.fact
    _annotate(fact, found)


def _annotate(fact: Memory, found: Fact) -> None:
    memories.set_home(fact, found.home if is_quoted(found.home, found.quote) else "")
    memories.set_occasions(fact, found.matters_for)


def _say_the_same(first: str, second: str) -> bool:
    return max(share_found(terms(first), second), share_found(terms(second), first)) > _SAME_WORDS


def _worded(found: Fact, message: str, known: Sequence[Memory]) -> str:
    """The model's wording, unless it has a name, a number or many words that it was not given."""
    given = " ".join([message, *(each.text for each in known)])
    is_faithful = share_found(terms(found.fact), given) >= _SAME_WORDS and names_in(found.fact) <= terms(given)
    return found.fact if is_faithful else found.quote


def _dated(fact: str, day: str, now: datetime) -> str:
    """With a date in place of a word such as "tomorrow", which will mean nothing in a month."""
    with suppress(BadArguments):
        if day and day in fact:
            when, later = read_when(day, now), read_when(day, now + timedelta(days=40))
            is_relative = (when.day.month, when.day.day) != (later.day.month, later.day.day)
            if is_relative and not when.rule and (when.last_day - when.day).days < 7:
                start = f"{when.start:%Y-%m-%d %H:%M}" if when.timed else str(when.day)
                return fact.replace(day, start if when.last_day == when.day else f"{start} – {when.last_day}", 1)
    return fact


def _known(turn: Turn, text: str, said: float, recent: Sequence[Memory] = ()) -> list[Memory]:
    """The earlier facts that the text may change or refer to, oldest first."""
    found = dict.fromkeys([*recent[-2:], *memories.among(each.record for each in facts_near(text))])
    earlier = [each for each in found if each.created < said]
    return sorted(earlier[: turn.model.profile.room // _TOKENS_FOR_EACH_KNOWN], key=lambda each: each.id)


def _just_learnt(turn: Turn) -> list[Memory]:
    """From the last few exchanges, since "she" or "that" may mean one of these."""
    after = summaries.before_latest_exchanges(turn.conversation, _EXCHANGES_BACK)
    earlier = (each for each in conversations.messages(turn.conversation, after) if each.id < turn.message_id)
    return [fact for each in earlier for fact in memories.from_message(each.id) if fact.kind == "fact"]


def _longest(turn: Turn) -> int:
    return min(turn.model.profile.room, _MOST_TOKENS_READ)


_KINDS = [
    ("Which is faster, the ferry or the bridge?", Sorted("question")),
    ("I'm a welder and I have a bad knee. Any ideas for exercise?", Sorted("fact_then_question")),
    ("Write to my landlord that I am away until the 9th, and keep it polite", Sorted("task")),
    ("以后别用表情符号", Sorted("standing_rule")),
    ("I'm worn out, my bus was late again", Sorted("chat")),
    ("我们上个月搬到成都了", Sorted("personal_fact")),
    ("Make it warmer and drop the last line", Sorted("task")),
    ("I have 12 pens and give away 5. How many are left?", Sorted("question")),
    ("I think in Celsius", Sorted("standing_rule")),
    ("Yoga is at six from now on", Sorted("task")),
    ("oops, my shoes are 42, not 44", Sorted("personal_fact")),
    ("Never wash wool in hot water, right?", Sorted("question")),
    ("Put this in Italian: I am a pilot and I love opera", Sorted("task")),
    ("Your replies are too stiff", Sorted("standing_rule")),
    ("No, that's not the one I wanted", Sorted("complaint")),
    ("我的生日是哪天？", Sorted("question")),
    ("My uncle keeps goats", Sorted("personal_fact")),
    ("我有高血压，能喝咖啡吗？", Sorted("fact_then_question")),
    ("Hi there! It's Lars here, and my wife is coeliac", Sorted("personal_fact")),
    ("Thanks, good night!", Sorted("chat")),
    ("I'm a nurse. Always answer without jargon", Sorted("fact_and_rule")),
    ("My friend Mo must avoid salt. He turns 60 on 9 June", Sorted("personal_fact")),
    ("改得活泼一些", Sorted("task")),
    ("What's 7% of 310?", Sorted("question")),
    ("make it less chatty", Sorted("task")),
]
_FACTS = [
    (numbered(message, known), Facts(facts))
    for message, known, facts in (
        (
            "I'm Bo, a welder with a bad knee. Tired today. Any tips?",
            [],
            (
                Fact("I'm Bo", True, "My name is Bo"),
                Fact("a welder", True, "I am a welder"),
                Fact("a bad knee", True, "I have a bad knee", matters_for="exercise, sport"),
                Fact("Tired today", False, "I am tired"),
            ),
        ),
        (
            "我们上个月搬到成都了",
            ["我养了一只猫", "我住在西安"],
            (Fact("我们上个月搬到成都了", True, "我住在成都", home="成都", replaces=(2,)),),
        ),
        (
            "My younger brother is called Tom. He gets married tomorrow",
            ["My brother is called Raj"],
            (
                Fact("My younger brother is called Tom", True, "My younger brother is called Tom"),
                Fact("He gets married tomorrow", True, "My brother Tom gets married tomorrow", day="tomorrow"),
            ),
        ),
        (
            "oops, it's 42, not 44",
            ["My shoe size is 44"],
            (Fact("it's 42, not 44", True, "My shoe size is 42", replaces=(1,)),),
        ),
        (
            "I'm gluten-free these days",
            [],
            (Fact("I'm gluten-free", True, "I am gluten-free", matters_for="meals, recipes"),),
        ),
        (
            "traded the Golf in for a Tesla",
            ["My car is a Golf"],
            (Fact("traded the Golf in for a Tesla", True, "My car is a Tesla", replaces=(1,)),),
        ),
        ("我姓陈，是厨师", [], (Fact("我姓陈", True, "我姓陈"), Fact("是厨师", True, "我是厨师"))),
        ("我也不吃羊肉", ["我不吃香菜"], (Fact("我也不吃羊肉", True, "我不吃羊肉", matters_for="meals, recipes"),)),
    )
]
