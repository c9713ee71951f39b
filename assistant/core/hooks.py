"""The one interface through which a feature takes part in a turn."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from msgspec import Struct

from assistant.config.settings import Settings
from assistant.core.events import Emit
from assistant.core.loop import Outcome
from assistant.core.messages import Attachment, Message
from assistant.core.model import Example, Request
from assistant.core.turn import Tool, Turn
from assistant.errors import Failure
from assistant.feature_table import parts


class Context(Struct, frozen=True):
    """What a feature adds to one turn."""

    briefing: str = ""
    """For the model. It rides with the newest message."""
    memories: Sequence[str] = ()
    lessons: Sequence[str] = ()
    """These two label what the briefing holds, for /why and --json."""
    examples: Sequence[Example] = ()


class Hooks:
    """A feature overrides what it needs. Every turn imports these modules, so they import little at the top."""

    jobs: Mapping[str, str] = MappingProxyType({})
    """Work that follows each stored turn, in the background, as `name: "module:function"`.

    The function gets a turn whose `message_id` is the user's message. It may be stopped at any point and run again.
    """

    def tools(self, emit: Emit, patterns: str) -> Sequence[Tool]:
        """Tools that are known only at run time."""
        return ()

    def offered(self, turn: Turn, tools: Sequence[Tool]) -> Sequence[Tool]:
        """The tools as the model is to be told of them in this turn. A feature may drop or redescribe its own."""
        return tools

    def settings(self, settings: Settings) -> Settings:
        """The settings as a turn is to see them."""
        return settings

    def instructions(self, turn: Turn) -> str:
        """For the system prompt. It must be the same bytes from turn to turn, or caches are lost."""
        return ""

    def taught(self) -> Sequence[Request]:
        """Worked examples that everyday turns or jobs use, which the embedded model reads when it is set up."""
        return ()

    def prepare(self, turn: Turn, message: Message, attached: Sequence[str | Attachment]) -> Message:
        """The user's message as it is to be stored. `attached` holds paths, URLs, or material already read."""
        return message

    def context(self, turn: Turn, messages: Sequence[Message]) -> Context:
        """For the last of the messages, which is the user's and has been stored."""
        return Context()

    def recover(self, turn: Turn, request: Request, failure: Failure) -> Request | None:
        """A request that the model may accept, after it has refused this one."""
        return None

    def footnote(self, answer: str, exchange: Sequence[Message]) -> str:
        """A line to go under the model's answer, which is not yet part of the exchange."""
        return ""

    def after(self, turn: Turn, outcome: Outcome) -> None:
        """After a stored turn. The user is waiting, so it asks no model."""

    def taken_back(self, message_id: int, emit: Emit) -> None:
        """Before /rewind removes a stored message with all that answered it."""

    def retried(self, message_id: int, emit: Emit) -> None:
        """Before /retry replaces the answer to a stored message. The message stays, and `after` follows."""

    def scheduled(self, settings: Settings) -> None:
        """Once a minute, from the system's scheduler. Nobody is at the keyboard."""

    def news(self, settings: Settings) -> Sequence[str]:
        """Lines for the user between turns. Each is given once."""
        return ()


def every_hook() -> list[Hooks]:
    return [module.HOOKS for module in parts("hooks")]
