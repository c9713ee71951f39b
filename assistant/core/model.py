"""What any model offers, hosted or embedded."""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from msgspec import Struct

from assistant.core.cancellation import Cancellation
from assistant.core.messages import Message, ToolCall
from assistant.errors import Passing
from assistant.phrases import say

Schema = dict[str, Any]

READING_AHEAD = "reading_ahead"
"""The purpose of a request that wants no reply, only that its messages be in the cache for the next."""

_SMALL_MODEL_ROOM = 600  # On a laptop it reads some 50 tokens a second.


class ToolSpec(Struct, frozen=True):
    """A tool as a model sees it."""

    name: str
    description: str
    parameters: Schema
    stated: tuple[str, ...] = ()
    """Parameters that state a fact, which a small model must take from the conversation."""

    def wanted(self, names: Iterable[str]) -> str:
        """Those parameters, in words that can be put to the user."""
        properties = self.parameters.get("properties", {})
        return "; ".join(properties.get(name, {}).get("description", name).rstrip(".") for name in names)


class Example(Struct, frozen=True):
    """A request and the calls that answer it; none for a plain reply."""

    request: str
    calls: tuple[ToolCall, ...] = ()


class Request(Struct, frozen=True):
    system: str
    messages: list[Message]
    tools: tuple[ToolSpec, ...] = ()
    schema: Schema | None = None
    """The reply must be JSON of this shape."""
    grammar: str = ""
    """A Lark grammar that the reply must follow. Only the embedded model can."""
    max_tokens: int | None = None
    """For a small model alone, since larger ones spend tokens on reasoning."""
    purpose: str = "chat"
    """The heading under which /usage counts it."""
    examples: tuple[Example, ...] = ()
    """Routing that the user has corrected, for guided calling."""
    taught: int = 0
    """How many of the first messages are worked examples. They and `system` hold nothing of the user's."""
    calls_only: bool = False
    """A dry run: a model that chooses calls apart from answering need not answer."""


class Usage(Struct, frozen=True):
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    """The part of the input that did not have to be read again."""
    cost: float | None = None
    """In US dollars, where it is known."""

    def __add__(self, other: Usage) -> Usage:
        return self._with(other, 1)

    def __sub__(self, other: Usage) -> Usage:
        return self._with(other, -1)

    def _with(self, other: Usage, sign: int) -> Usage:
        return Usage(
            self.input_tokens + sign * other.input_tokens,
            self.output_tokens + sign * other.output_tokens,
            self.cached_tokens + sign * other.cached_tokens,
            self.cost if other.cost is None else (self.cost or 0) + sign * other.cost,
        )


class Reply(Struct, frozen=True, tag=True):
    message: Message
    usage: Usage = Usage()
    truncated: bool = False
    """The output limit cut it short."""
    notices: tuple[str, ...] = ()


class Reading(Struct, frozen=True, tag=True):
    """How far a slow model has got with a long prompt, in tokens."""

    done: int
    total: int


Piece = str | Reading | Reply


class Profile(Struct, frozen=True):
    name: str
    window: int
    small: bool = False
    """It is asked through `models/guided`. Features go by the traits below, and never by this."""
    local: bool = False
    """What it is sent stays on this machine."""
    sees: bool = False

    @property
    def room(self) -> int:
        """How many tokens of material, such as passages or results, are worth giving it at once."""
        return min(self.window // 3, _SMALL_MODEL_ROOM) if self.small else self.window // 3

    @property
    def reads_slowly(self) -> bool:
        return self.small

    @property
    def reads_schemas(self) -> bool:
        """Whether it is shown the schemas of tools and answers, or only held to them by a grammar."""
        return not self.small


class Model(Protocol):
    @property
    def profile(self) -> Profile: ...

    def respond(self, request: Request, cancel: Cancellation) -> Iterator[str | Reply]:
        """Pieces of text as they come, then the whole reply."""


class Engine(Protocol):
    """A model as the host runs it."""

    @property
    def profile(self) -> Profile: ...

    def respond(self, request: Request, cancel: Cancellation) -> Iterator[Piece]: ...


def complete(model: Engine, request: Request, cancel: Cancellation) -> Reply:
    """The reply, without streaming."""
    replies = [piece for piece in model.respond(request, cancel) if isinstance(piece, Reply)]
    if not replies:
        raise Passing(say("turn.ended_early"))
    return replies[0]
