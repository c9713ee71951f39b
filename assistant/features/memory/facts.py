"""Saving facts about the user: a restated one stays one, and a changed one supersedes the old."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct, structs

from assistant.core.messages import new_id
from assistant.errors import BadArguments, Refused
from assistant.features.lessons import store as lessons
from assistant.features.memory import passages
from assistant.features.memory import store as memories
from assistant.features.memory.comparison import outdates, remainder, restates
from assistant.features.memory.dates import with_dates
from assistant.features.memory.secrets import holds_secret
from assistant.features.memory.store import Memory
from assistant.features.memory.topics import place_in, topic_of
from assistant.phrases import say
from assistant.store import derivations
from assistant.store.database import transaction
from assistant.store.derivations import Record
from assistant.text.terms import news_in, search_words, share_found

_LONGEST_FACT = 2000
_MOST_COMPARED = 30


class Saved(Struct, frozen=True):
    fact: Memory
    outcome: Literal["new", "known", "changed"]

    def __str__(self) -> str:
        key = {"new": "memory.saved", "known": "memory.known", "changed": "memory.changed"}[self.outcome]
        return say(key, fact=self.fact.text)


def save_fact(text: str, now: datetime, message_id: int = 0, replaces: Sequence[Memory] = ()) -> Saved:
    """`message_id` is where the user said it. `replaces` adds to the facts that code can see it contradicts."""
    text = checked(text)
    topic = topic_of(text)
    # "I am 85 this year" would be no clearer with the year in it, and no longer an age.
    text = text if topic == "age" else with_dates(text, now)
    fact = Memory(new_id(), "fact", text, now.isoformat(timespec="seconds"), now.timestamp(), topic=topic)
    with transaction():
        others = related(text)
        if same := next((each for each in others if restates(fact, each)), None):
            saved = Saved(same, "known")
        else:
            outdated = _replace_outdated(fact, others, replaces)
            saved = Saved(memories.add([fact])[0], "changed" if outdated else "new")
        if message_id:
            derivations.link(saved.fact.record, [Record("message", message_id)])
    return saved


def checked(text: str) -> str:
    """The text on one line, if it may be a fact at all."""
    text = " ".join(text.split())
    if not any(character.isalnum() for character in text):
        raise BadArguments(say("memory.empty_fact"))
    if len(text) > _LONGEST_FACT:
        raise BadArguments(say("memory.long_fact", limit=_LONGEST_FACT))
    if holds_secret(text):
        raise Refused(say("memory.secret"))
    return text


def related(text: str) -> list[Memory]:
    """The current facts on its topic, then those that share words with it."""
    topic = topic_of(text)
    keys = passages.with_any(search_words(text) or text.split(), _MOST_COMPARED, facts_only=True)
    found = [*(memories.on_topic(topic, _MOST_COMPARED) if topic else ()), *(memories.by_id(-key) for key in keys)]
    return list(dict.fromkeys(filter(None, found)))


def is_lesson(text: str, message_id: int) -> bool:
    """The message gave it as an order on how to answer, and it is kept as that."""
    return any(share_found(news_in(text), remark) == 1 for remark in lessons.remarks_in(message_id))


def home_city() -> str:
    """Where the user has said that they live, or ""."""
    return next((place_in(fact.text) for fact in memories.on_topic("home", 1)), "")


def _replace_outdated(fact: Memory, others: list[Memory], replaces: Sequence[Memory]) -> bool:
    """Whether there were any."""
    changed = False
    for old in dict.fromkeys([*others, *replaces]):
        if left := remainder(fact, old):
            [revised] = memories.add([structs.replace(old, name=new_id(), text=left)])
            derivations.link(revised.record, derivations.sources_of(old.record))
        if left or old in replaces or outdates(fact, old):
            memories.supersede(old)
            changed = True
    return changed
