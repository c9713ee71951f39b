"""The open conversation: its messages, kept in step with the store, and a second try at the last of them."""

from collections.abc import Sequence
from typing import Any

from msgspec import structs

from assistant.conversation.compaction import revision, working_messages
from assistant.core.approval import Sources
from assistant.core.messages import Message, Result, ToolCall, calls_in, exchanges, new_id
from assistant.core.turn import Tool, Turn
from assistant.errors import Misuse, Refused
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

    def copy(self) -> Conversation:
        """Each copied message derives from its original, so that forgetting reaches both."""
        twin = Conversation(stores=self.stores)
        if not self.stores:
            for original in self._messages:
                twin.add(structs.replace(original, id=0))
            return twin
        with transaction():
            for original in conversations.messages(self.id):
                twin.add(copied := structs.replace(original))
                derivations.link(Record("message", copied.id), [Record("message", original.id)])
        return twin


class Retry:
    """What the first try did to the world stands, so the model starts again after its last side effect.

    The store is untouched until `succeed` or `fail`.
    """

    def __init__(self, conversation: Conversation, tools: Sequence[Tool]) -> None:
        self._conversation = conversation
        self._harmless = {tool.spec.name for tool in tools if not tool.changes}
        self.asked, *old = conversation.last_exchange()
        if self.asked.text.startswith("/") and old and not any(each.origin == "model" for each in old):
            raise Misuse(say("turn.not_an_answer"))
        self.done = self._effects(old)
        self.was_answered = bool(old) and old[-1].role == "assistant" and not (old[-1].calls or old[-1].interrupted)
        self.replaced = len(old) - len(self._through_last_effect(old))
        """How many messages, at the end of the conversation, the new ones are to replace."""
        self.new: list[Message] = []
        self._used = dict.fromkeys(call.name for call in self.done)
        self.notice = say("turn.already_done", tools=", ".join(self._used)) if self.done else ""
        # After an answer the work was complete, so another call could only do it twice, however it is worded.
        spent = self._used if self.was_answered else ()
        self.tools = tuple(_Spent(tool) if tool.spec.name in spent else tool for tool in tools)

    def succeed(self) -> None:
        self._conversation.replace_end(self.replaced, self.new)

    def fail(self) -> None:
        """The old answer stays. Any new side effect goes on record before it."""
        if acted := self._through_last_effect(self.new):
            messages = self._conversation.current()
            self._conversation.replace_end(self.replaced, acted + messages[len(messages) - self.replaced :])

    def _effects(self, messages: list[Message]) -> list[ToolCall]:
        calls = calls_in(messages)
        return [call for call, result in calls if result.may_have_acted and call.name not in self._harmless]

    def _through_last_effect(self, messages: list[Message]) -> list[Message]:
        """As far as the results of the last round of calls that may have changed something."""
        if not (effects := self._effects(messages)):
            return []
        start = max(at for at, each in enumerate(messages) if effects[-1] in each.calls)
        end = next((at for at in range(start + 1, len(messages)) if messages[at].role != "tool"), len(messages))
        return messages[:end]


class _Spent:
    changes = True

    def __init__(self, tool: Tool) -> None:
        self.spec = tool.spec

    def run(self, turn: Turn, arguments: dict[str, Any]) -> Result:
        raise Refused(say("turn.already_done", tools=self.spec.name))
