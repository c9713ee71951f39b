"""Forgetting for real: a memory or a conversation, the passages that state it, and all that was made of them."""

from collections import Counter
from collections.abc import Iterable, Sequence

from assistant.core.messages import Message, Result, ToolCall, exchanges
from assistant.features.memory import passages
from assistant.features.memory import store as memories
from assistant.features.memory.store import Memory
from assistant.features.memory.traces import Trace, redacted, traces_of
from assistant.phrases import say
from assistant.store import conversations, derivations, erasure, jobs, summaries
from assistant.store.database import transaction
from assistant.store.derivations import Record
from assistant.text.terms import sentences, terms

_MOST_SHOWN = 20
_SHOWN_LENGTH = 200


class Erasure:
    """Gathers all that must go, so that it can be shown before `carry_out` changes anything."""

    def __init__(self) -> None:
        self.memories: dict[int, Memory] = {}
        self.passages: list[str] = []
        """The messages that lose sentences, as they read now."""
        self.records: set[Record] = set()
        """Reminders, plans, lessons and the like."""
        self._rewritten: dict[int, Message] = {}
        self._knowing: dict[str, int] = {}
        """For each conversation that held any of it, the first message that did."""
        self._conversation = ""

    def __bool__(self) -> bool:
        return bool(self.memories or self.passages or self.records)

    def __str__(self) -> str:
        lines = _listed("memory.goes_memory", [each.text for each in self.memories.values()])
        lines += _listed("memory.goes_passage", self.passages)
        counts = Counter(record.kind for record in self.records)
        return "\n".join(lines + [say("memory.goes_records", kind=kind, count=count) for kind, count in counts.items()])

    def add_memory(self, memory: Memory, *, asked_in: int = 0) -> None:
        """`asked_in` is the message that asks for this, and so may well repeat it."""
        if memory.id in self.memories:
            return
        self.memories[memory.id] = memory
        sources = [each.id for each in derivations.sources_of(memory.record) if each.kind == "message"]
        for trace in traces_of([memory.text]):
            stating = self._stating(trace) if memory.kind != "passage" else []
            self._follow(trace, derivations.derived_from(memory.record), said_in=[*sources, *stating, asked_in])

    def add_sentences(self, message_id: int, said: Sequence[str]) -> None:
        """Parts of a message, with the facts made of them."""
        for trace in traces_of(said):
            self._follow(trace, [], said_in=[message_id])
            for fact in memories.among(derivations.derived_from(Record("message", message_id))):
                if trace.is_stated_in(fact.text) or Trace(fact.text).is_stated_in(trace.text):
                    self.add_memory(fact)

    def add_record(self, record: Record) -> None:
        if record not in self.records:
            self.records.add(record)
            for each in derivations.derived_from(record):
                if each.kind != "message":
                    self.add_record(each)

    def add_conversation(self, conversation: str) -> None:
        """A fact that the user has also stated in another conversation stays."""
        self._conversation = conversation
        messages = conversations.messages(conversation)
        own = {Record("message", each.id) for each in messages}
        for message in messages:
            for record in derivations.derived_from(Record("message", message.id)):
                if record.kind == "message":
                    if record not in own and not _is_copy(record, message):
                        for trace in traces_of([message.text]):
                            self._follow(trace, [record], said_in=[])
                elif record.kind != "memory":
                    if erasure.text_of(record):
                        self.add_record(record)
                elif (fact := memories.by_id(record.id)) and own.issuperset(derivations.sources_of(record)):
                    self.memories[fact.id] = fact
                    self._follow(Trace(fact.text), derivations.derived_from(record), said_in=[])

    def carry_out(self) -> None:
        with transaction():
            for message in self._rewritten.values():
                conversations.rewrite(message)
                jobs.cancel(message.id)
            for conversation, first in self._knowing.items():
                summaries.drop_covering(conversation, first)
            for memory in self.memories.values():
                for source in derivations.sources_of(memory.record):
                    jobs.cancel(source.id)
            for record in (*self.records, *(each.record for each in self.memories.values())):
                erasure.delete(record)
            if self._conversation:
                for message in conversations.messages(self._conversation):
                    erasure.delete(Record("message", message.id))
                conversations.delete(self._conversation)
            erasure.announce()
        erasure.scrub()

    def _stating(self, trace: Trace) -> list[int]:
        """The messages that state it in full. Imported passages that do, and its earlier copies, go as well."""
        found = []
        for passage in passages.with_all(trace.words or trace.text.split()):
            if not trace.is_repeated_in(passage.text):
                continue
            if passage.kind == "message":
                found.append(passage.key)
            elif (other := memories.by_id(-passage.key)) and (
                other.kind == "passage" or terms(other.text) == terms(trace.text)
            ):
                self.add_memory(other)
        return found

    def _follow(self, trace: Trace, derived: Iterable[Record], *, said_in: Sequence[int]) -> None:
        """Clear each conversation from where the trace was said or recalled, then those that recalled from it."""
        waiting, seen = [*derived, *(Record("message", each) for each in said_in if each)], set()
        cleared_from: dict[str, int] = {}
        while waiting:
            record = waiting.pop()
            if record in seen or record.kind == "memory":
                continue
            seen.add(record)
            if record.kind != "message":
                if any(map(trace.is_echoed_in, sentences(erasure.text_of(record)))):
                    self.add_record(record)
            elif passage := passages.fetch([record.id]).get(record.id):
                conversation = str(passage.conversation)
                if conversation != self._conversation and record.id < cleared_from.get(conversation, record.id + 1):
                    cleared_from[conversation] = record.id
                    self._knowing[conversation] = min(record.id, self._knowing.get(conversation, record.id))
                    waiting += self._clear(trace, conversation, record.id, set(said_in))

    def _clear(self, trace: Trace, conversation: str, first: int, said_in: set[int]) -> list[Record]:
        """Redact from that message on, and give what was derived from the exchanges that changed."""
        derived = []
        stored = conversations.messages(conversation, after=first - 1)
        for exchange in exchanges([self._rewritten.get(each.id, each) for each in stored]):
            asked, changed = "", False
            for message in exchange:
                if message.origin == "user":
                    clean = redacted(message, trace.is_echoed_in if message.id in said_in else trace.is_stated_in)
                    asked = clean.text
                else:
                    # An answer about Oslo gives nothing away if the question was about Oslo.
                    clean = redacted(message, lambda text: trace.is_echoed_in(text, apart_from=asked))  # noqa: B023
                if clean != message:
                    if message.id not in self._rewritten and clean.text != message.text:
                        self.passages.append(message.text)
                    self._rewritten[message.id], changed = clean, True
            for message in exchange if changed else ():
                derived += derivations.derived_from(Record("message", message.id))
        return derived


def forget_conversation(conversation: str) -> None:
    """Delete it, with what was learnt from it."""
    found = Erasure()
    found.add_conversation(conversation)
    found.carry_out()


def close_exchange(message_id: int, calls: Sequence[tuple[ToolCall, Result]]) -> None:
    """A model likes to confirm that it has forgotten something by saying it again. Keep that out of the store."""
    done = next((call for call, result in calls if call.name == "forget" and result.status == "ok"), None)
    if not (done and (passage := passages.fetch([message_id]).get(message_id))):
        return
    exchange = exchanges(conversations.messages(str(passage.conversation), after=message_id - 1))[0]
    results = [each.id for each in exchange if each.call_id == done.id]
    later = [each for each in exchange if each.origin == "model" and each.id > min(results, default=0)]
    with transaction():
        for message in later:
            conversations.rewrite(redacted(message, lambda text: True))
        erasure.announce()
    if later:
        erasure.scrub()


def _is_copy(record: Record, original: Message) -> bool:
    """A fork is a conversation of its own, and outlives the one that it was copied from."""
    message = conversations.message(record.id)
    return message is not None and (message.role, message.text) == (original.role, original.text)


def _listed(key: str, texts: list[str]) -> list[str]:
    lines = [say(key, text=" ".join(text.split())[:_SHOWN_LENGTH]) for text in texts[:_MOST_SHOWN]]
    return lines + ([say("memory.goes_more", count=len(texts) - _MOST_SHOWN)] if len(texts) > _MOST_SHOWN else [])
