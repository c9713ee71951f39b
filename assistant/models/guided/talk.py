"""A conversation as a small model is shown it, and the several small requests that make one guided reply."""

from collections.abc import Generator, Iterator, Sequence
from functools import cached_property

from msgspec import Struct, convert, structs

from assistant.core.cancellation import Cancellation
from assistant.core.messages import Attachment, Message, Result, ToolCall, exchanges, from_model, from_user
from assistant.core.model import Engine, Piece, Reading, Reply, Request, Usage
from assistant.prompts import prompt

_BYTES_PER_TOKEN = 4
type Asking[T] = Generator[Reading, None, T]
"""Work that may wait for the model. It reports long reads as it goes, and returns a `T`."""

MESSAGE_TOKENS = 250
_MOST_CALL_TOKENS = 400


class Sequel(Struct, frozen=True):
    """What is to follow a round of calls. It is kept with them."""

    wanted: bool = False
    """The model needs their results for a further call."""
    deferred: tuple[tuple[str, str], ...] = ()
    """Each tool that waits for a file to be read, and the file's path."""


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
    def sequel(self) -> Sequel:
        return convert(self.last.replay.parts, Sequel) if self.last and self.last.replay else Sequel()

    @property
    def by_model(self) -> bool:
        """Its answer is in the model's own words, and not a tool's."""
        return bool(self.last and self.last.origin == "model")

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
    limit = _MOST_CALL_TOKENS if grammar else None
    return Request(system, messages, grammar=grammar, max_tokens=limit, purpose=purpose, taught=len(examples))
