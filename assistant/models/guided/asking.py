"""Putting one choice to the model."""

from collections.abc import Sequence

from assistant.core.cancellation import Cancellation
from assistant.core.messages import Message, ToolCall, from_model, from_user
from assistant.core.model import Example, Model, Request, Usage, complete
from assistant.models.guided.notation import Compact, Json, Menu, Notation

_MOST_TOKENS = 400


class Asker:
    """The model, for the several small requests that make one guided reply."""

    def __init__(self, model: Model, cancel: Cancellation, *, lark: bool) -> None:
        self._model = model
        self._cancel = cancel
        self._lark = lark
        self.usage = Usage()

    def notation(self, *, keywords: bool, declining: str) -> Notation:
        return Compact(keywords=keywords, declining=declining) if self._lark else Json()

    def text(self, request: Request) -> str:
        reply = complete(self._model, request, self._cancel)
        self.usage += reply.usage
        return reply.message.text

    def choose(self, request: Request, notation: Notation, menu: Menu) -> list[ToolCall]:
        """The calls that the model picks. One that rambles past the limit has picked none."""
        answer = self.text(notation.constrain(request, menu))
        try:
            return notation.read(answer, menu)
        except ValueError:
            return []


def by_example(
    system: str, notation: Notation, fixed: Sequence[Example], passing: Sequence[Example], text: str, purpose: str
) -> Request:
    """A request that teaches by example. The fixed examples come first, where they stay cached."""
    messages: list[Message] = []
    for example in (*fixed, *passing):
        messages += [from_user(example.request), from_model(notation.write(example.calls))]
    return Request(
        system, [*messages, from_user(text)], max_tokens=_MOST_TOKENS, purpose=purpose, passing_exchanges=len(passing)
    )
