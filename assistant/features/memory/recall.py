"""The facts and past messages that bear on a request. Anything else would cost time and mislead a model."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice

from msgspec import Struct

from assistant.config.settings import Settings
from assistant.core.budget import clip, tokens
from assistant.core.cancellation import Cancellation
from assistant.core.model import Profile
from assistant.features.memory import store as memories
from assistant.features.memory.facts import holds_secret
from assistant.features.memory.search import LONGEST_QUERY, Match, best_matches, by_date, index_some, search
from assistant.features.memory.store import Memory, Passage
from assistant.models.embedder import embedder_ready
from assistant.models.relevance import cosines
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.store import conversations, derivations, jobs
from assistant.store.derivations import Record
from assistant.store.erasure import REDACTED
from assistant.text.sentences import sentences
from assistant.text.words import keywords, share_found, speaks_of_self, terms

_MOST_TOKENS = 1500
_LONGEST_READ = 10_000
_MOST_FACTS = 12
_MOST_OCCASIONS = 30
_MOST_PASSAGES = 20
_TOKENS_EACH = 150
_JUST_SAID = 8

# A text bears on a request at this cosine, or a little below it if it has this share of the request's terms.
_FACT_COSINE, _FACT_SHARE = 0.3, 0.1
_PASSAGE_COSINE, _PASSAGE_SHARE = 0.55, 0.6
_OCCASION_COSINE = 0.42
_MADE_UP_BY_WORDS = 0.15
_BEHIND_THE_BEST_FACT = 0.25
_COVERED = 0.8


class Recollection(Struct, frozen=True):
    text: str
    """As the model is given it."""
    label: str
    """As the user is shown it, with its source and date."""
    record: Record


def budget_for(profile: Profile) -> int:
    return min(profile.room, _MOST_TOKENS)


def recall(
    query: str, settings: Settings, *, budget_tokens: int, in_context_from: tuple[str, int] = ("", 0)
) -> list[Recollection]:
    """`in_context_from` is a conversation and the first of its messages that the model is sent anyway."""
    if not (settings.memory.recall and memories.any_told(*in_context_from)):
        return []
    if unread := jobs.awaiting("read"):
        index_some(Cancellation(), _JUST_SAID)
    query, now = query[:LONGEST_QUERY], settings.now()
    matches = search(query)
    facts = list(dict.fromkeys([*_facts_among(matches, query), *_to_be_minded(query)]))
    others = _passages_among(matches, query, now, unread, in_context_from)
    known = " ".join(each.text for each in facts)
    more = (each for each in others if share_found(terms(each.text[:_LONGEST_READ]), known) < _COVERED)
    chosen: dict[str, Recollection] = {}
    for passage in (*facts, *islice(more, _MOST_PASSAGES)):
        each = _recollection(passage, query, now)
        if passage.text not in chosen and tokens(each.text) <= budget_tokens:
            chosen[passage.text] = each
            budget_tokens -= tokens(each.text)
    return list(chosen.values())


def look_up(query: str, now: datetime, limit: int, *, asked_in: int) -> tuple[list[Recollection], bool]:
    """The best matches for a deliberate search, and whether all of them may be trusted."""
    matches = (each for each in best_matches(query, now, limit * 4) if each.key != asked_in)
    found = list(islice(filter(_is_quotable, matches), limit)) or _facts_among([], query)
    return [_recollection(each, query, now) for each in found], all(map(_is_trusted, found))


def facts_near(text: str) -> list[Passage]:
    """The current facts that bear on the text, best first."""
    return _facts_among(search(text), text[:LONGEST_QUERY]) if memories.count("fact") else []


def facts_with(words: str) -> list[Memory]:
    """The current facts that hold every keyword, newest first."""
    found = (each for each in memories.with_all(keywords(words)) if each.kind == "fact")
    return sorted(found, key=lambda each: each.created, reverse=True)


def briefing(recollections: Sequence[Recollection]) -> str:
    """As running text: given a list of quotations, a small model answers with one of them."""
    said = " ".join(each.text + "." * each.text[-1].isalnum() for each in recollections)
    return prompt("memory.recalled", memories=said) if said else ""


def note_use(message_id: int, recollections: Sequence[Recollection]) -> None:
    """Record what an answer was given, so that forgetting finds it."""
    if message_id and recollections:
        derivations.link(Record("message", message_id), [each.record for each in recollections])


def _facts_among(matches: Sequence[Match], query: str) -> list[Passage]:
    facts, wanted = [each for each in matches if each.passage.kind == "fact"], terms(query)
    cosine = max([_FACT_COSINE, *(each.similarity - _BEHIND_THE_BEST_FACT for each in facts)])
    found = [each.passage for each in facts if _bears(each, wanted, cosine, _FACT_SHARE)]
    if not found and speaks_of_self(query) and not embedder_ready():
        # By words alone, "my hobbies" has nothing in common with "I like reading" but who is meant.
        newest = [-each.id for each in memories.newest("fact", _MOST_FACTS)]
        return list(memories.fetch(newest).values())
    return found[:_MOST_FACTS]


def _to_be_minded(query: str) -> Iterable[Passage]:
    """The facts, such as an allergy, whose occasion this is."""
    facts = memories.with_occasions(_MOST_OCCASIONS)
    closeness = cosines(query, [each.matters_for for each in facts])
    return memories.fetch(
        -fact.id
        for fact, cosine in zip(facts, closeness, strict=True)
        if cosine >= _OCCASION_COSINE or terms(fact.matters_for) & terms(query)
    ).values()


def _passages_among(
    matches: list[Match], query: str, now: datetime, unread: set[int], in_context_from: tuple[str, int]
) -> Iterator[Passage]:
    """Of old messages, only the user's statements: questions and answers resemble a new question best and help least.

    A message that has not been read yet stands in for the facts that it may hold.
    """
    (conversation, first), wanted = in_context_from, terms(query)

    def is_wanted(match: Match) -> bool:
        passage = match.passage
        if passage.speaker != "user" or (passage.conversation == conversation and passage.key >= first):
            return False
        bar = (_FACT_COSINE, _FACT_SHARE) if passage.key in unread else (_PASSAGE_COSINE, _PASSAGE_SHARE)
        return _bears(match, wanted, *bar) and memories.is_statement(passage.key)

    # An imported conversation gives its answer in other words than the question's, or a turn later. So once the request
    # is plainly about one, its passages come as they rank.
    imported = [each for each in matches if each.passage.kind == "passage"]
    is_about_them = any(_bears(each, wanted, _PASSAGE_COSINE, _PASSAGE_SHARE) for each in imported)
    for match in by_date(matches, query, now) if is_about_them else matches:
        if (is_about_them if match.passage.kind == "passage" else is_wanted(match)) and _is_quotable(match.passage):
            yield match.passage


def _bears(match: Match, wanted: set[str], cosine: float, share: float) -> bool:
    speaker = match.passage.speaker if match.passage.kind == "passage" else ""
    said = f"{speaker or ''} {match.passage.text[:_LONGEST_READ]}"
    may_be_meant = not match.similarity or match.similarity >= cosine - _MADE_UP_BY_WORDS
    return match.similarity >= cosine or (may_be_meant and share_found(wanted, said) >= share)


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
    if passage.kind != "message" or not (message := conversations.message(passage.key)):
        return True
    first = conversations.first_untrusted(str(passage.conversation))
    return message.origin == "user" or first is None or passage.key < first


def _is_quotable(passage: Passage) -> bool:
    text = passage.text[:_LONGEST_READ]
    return bool(terms(text.replace(REDACTED, ""))) and not _is_outdated(passage) and not holds_secret(text)


def _is_outdated(passage: Passage) -> bool:
    """It stated, or was answered from, a fact that has since changed."""
    if passage.kind != "message":
        return False
    if passage.speaker == "user":
        return any(fact.kind == "superseded" for fact in memories.from_message(passage.key))
    asked = memories.neighbours(passage, 1).get(-1, 0)
    facts = memories.from_message(asked) + memories.among(derivations.sources_of(Record("message", asked)))
    return any(fact.kind == "superseded" for fact in facts)


def _excerpt(text: str, query: str) -> str:
    """A long text from its best sentence on."""
    if tokens(text) > _TOKENS_EACH:
        parts, wanted = sentences(text[:_LONGEST_READ]), terms(query[:LONGEST_QUERY])
        best = max(range(len(parts)), key=lambda position: share_found(wanted, parts[position]))
        text = clip("".join(parts[best : best + 6]), _TOKENS_EACH)
    return " ".join(text.split())
