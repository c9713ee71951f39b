"""Putting one choice to the model."""

from collections.abc import Generator, Sequence

from assistant.core.budget import fixed_tokens, message_tokens, tokens
from assistant.core.cancellation import Cancellation
from assistant.core.messages import Message, ToolCall, from_model, from_user
from assistant.core.model import Example, Model, Reply, Request, Usage, complete
from assistant.models.guided.notation import Compact, Json, Menu, Notation

_MOST_TOKENS = 600


class Asker:
    """The model, for the several small requests that make one guided reply."""

    def __init__(self, model: Model, cancel: Cancellation, *, lark: bool) -> None:
        self._model = model
        self._cancel = cancel
        self._lark = lark
        self.usage = Usage()

    def notation(self, *, keywords: bool) -> Notation:
        return Compact(keywords=keywords) if self._lark else Json()

    def text(self, request: Request) -> str:
        reply = complete(self._model, request, self._cancel)
        self.usage += reply.usage
        return reply.message.text

    def choose(self, request: Request, notation: Notation, menu: Menu) -> Generator[ToolCall, None, None]:
        """Each call as soon as the model has written it. Closing the generator stops the model."""
        written, given, usage = "", 0, None
        try:
            for piece in self._model.respond(notation.constrain(request, menu), self._cancel):
                if isinstance(piece, Reply):
                    usage = piece.usage
                    continue
                written += piece
                calls = notation.read(written, menu)
                yield from calls[given:]
                given = max(given, len(calls))
        finally:
            read = fixed_tokens(request) + sum(map(message_tokens, request.messages))
            self.usage += usage or Usage(read, tokens(written))


def by_example(
    system: str, notation: Notation, fixed: Sequence[Example], passing: Sequence[Example], text: str
) -> Request:
    """A request that teaches by example. The fixed examples come first, where they stay cached."""
    messages: list[Message] = []
    for example in (*fixed, *passing):
        messages += [from_user(example.request), from_model(notation.write(example.calls))]
    return Request(
        system, [*messages, from_user(text)], max_tokens=_MOST_TOKENS, purpose="routing", taught=2 * len(fixed)
    )
