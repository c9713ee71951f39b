"""Slash commands. Each module here, and each feature's `slash.py`, lists its own in `COMMANDS`.

That table drives dispatch, completion and /help.
"""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from assistant.coordinator import Answer, Coordinator
from assistant.core.events import Emit, Notice, Text
from assistant.core.messages import Attachment, Message, ToolCall, from_user
from assistant.core.recovery import execute
from assistant.errors import Failure
from assistant.feature_table import parts
from assistant.terminal.saved_prompts import filled, saved_prompts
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

    def retry(self, comment: str = "") -> Answer:
        """Answer the last message again. The model is shown the comment this once."""


class Leaving(Exception):
    """A command raises this to end the chat."""


class Command(Struct, frozen=True):
    name: str
    usage: str
    """Its arguments, such as "PATH [question]"."""
    summary: str
    """The key of its line in /help."""
    run: Callable[[Chat, str], None]


def command_table() -> dict[str, Command]:
    """A saved prompt works as soon as its file is there, and cannot take a built-in command's name."""
    saved = [
        Command(name, "[TEXT]", "chat.saved_prompt", partial(_send_saved, file))
        for name, file in saved_prompts().items()
    ]
    return {command.name: command for command in (*saved, *_built_in_commands())}


def _send_saved(file: Path, chat: Chat, arguments: str) -> None:
    chat.send(filled(file, arguments, chat.coordinator.user.ask))


@cache
def _built_in_commands() -> tuple[Command, ...]:
    modules = (importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    return tuple(command for module in (*modules, *parts("slash")) for command in module.COMMANDS)


def run_call(chat: Chat, typed: str, call: ToolCall) -> None:
    """The exchange joins the conversation, so that the user can ask about it."""
    coordinator = chat.coordinator
    with coordinator.turn(typed) as turn:
        result = execute(turn, call)
    if result.status != "ok":
        raise Failure(result.text)
    chat.screen.emit(Text(result.shown))
    if result.credit:
        chat.screen.emit(Notice(result.credit))
    coordinator.keep(from_user(typed))
    coordinator.keep(Message("assistant", result.text, "outside" if result.outside else "tool"))
