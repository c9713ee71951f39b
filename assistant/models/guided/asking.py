"""The several small requests that make one guided reply."""

from collections.abc import Generator, Iterator, Sequence
from typing import TypeVar

from msgspec import structs

from assistant.core.cancellation import Cancellation
from assistant.core.messages import from_model, from_user
from assistant.core.model import Engine, Piece, Reading, Reply, Request, Usage

T = TypeVar("T")
Asking = Generator[Reading, None, T]
"""Work that may wait for the model. It reports long reads as it goes, and returns a `T`."""

_MOST_TOKENS = 700


class Asker:
    def __init__(self, model: Engine, cancel: Cancellation) -> None:
        self.profile = model.profile
        self.usage = Usage()
        self._model = model
        self._cancel = cancel

    def stream(self, request: Request) -> Iterator[Piece]:
        """Its `Reply` counts the tokens of all that was asked before it, too."""
        for piece in self._model.respond(request, self._cancel):
            if isinstance(piece, Reply):
                self.usage += piece.usage
                piece = structs.replace(piece, usage=self.usage)
            yield piece

    def text(self, request: Request) -> Asking[str]:
        said = ""
        for piece in self.stream(request):
            if isinstance(piece, Reading):
                yield piece
            elif isinstance(piece, Reply):
                said = piece.message.text
        return said


def by_example(system: str, examples: Sequence[str], turns: Sequence[str], purpose: str, grammar: str = "") -> Request:
    """Both `examples` and `turns` alternate between the user and the model."""
    messages = [from_model(text) if at % 2 else from_user(text) for at, text in enumerate((*examples, *turns))]
    return Request(system, messages, grammar=grammar, max_tokens=_MOST_TOKENS, purpose=purpose, taught=len(examples))
