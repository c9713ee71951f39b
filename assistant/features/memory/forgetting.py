"""Forgetting for real: a memory, some words or a conversation, and all that states them or was made from them."""

import re
from collections.abc import Iterable, Sequence
from functools import partial

from assistant.core.messages import Message, exchanges
from assistant.errors import BadArguments
from assistant.features.memory import store as memories
from assistant.features.memory.recall import facts_near
from assistant.features.memory.store import Memory
from assistant.phrases import say
from assistant.store import conversations, erasure, jobs, summaries
from assistant.store.database import transaction
from assistant.store.derivations import Record, derived_from, sources_of
from assistant.store.erasure import REDACTED, Find, Forgotten, Trace, is_bare, redacted
from assistant.text.sentences import sentences
from assistant.text.words import keywords, terms

_MOST_SHOWN = 20
_SHOWN_LENGTH = 200
_MOST_SUGGESTED = 3


class Erasure:
    """Gathers all that must go, so that it can be shown before `carry_out` changes anything."""

    def __init__(self) -> None:
        self._records: dict[Record, str] = {}
        """Memories, reminders, plans and the like, each with a line for the user."""
        self._rewritten: dict[int, Message] = {}
        self._before: dict[int, str] = {}
        """What the rewritten messages say now."""
        self._exchanges: set[int] = set()
        """The first message of each exchange that changes or goes."""
        self._knowing: set[tuple[str, int]] = set()
        """Each conversation that held any of it, with the message from which it did."""
        self._statements: list[str] = []
        self._conversation = ""

    def __str__(self) -> str:
        redactions = [say("memory.goes_passage", text=_shown(text)) for text in self._before.values() if text]
        groups = (self._records.values(), redactions, [each.label for each in self._in_files()])
        return "\n".join(line for group in groups for line in _listed([each for each in group if each]))

    def add(self, found: Sequence[Memory], statements: Sequence[str] = (), *, said_in: Iterable[int] = ()) -> None:
        """The memories, and all that states a fact among them or one of the `statements`, wherever it is."""
        statements = [*statements, *(each.text for each in found if each.kind != "passage")]
        self._statements += statements
        trace = Trace(statements)
        found = list(dict.fromkeys([*found, *_copies(statements)]))
        self._records |= {each.record: say("memory.goes_memory", text=_shown(each.text)) for each in found}
        for record, text in erasure.every_record():
            if line := trace.sentence_in(text):
                self._add_record(record, line)
        sources = (each for memory in found for each in sources_of(memory.record))
        stating = [
            each for each in conversations.passing(trace.may_be_in) if redacted(each, trace.is_stated_in) != each
        ]
        typed = (part for each in stating if each.origin == "user" for part in sentences(each.text))
        self._follow(
            Trace([*statements, *filter(trace.is_stated_in, typed)]),
            [record for each in found for record in derived_from(each.record)],
            said_in={*said_in, *(each.id for each in sources if each.kind == "message")},
            stated_in={each.id for each in stating},
        )

    def add_message(self, message: Message) -> None:
        self._rewritten[message.id] = redacted(message, _everything)
        self._follow(Trace([message.text]), [], said_in={message.id}, stated_in=set())

    def add_conversation(self, conversation: str) -> None:
        """A fact that the user has also stated in another conversation stays, and so does a fork."""
        self._conversation = conversation
        messages = conversations.messages(conversation)
        self._exchanges |= {*conversations.rewound(conversation), *(each.id for each in messages)}
        own = {Record("message", each) for each in self._exchanges}
        made = [record for each in own for record in derived_from(each)]
        facts = [each for each in memories.among(set(made)) if own.issuperset(sources_of(each.record))]
        self._records |= {each.record: say("memory.goes_memory", text=_shown(each.text)) for each in facts}
        while made:
            record = made.pop()
            if record.kind not in ("message", "memory") and record not in self._records:
                self._add_record(record, erasure.text_of(record))
                made += derived_from(record)
        texts = [each.text for each in facts]
        recalling = [record for each in facts for record in derived_from(each.record)]
        for message in messages:
            if others := [each for each in _messages_from(message.id) if not _is_copy(each, message)]:
                texts.append(message.text)
                recalling += others
        self._follow(Trace(texts), recalling, said_in=set(), stated_in=set())

    def reaches_beyond(self, message_id: int) -> bool:
        """Whether anything would go but that message's own exchange."""
        return bool(self._records or self._exchanges - {message_id} or any(each.label for each in self._in_files()))

    def carry_out(self) -> None:
        # Files go first: if one cannot, the links that lead to it are still there for another try.
        for each in self._in_files():
            each.erase()
        with transaction():
            for message in self._rewritten.values():
                erasure.rewrite(message)
            for conversation, first in self._knowing:
                summaries.drop_covering(conversation, first)
            for record in self._records:
                erasure.delete(record)
            if self._conversation:
                for message in conversations.messages(self._conversation):
                    erasure.delete(Record("message", message.id))
                conversations.delete(self._conversation)
            jobs.take_notices()  # One may name what goes, as the fact that another replaced.
            erasure.announce()
        erasure.scrub()

    def _in_files(self) -> list[Find]:
        trace = Trace(self._statements)
        return erasure.in_files(Forgotten(frozenset(self._exchanges), lambda text: bool(trace.sentence_in(text))))

    def _add_record(self, record: Record, text: str) -> None:
        """An experience only counts how a turn went, and would not be missed."""
        longest = max(text.splitlines(), key=lambda line: len(line.split()) + len(terms(line)), default="")
        line = say("memory.goes_record", kind=record.kind, id=record.id, text=_shown(longest))
        self._records[record] = line if text and record.kind != "experience" else ""

    def _follow(self, trace: Trace, derived: list[Record], *, said_in: set[int], stated_in: set[int]) -> None:
        """Clear each conversation from where the trace was said or recalled, then those that recalled from it."""
        given, seen = set(said_in), set[Record]()
        starts = said_in | stated_in
        while derived or starts:
            for record in set(derived) - seen:
                if record.kind == "message":
                    given.add(record.id)
                    starts.add(record.id)
                elif record.kind != "memory" and (echo := trace.echo_in(erasure.text_of(record))):
                    self._add_record(record, echo)
            seen.update(derived)
            earliest = {conversations.conversation_of(each): each for each in sorted(starts, reverse=True)}
            derived, starts = [], set()
            for conversation, first in earliest.items():
                if conversation not in ("", self._conversation):
                    derived += self._clear(trace, conversation, first, said_in, given)

    def _clear(self, trace: Trace, conversation: str, first: int, said_in: set[int], given: set[int]) -> list[Record]:
        """Redact from that message's exchange on, and give what was derived from the exchanges that changed."""
        self._knowing.add((conversation, first))
        derived: list[Record] = []
        for exchange in exchanges(conversations.messages(conversation)):
            if exchange[-1].id < first:
                continue
            request, *replies = (self._rewritten.get(each.id, each) for each in exchange)
            asked = _without_source(request, trace) if request.id in said_in else redacted(request, trace.is_stated_in)
            # An answer that was given it may have put it in any words. Elsewhere, one about Oslo gives nothing away if
            # the question was about Oslo.
            goes = _everything if request.id in given else partial(trace.is_echoed_in, apart_from=asked.text)
            cleared = [asked, *(redacted(each, goes) for each in replies)]
            changed = [(old, new) for old, new in zip(exchange, cleared, strict=True) if old != new]
            for old, new in changed:
                self._rewritten[old.id], self._before[old.id] = new, _changed_text(old, new)
                derived += (each for each in _messages_from(old.id) if old.role == "user" or not _is_copy(each, old))
            if changed:
                self._exchanges.add(request.id)
                derived += (each for each in derived_from(Record("message", request.id)) if each.kind != "message")
            if request.id in given:
                derived += (each for each in _messages_from(request.id) if _is_copy(each, exchange[0]))
        return derived


def matching(wanted: str, *, asked_in: int = 0) -> Erasure:
    """What forgetting would take: an id's memory or message, the facts described, or all that has some bare words.

    `asked_in` is the message that asks for it, and so may well repeat it.
    """
    wanted, going = wanted.strip(), Erasure()
    numbered = re.fullmatch(r"m(\d{1,18})", wanted)
    if named := memories.named(wanted):
        going.add(named, said_in=[asked_in])
    elif numbered and (message := conversations.message(int(numbered[1]))):
        going.add_message(message)
        going.add(memories.from_message(message.id), said_in=[asked_in])
    elif keywords(wanted):
        found = memories.with_all(keywords(wanted))
        if not (found or is_bare(wanted)) and (near := facts_near(wanted)[:_MOST_SUGGESTED]):
            raise BadArguments(say("memory.which", facts="; ".join(f"{each.name} ({each.text})" for each in near)))
        if found and not is_bare(wanted):
            going.add([each for each in found if terms(each.text) == terms(wanted)] or found, said_in=[asked_in])
        else:
            going.add(found, [wanted], said_in=[asked_in])
    if not going.reaches_beyond(asked_in):
        raise BadArguments(say("memory.no_match"))
    return going


def forget_conversation(conversation: str) -> None:
    """Delete it, with what was learnt from it."""
    going = Erasure()
    going.add_conversation(conversation)
    going.carry_out()


def clear_confirmation(conversation: str, message_id: int) -> None:
    """A model likes to confirm that it has forgotten something by saying it again. Keep that out of the store."""
    with transaction():
        for message in conversations.messages(conversation, after=message_id):
            if message.origin == "model":
                conversations.rewrite(redacted(message, _everything))
        erasure.announce()
    erasure.scrub()


def _copies(statements: Sequence[str]) -> Iterable[Memory]:
    """Facts that say just the same, and imported passages that say it among other things."""
    for text in statements:
        trace = Trace([text])
        for each in memories.with_all(keywords(text)):
            if trace.sentence_in(each.text) and (each.kind == "passage" or terms(each.text) == terms(text)):
                yield each


def _without_source(message: Message, trace: Trace) -> Message:
    """Where a fact was worded so freely that no sentence resembles it, the whole message goes."""
    clean = redacted(message, trace.is_echoed_in)
    return clean if REDACTED in clean.text else redacted(message, _everything)


def _everything(sentence: str) -> bool:
    return True


def _messages_from(message_id: int) -> list[Record]:
    return [each for each in derived_from(Record("message", message_id)) if each.kind == "message"]


def _is_copy(record: Record, original: Message) -> bool:
    message = conversations.message(record.id)
    return message is not None and (message.role, message.text) == (original.role, original.text)


def _changed_text(old: Message, new: Message) -> str:
    if old.text != new.text:
        return old.text
    return ", ".join(each.name for each in old.attachments if each not in new.attachments)


def _shown(text: str) -> str:
    return " ".join(text[: _SHOWN_LENGTH * 2].split())[:_SHOWN_LENGTH]


def _listed(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_SHOWN
    return lines[:_MOST_SHOWN] + ([say("memory.goes_more", count=more)] if more > 0 else [])
