"""The one reading of each message, for facts and lessons. The model finds and words them; code checks them."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Annotated, Literal

from msgspec import Meta, Struct

from assistant.core.budget import tokens
from assistant.core.events import Notice
from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Passing
from assistant.features.lessons.feedback import note_complaint
from assistant.features.lessons.rules import Rule, Short, learn_rules, numbered, rivals_of
from assistant.features.lessons.store import Lesson
from assistant.features.memory import passages
from assistant.features.memory import store as memories
from assistant.features.memory.facts import holds_secret, save_fact
from assistant.features.memory.indexing import index_some
from assistant.features.memory.recall import facts_near
from assistant.features.memory.store import Memory
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.store import conversations, erasure, summaries
from assistant.store.database import transaction
from assistant.text.dates.reading import read_when
from assistant.text.terms import is_quoted, names_in, share_found, terms

_MOST_TOKENS_READ = 1000  # A longer message is material to work on, and mostly someone else's words.
_MOST_UNREAD = 5
_TOKENS_FOR_EACH_KNOWN = 120
_EXCHANGES_BACK = 3
_SAME_WORDS = 0.5

Sentence = Annotated[str, Meta(max_length=300)]


class Fact(Struct, frozen=True, omit_defaults=True):
    quote: Sentence
    fact: Sentence
    home: Short = ""
    day: Short = ""
    replaces: Annotated[tuple[int, ...], Meta(max_length=3)] = ()


class Reading(Struct, frozen=True, omit_defaults=True):
    """With its defaults left out, the usual reading is a handful of tokens."""

    kind: Literal["fact", "rule", "question", "request", "remark", "complaint"] | None = None
    facts: Annotated[tuple[Fact, ...], Meta(max_length=6)] = ()
    rules: Annotated[tuple[Rule, ...], Meta(max_length=3)] = ()


def read_message(turn: Turn) -> None:
    """The job. It also reads the facts that were given by command, for what they replace."""
    if turn.settings.memory.learn and turn.settings.memory.recall:
        for fact in memories.unread(_MOST_UNREAD):
            _read_given(turn, fact)
    erasures, message = erasure.count(), conversations.message(turn.message_id)
    if not message or message.origin != "user":
        return
    if not 0 < tokens(message.text) <= _longest(turn):
        passages.mark_request(message.id)
        return
    said_at = datetime.fromtimestamp(passages.fetch([message.id])[message.id].created, turn.settings.zone())
    own = memories.from_message(message.id)
    known, lessons = _known(turn, message.text, own, _just_learnt(turn)), rivals_of(message.text)
    reading = read(turn, message.text, known, lessons)
    with transaction():
        _require_nothing_forgotten(erasures)
        if reading.kind == "complaint":
            note_complaint(turn, message.text)
        learnt = learn_rules(turn, reading.rules, message.text, lessons)
        if reading.rules or (not reading.facts and reading.kind in ("question", "request", "complaint")):
            passages.mark_request(message.id)
        if learnt and not reading.facts:
            _drop_orders(own, [each.quote for each in reading.rules])
        for found in reading.facts if turn.settings.memory.learn else ():
            if is_quoted(found.quote, message.text) and not holds_secret(f"{found.quote} {found.fact}"):
                text = _dated(_worded(found, message.text, known), found.day, said_at)
                _keep(turn, found, text, _replaced(found, known, len(lessons)), own, said_at)
    if reading.facts:
        index_some(turn.cancel)


def read(turn: Turn, text: str, known: Sequence[Memory] = (), lessons: Sequence[Lesson] = ()) -> Reading:
    """The lessons come first, as they seldom change and so stay cached."""
    question = numbered(text, [*map(str, lessons), *(each.text for each in known)])
    instructions = prompt("memory.reading", rules=prompt("lessons.rules"))
    return structured(turn, Reading, instructions, question, purpose="memory", examples=_EXAMPLES, max_tokens=400)


def _read_given(turn: Turn, fact: Memory) -> None:
    erasures, known = erasure.count(), _known(turn, fact.text, [fact], [])
    found = read(turn, fact.text, known).facts if tokens(fact.text) <= _longest(turn) else ()
    with transaction():
        _require_nothing_forgotten(erasures)
        memories.mark_read(fact)
        for each in found:
            if older := [old for old in _replaced(each, known, 0) if old.id < fact.id]:
                turn.emit(Notice(str(save_fact(fact.text, turn.now(), replaces=older))))
            memories.set_home(fact, each.home if is_quoted(each.home, fact.text) else "")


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
    memories.set_home(fact, found.home if is_quoted(found.home, found.quote) else "")


def _drop_orders(own: list[Memory], quotes: list[str]) -> None:
    """What the `remember` tool took for a fact is a lesson now, and would outlast it."""
    for fact in own:
        if any(_say_the_same(fact.text, quote) for quote in quotes):
            erasure.delete(fact.record)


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


def _replaced(found: Fact, known: Sequence[Memory], lessons: int) -> list[Memory]:
    """The known facts are numbered on from the lessons."""
    return [fact for number, fact in enumerate(known, lessons + 1) if number in found.replaces]


def _known(turn: Turn, text: str, apart_from: list[Memory], recent: list[Memory]) -> list[Memory]:
    """The facts that the text may change or refer to, oldest first."""
    found = dict.fromkeys([*recent[-2:], *memories.among(each.record for each in facts_near(text))])
    others = [each for each in found if each not in apart_from]
    return sorted(others[: turn.model.profile.room // _TOKENS_FOR_EACH_KNOWN], key=lambda each: each.id)


def _just_learnt(turn: Turn) -> list[Memory]:
    """From the last few exchanges, since "she" or "that" may mean one of these."""
    after = summaries.before_latest_exchanges(turn.conversation, _EXCHANGES_BACK)
    earlier = (each for each in conversations.messages(turn.conversation, after) if each.id < turn.message_id)
    return [fact for each in earlier for fact in memories.from_message(each.id) if fact.kind == "fact"]


def _longest(turn: Turn) -> int:
    return min(turn.model.profile.room, _MOST_TOKENS_READ)


def _require_nothing_forgotten(erasures: int) -> None:
    """What the model was shown may be gone by now. The job is then run again."""
    if erasure.count() != erasures:
        raise Passing(say("memory.forgotten_meanwhile"))


_EXAMPLES = [
    (numbered("Which is faster, the ferry or the bridge?"), Reading("question")),
    (
        numbered("I'm a welder and I have a bad knee. Any ideas for exercise?"),
        Reading("fact", (Fact("I'm a welder", "I am a welder"), Fact("I have a bad knee", "I have a bad knee"))),
    ),
    (numbered("Write to my landlord that I am away until the 9th, and keep it polite"), Reading("request")),
    (numbered("以后别用表情符号"), Reading("rule", rules=(Rule("以后别用表情符号", "style"),))),
    (numbered("I'm worn out, my bus was late again"), Reading("remark")),
    (
        numbered("我们上个月搬到成都了", ["我住在西安", "我养了一只猫"]),
        Reading("fact", (Fact("我们上个月搬到成都了", "我住在成都", home="成都", replaces=(1,)),)),
    ),
    (numbered("Make it shorter and move the call to 3"), Reading("request")),
    (
        numbered("My younger brother Tom lives in Leeds", ["My brother is called Raj"]),
        Reading("fact", (Fact("My younger brother Tom lives in Leeds", "My younger brother Tom lives in Leeds"),)),
    ),
    (numbered("小王有12支笔，我有5支，一共几支？"), Reading("question")),
    (
        numbered("I think in Celsius. For legal questions, always name the law."),
        Reading(
            "rule",
            rules=(
                Rule("I think in Celsius", "units", "celsius"),
                Rule("For legal questions, always name the law", "content", topic="legal questions"),
            ),
        ),
    ),
    (numbered("No, I meant the other file"), Reading("complaint")),
    (
        numbered("oops, it's 42, not 44", ["My shoe size is 44"]),
        Reading("fact", (Fact("it's 42, not 44", "My shoe size is 42", replaces=(1,)),)),
    ),
    (numbered("Never wash wool in hot water, right?"), Reading("question")),
]
