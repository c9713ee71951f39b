"""The few facts and past messages that bear on a request. Anything else would cost time and mislead a small model."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from msgspec import Struct, structs

from assistant.config.settings import Settings
from assistant.core.budget import clip, tokens
from assistant.features.lessons import store as lessons
from assistant.features.memory import passages
from assistant.features.memory import store as memories
from assistant.features.memory.passages import Passage
from assistant.features.memory.search import Match, best_matches, facts_asked_about, search
from assistant.features.memory.secrets import holds_secret
from assistant.features.memory.statements import is_question
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.store import conversations, derivations
from assistant.store.derivations import Record
from assistant.text.terms import sentences, share_found, terms

_LONGEST_QUERY = 1000
_LONGEST_READ = 10_000
_MOST_FACTS = 12
_MOST_PASSAGES = 3
_PASSAGES_CONSIDERED = 30
_TOKENS_EACH = 150


class Bar(NamedTuple):
    """A passage bears on a request if its cosine, or the share of the request's terms that it has, reaches this."""

    similarity: float
    share: float


_STRICT = Bar(0.6, 0.6)
_FOR_PERSONAL_QUESTIONS = Bar(0.35, 0.33)
_FOR_LOOKING_BACK = Bar(0.45, 0.5)
_BEHIND_THE_BEST = 0.12

_PERSONAL = re.compile(r"\b(i|my|mine|we|our|for me)\b|我", re.I)
_LOOKING_BACK = re.compile(
    r"\b(you|we|i) (said|told|gave|wrote|suggested|recommended|mentioned|discussed|talked|asked)\b"
    r"|\bdid (you|we|i) (say|tell|give|write|suggest|recommend|mention|discuss|talk|ask)\b|\b(earlier|last time)\b"
    r"|上次|之前|[说聊提问]过|[说聊]了",
    re.I,
)
_ASKING_TERMS = terms(
    "remember recall know tell told say said mention mentioned talk talked discuss discussed earlier last time called"
    " 记得 知道 告诉 上次 之前 说过 叫"
)


class Recollection(Struct, frozen=True):
    text: str
    """As the model is given it."""
    label: str
    """As the user is shown it, with its source and date."""
    record: Record


def recall(
    query: str, settings: Settings, *, budget_tokens: int, in_context_from: tuple[str, int] = ("", 0)
) -> list[Recollection]:
    """`in_context_from` is a conversation and the first of its messages that the model is sent anyway."""
    if not settings.memory.recall:
        return []
    chosen: dict[str, Recollection] = {}
    now = datetime.now(settings.zone())
    for passage in _relevant(query[:_LONGEST_QUERY], now, in_context_from):
        each = _recollection(passage, query, now)
        if passage.text not in chosen and tokens(each.text) <= budget_tokens:
            chosen[passage.text] = each
            budget_tokens -= tokens(each.text)
    return list(chosen.values())


def look_up(query: str, now: datetime, limit: int, *, asked_in: int) -> tuple[list[Recollection], bool]:
    """The best matches for a deliberate search, and whether all of them may be trusted."""
    matches = (each for each in best_matches(query, now, _PASSAGES_CONSIDERED) if each.key != asked_in)
    found = list(islice(_quotable(matches), limit))
    return [_recollection(each, query, now) for each in found], all(map(_is_trusted, found))


def answering_facts(query: str) -> list[Passage]:
    """The facts that it asks for, if it asks for nothing else."""
    return facts_asked_about(query) if len(terms(query[:_LONGEST_QUERY]) - _ASKING_TERMS) < 2 else []


def briefing(recollections: Sequence[Recollection]) -> str:
    """As running text: given a list of quotations, a small model answers with one of them."""
    said = " ".join(each.text + "." * each.text[-1].isalnum() for each in recollections)
    return prompt("memory.recalled", memories=said) if said else ""


def note_use(message_id: int, recollections: Sequence[Recollection]) -> None:
    """Record what an answer was given, so that forgetting finds the answers that repeated it."""
    if message_id and recollections:
        derivations.link(Record("message", message_id), [each.record for each in recollections])


def _recollection(passage: Passage, query: str, now: datetime) -> Recollection:
    day, text = datetime.fromtimestamp(passage.created, now.tzinfo).date(), _excerpt(passage.text, query)
    if passage.kind == "fact":
        return Recollection(text, say("memory.from_fact", text=text, id=passage.name, day=day), passage.record)
    key = "memory.from_conversation" if passage.kind == "message" else "memory.from_import"
    source = passage.conversation if passage.kind == "message" else passage.name
    speaker = {"user": "", "assistant": ", you answered", None: ""}.get(passage.speaker, f", {passage.speaker}")
    return Recollection(f"[{day}{speaker}] {text}", say(key, text=text, id=source, day=day), passage.record)


def _is_trusted(passage: Passage) -> bool:
    """The user's own words are. A model's are, until outside text has entered their conversation."""
    if passage.kind != "message" or passage.speaker == "user":
        return True
    first = conversations.first_untrusted(str(passage.conversation))
    return first is None or passage.key < first


def _is_outdated(passage: Passage) -> bool:
    """It stated, or was answered from, a fact that has since changed."""
    facts = _facts_around(passage.key) if passage.kind == "message" else []
    if passage.speaker == "assistant" and (asked := passages.neighbours(passage, 1).get(-1)):
        facts += _facts_around(asked)
    return any(fact.kind == "superseded" for fact in facts)


def _relevant(query: str, now: datetime, in_context_from: tuple[str, int]) -> list[Passage]:
    if facts := answering_facts(query):  # "What is my name?" has no use for the dog's name.
        return facts[:_MOST_FACTS]
    matches, wanted = search(query, now), terms(query) - _ASKING_TERMS
    facts = facts_asked_about(query)
    bar = _FOR_PERSONAL_QUESTIONS if _PERSONAL.search(query) and is_question(query) and not facts else _STRICT
    facts += _clearing(bar, [each for each in matches if each.passage.kind == "fact"], wanted)
    facts = list(dict.fromkeys(facts))[:_MOST_FACTS]

    looking_back = bool(_LOOKING_BACK.search(query))
    sources = {source for fact in facts for source in derivations.sources_of(fact.record)}
    conversation, first_in_context = in_context_from
    others = [
        each
        for each in matches
        if each.passage.kind != "fact"
        and each.passage.record not in sources
        and not (each.passage.conversation == conversation and each.passage.key >= first_in_context)
        and (looking_back or _tells_something(each.passage))
    ][:_PASSAGES_CONSIDERED]
    found = _clearing(_FOR_LOOKING_BACK if looking_back else _STRICT, others, wanted)
    found += [each.passage for each in others if looking_back and each.in_period]
    usable = filter(_is_trusted, _quotable(dict.fromkeys(found)))
    return [*facts, *islice(usable, _MOST_PASSAGES)]


def _clearing(bar: Bar, matches: list[Match], wanted: set[str]) -> list[Passage]:
    def said(passage: Passage) -> str:
        return (f"{passage.speaker} " if passage.kind == "passage" else "") + passage.text[:_LONGEST_READ]

    if not wanted:
        return []
    close = max([bar.similarity, *(each.similarity - _BEHIND_THE_BEST for each in matches)])
    return [m.passage for m in matches if m.similarity >= close or share_found(wanted, said(m.passage)) >= bar.share]


def _tells_something(passage: Passage) -> bool:
    """Old questions and answers resemble new questions best and help them least, so they come only when asked for."""
    if passage.kind != "message":
        return True
    said = sentences(passage.text[:_LONGEST_READ])
    return passage.speaker == "user" and not all(is_question(each.strip()) for each in said)


def _quotable(found: Iterable[Passage]) -> Iterator[Passage]:
    """Orders on how to answer are cut out: they reach the model as lessons, and only while they are in force."""
    for passage in found:
        text = passage.text
        for remark in lessons.remarks_in(passage.key):
            text = text.replace(remark, "")
        if terms(text[:_LONGEST_READ]) and not _is_outdated(passage) and not holds_secret(text[:_LONGEST_READ]):
            yield structs.replace(passage, text=text)


def _facts_around(message_id: int) -> list[memories.Memory]:
    record = Record("message", message_id)
    return memories.among(derivations.derived_from(record) + derivations.sources_of(record))


def _excerpt(text: str, query: str) -> str:
    """A long text from its best sentence on."""
    if tokens(text) > _TOKENS_EACH:
        parts, wanted = sentences(text[:_LONGEST_READ]), terms(query[:_LONGEST_QUERY])
        best = max(range(len(parts)), key=lambda position: share_found(wanted, parts[position]))
        text = clip("".join(parts[best : best + 6]), _TOKENS_EACH)
    return " ".join(text.split())
