"""The open conversation: its messages as the model is to see them, kept in step with the store."""

from collections.abc import Sequence

from msgspec import structs

from assistant.conversation.compaction import revision, working_messages
from assistant.core.approval import Sources
from assistant.core.messages import Message, exchanges, new_id
from assistant.errors import Misuse
from assistant.phrases import say
from assistant.store import conversations, derivations
from assistant.store.database import transaction
from assistant.store.derivations import Record


class Conversation:
    def __init__(self, stored_id: str = "", *, stores: bool) -> None:
        self.id = stored_id or new_id()
        self.stores = stores
        self._revision = revision(self.id) if stored_id else None
        self._messages = working_messages(self.id) if stored_id else []
        self._briefings: dict[int, str] = {}
        self.sources = Sources(self._messages)

    def current(self) -> list[Message]:
        """The messages, read again if summarising or forgetting has changed them, perhaps from another process."""
        if self.stores and self._revision not in (None, latest := revision(self.id)):
            self._revision = latest
            self._messages = working_messages(self.id)
            self._briefings.clear()  # They may hold what was forgotten.
            self.sources.messages = list(self._messages)
        return self._messages

    def briefed(self) -> list[Message]:
        """The messages as they were sent. Each keeps its briefing, so that a model's cache of them stays good."""
        return [
            structs.replace(message, briefing=self._briefings[at]) if at in self._briefings else message
            for at, message in enumerate(self.current())
        ]

    def brief(self, briefing: str) -> None:
        """Have the text ride with the latest request. It is never stored."""
        messages = self.current()
        self._briefings[len(messages) - len(exchanges(messages)[-1])] = briefing

    def add(self, message: Message) -> None:
        if self.stores:
            self._revision = self._revision or revision(self.id)
            conversations.append(self.id, message)
        self._messages.append(message)
        self.sources.add(message)

    def last_exchange(self) -> list[Message]:
        exchange = (exchanges(self.current()) or [[]])[-1]
        is_summary = exchange and (exchange[0].origin == "model" or (self.stores and not exchange[0].id))
        if not exchange or is_summary:
            raise Misuse(say("cli.nothing_to_rewind"))
        return exchange

    def replace_end(self, count: int, messages: Sequence[Message] = ()) -> None:
        """Put the messages in place of the last `count`, all or nothing."""
        kept = len(self.current()) - count
        if self.stores:
            with transaction():
                if count:
                    conversations.delete(self.id, self._messages[kept].id)
                for message in messages:
                    conversations.append(self.id, message)
        self._messages[kept:] = messages
        self._briefings = {at: text for at, text in self._briefings.items() if at < kept}
        self.sources = Sources(self._messages)

    def copy(self) -> "Conversation":
        """Each copied message derives from its original, so that forgetting reaches both."""
        twin = Conversation(stores=self.stores)
        if not self.stores:
            twin._messages, twin.sources = list(self._messages), Sources(self._messages)
            return twin
        with transaction():
            for original in conversations.messages(self.id):
                twin.add(copied := structs.replace(original))
                derivations.link(Record("message", copied.id), [Record("message", original.id)])
        return twin
