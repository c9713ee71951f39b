"""A conversation, as the parts of it that a small model is shown."""

from functools import cached_property

from assistant.core.messages import Attachment, Message, Result, ToolCall, exchanges
from assistant.prompts import prompt

_BYTES_PER_TOKEN = 4


class Exchange:
    """A message of the user's and all that answered it."""

    def __init__(self, messages: list[Message]) -> None:
        self.message, *self._rest = messages
        self.text = self.message.text

    @cached_property
    def rounds(self) -> list[list[tuple[ToolCall, Result]]]:
        results = {each.call_id: each.result or Result(each.text) for each in self._rest if each.role == "tool"}
        return [[(call, results[call.id]) for call in each.calls] for each in self._rest if each.calls]

    @property
    def calls(self) -> list[tuple[ToolCall, Result]]:
        return [pair for calls in self.rounds for pair in calls]

    @property
    def last(self) -> Message | None:
        """What the model last wrote."""
        return next((each for each in reversed(self._rest) if each.role == "assistant"), None)

    @property
    def answer(self) -> str:
        return self.last.text if self.last and not self.last.calls else ""

    @property
    def briefing(self) -> str:
        """Without the time, which a small model would recite. Its tools work out dates."""
        stamp = prompt("now", now="").rstrip("]")
        return "\n".join(line for line in self.message.briefing.splitlines() if not line.startswith(stamp))


class Talk:
    def __init__(self, messages: list[Message]) -> None:
        *self.earlier, self.now = map(Exchange, exchanges(messages))

    def attached(self, kind: str) -> list[Attachment]:
        """Those of the latest message that brought any of the kind."""
        for exchange in (self.now, *reversed(self.earlier)):
            if found := [each for each in exchange.message.attachments if each.kind == kind]:
                return found
        return []


def opening(text: str, tokens: int) -> str:
    """The start of the text, on one line."""
    data = " ".join(text.split()).encode(errors="replace")
    room = tokens * _BYTES_PER_TOKEN
    return data[:room].decode(errors="ignore") + "…" * (len(data) > room)
