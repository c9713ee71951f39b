"""A second try at the last message. What the first one did to the world stands, and is not done again."""

from collections.abc import Sequence
from typing import Any

from assistant.conversation.current import Conversation
from assistant.core.messages import Message, Result, ToolCall, calls_in
from assistant.core.turn import Tool, Turn
from assistant.errors import Misuse, Refused
from assistant.phrases import say


class Retry:
    """The model starts again after the last side effect. The store is untouched until `succeed` or `fail`."""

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
