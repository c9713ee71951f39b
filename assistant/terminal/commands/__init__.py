"""Slash commands. Each module here lists its own in `COMMANDS`; that table drives dispatch, completion and /help."""

from collections.abc import Callable, Sequence
from typing import Protocol

from msgspec import Struct

from assistant.coordinator import Answer, Coordinator
from assistant.core.events import Emit
from assistant.core.messages import Attachment
from assistant.terminal.screen import Screen


class Chat(Protocol):
    """What a command may use. It reports a problem by raising a `Failure`, and the chat goes on."""

    coordinator: Coordinator
    screen: Screen
    listeners: list[Emit]
    """These get every event after the screen does."""

    def send(self, text: str, attached: Sequence[str | Attachment] = ()) -> Answer:
        """Take a turn as if the user had typed the text."""


class Command(Struct, frozen=True):
    name: str
    usage: str
    """Its arguments, such as "PATH [question]"."""
    summary: str
    """The key of its line in /help."""
    run: Callable[[Chat, str], None]
