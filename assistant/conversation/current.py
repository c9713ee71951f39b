"""The open conversation: its messages as the model is to see them, kept in step with the store."""

from msgspec import structs

from assistant.conversation.compaction import revision, working_messages
from assistant.core.approval import Sources
from assistant.core.events import Emit
from assistant.core.hooks import every_hook
from assistant.core.messages import Message, new_id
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
        self.sources = Sources(self._messages)

    def current(self) -> list[Message]:
        """The messages, read again if summarising or forgetting has changed them, perhaps from another process."""
        if self.stores and self._revision not in (None, latest := revision(self.id)):
            # A briefing may hold what was forgotten, so only that of the turn under way is carried over.
            under_way = {each.id: each for each in self._messages[-1:] if each.role == "user"}
            self._revision = latest
            self._messages = [under_way.get(each.id, each) for each in working_messages(self.id)]
        return self._messages

    def add(self, message: Message) -> None:
        if self.stores:
            self._revision = self._revision or revision(self.id)
            conversations.append(self.id, message)
        self._messages.append(message)
        self.sources.add(message)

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

    def take_back(self, emit: Emit) -> Message:
        """Remove the last exchange, and give the message that began it."""
        messages = self.current()
        starts = [position for position, message in enumerate(messages) if message.origin == "user"]
        if not starts:
            raise Misuse(say("cli.nothing_to_rewind"))
        first = messages[starts[-1]]
        if first.id and self.stores:
            for hooks in every_hook():
                hooks.taken_back(first.id, emit)
            conversations.delete(self.id, first.id)
        del messages[starts[-1] :]
        return first
