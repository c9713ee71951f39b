"""Slash commands. Each module here lists its own in `COMMANDS`; that table drives dispatch, completion and /help."""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from functools import cache
from typing import Protocol

from msgspec import Struct

from assistant.coordinator import Answer, Coordinator
from assistant.core.events import Emit
from assistant.core.messages import Attachment
from assistant.terminal.screen import Screen


class Line(Struct, frozen=True):
    text: str
    attached: Sequence[str | Attachment]


class Chat(Protocol):
    """What a command may use. It reports a problem by raising a `Failure`, and the chat goes on."""

    coordinator: Coordinator
    screen: Screen
    listeners: list[Emit]
    """These get every event after the screen does."""
    draft: str
    """The next prompt starts with this text in it."""
    undelivered: Line | None
    """The last line, if it failed before it could join the conversation."""

    def send(self, text: str, attached: Sequence[str | Attachment] = ()) -> Answer:
        """Take a turn as if the user had typed the text."""


class Leaving(Exception):
    """A command raises this to end the chat."""


class Command(Struct, frozen=True):
    name: str
    usage: str
    """Its arguments, such as "PATH [question]"."""
    summary: str
    """The key of its line in /help."""
    run: Callable[[Chat, str], None]


@cache
def built_in_commands() -> tuple[Command, ...]:
    modules = (importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return tuple(command for module in modules for command in module.COMMANDS)
