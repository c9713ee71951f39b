"""The few facts and past messages that bear on a request. Anything else would cost time and mislead a small model."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct

from assistant.config.settings import Settings
from assistant.core.budget import clip, tokens
from assistant.memory.search import Match, best_matches, facts_asked_about, search
from assistant.memory.secrets import holds_secret
from assistant.memory.statements import is_question
from assistant.memory.terms import sentences, share_found, terms
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.store import derivations, memories, passages
from assistant.store.derivations import Record
from assistant.store.passages import Passage

_LONGEST_QUERY = 1000
_MOST_FACTS = 12
_MOST_PASSAGES = 3
_PASSAGES_CONSIDERED = 30
_TOKENS_EACH = 150

# A passage bears on the request if its cosine, or the share of the request's terms that it has, reaches these.
_CLOSE_FACT, _FACT_SHARE = 0.45, 0.33
_CLOSE_PASSAGE, _PASSAGE_SHARE = 0.62, 0.6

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
    found = [each for each in matches if not _is_outdated(each) and not holds_secret(each.text)][:limit]
    return [_recollection(each, query, now) for each in found], all(map(_is_trusted, found))


def briefing(recollections: Sequence[Recollection]) -> str:
    lines = "\n".join(f"- {each.text}" for each in recollections)
    return prompt("recalled", memories=lines) if lines else ""


def note_use(message_id: int, recollections: Sequence[Recollection]) -> None:
    """Record what an answer was given, so that forgetting finds the answers that repeated it."""
    if message_id and recollections:
        derivations.link(Record("message", message_id), [each.record for each in recollections])


def _recollection(passage: Passage, query: str, now: datetime) -> Recollection:
    day, text = datetime.fromtimestamp(passage.created, now.tzinfo).date(), _excerpt(passage.text, query)
    if passage.kind == "fact":
        return Recollection(f'"{text}"', say("memory.from_fact", text=text, id=passage.name, day=day), passage.record)
    key = "memory.from_conversation" if passage.kind == "message" else "memory.from_import"
    source = passage.conversation if passage.kind == "message" else passage.name
    speaker = {"user": "", "assistant": ", you answered", None: ""}.get(passage.speaker, f", {passage.speaker}")
    return Recollection(f'({day}{speaker}) "{text}"', say(key, text=text, id=source, day=day), passage.record)


def _is_trusted(passage: Passage) -> bool:
    """The user's own words are. A model's are, until outside text has entered their conversation."""
    if passage.kind != "message" or passage.speaker == "user":
        return True
    first = passages.first_untrusted(str(passage.conversation))
    return first is None or passage.key < first


def _is_outdated(passage: Passage) -> bool:
    """It stated, or was answered from, a fact that has since changed."""
    facts = _facts_around(passage.key) if passage.kind == "message" else []
    if passage.speaker == "assistant" and (asked := passages.neighbours(passage, 1).get(-1)):
        facts += _facts_around(asked)
    return any(fact.kind == "superseded" for fact in facts)


def _relevant(query: str, now: datetime, in_context_from: tuple[str, int]) -> Iterator[Passage]:
    matches, wanted = search(query, now), terms(query) - _ASKING_TERMS
    personal, looking_back = bool(_PERSONAL.search(query)), bool(_LOOKING_BACK.search(query))
    facts = facts_asked_about(query)
    if facts and len(wanted) < 2:  # "What is my name?" is answered, and has no use for the dog's name.
        wanted = set()
    close, share = (_CLOSE_FACT, _FACT_SHARE) if personal and not facts else (_CLOSE_PASSAGE, _PASSAGE_SHARE)
    for match in matches:
        if match.passage.kind == "fact" and match.passage not in facts and _bears(match, wanted, close, share):
            facts.append(match.passage)
    yield from facts[:_MOST_FACTS]

    sources = {source for fact in facts for source in derivations.sources_of(fact.record)}
    conversation, first_in_context = in_context_from
    others = [
        match
        for match in matches
        if match.passage.kind != "fact"
        and match.passage.record not in sources
        and not (match.passage.conversation == conversation and match.passage.key >= first_in_context)
    ]
    close, share = (_CLOSE_FACT, 0.5) if looking_back else (_CLOSE_PASSAGE, _PASSAGE_SHARE)
    usable = (
        match.passage
        for match in others[:_PASSAGES_CONSIDERED]
        if (_bears(match, wanted, close, share) or (looking_back and match.in_period))
        and _may_be_quoted(match.passage, looking_back=looking_back)
    )
    for _, passage in zip(range(_MOST_PASSAGES), usable, strict=False):
        yield passage


def _bears(match: Match, wanted: set[str], close: float, share: float) -> bool:
    passage = match.passage
    text = f"{passage.speaker} {passage.text}" if passage.kind == "passage" else passage.text
    return bool(wanted) and ((match.similarity or 0) >= close or share_found(wanted, text[:5000]) >= share)


def _may_be_quoted(passage: Passage, *, looking_back: bool) -> bool:
    """Old questions and answers resemble new questions best and help them least, so they come only when asked for."""
    if passage.kind == "message" and not looking_back:
        told = passage.speaker == "user" and any(not is_question(each.strip()) for each in sentences(passage.text))
        if not told:
            return False
    return _is_trusted(passage) and not _is_outdated(passage) and not holds_secret(passage.text)


def _facts_around(message_id: int) -> list[memories.Memory]:
    record = Record("message", message_id)
    linked = derivations.derived_from(record) + derivations.sources_of(record)
    return [fact for each in linked if each.kind == "memory" and (fact := memories.by_id(each.id))]


def _excerpt(text: str, query: str) -> str:
    """A long text from its best sentence on."""
    if tokens(text) > _TOKENS_EACH:
        parts, wanted = sentences(text), terms(query[:_LONGEST_QUERY])
        best = max(range(len(parts)), key=lambda position: share_found(wanted, parts[position]))
        text = clip("".join(parts[best : best + 6]), _TOKENS_EACH)
    return " ".join(text.split())
