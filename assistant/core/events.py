"""What happens during a turn. Screens turn these into Rich, plain text or JSON; any thread may emit them."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from msgspec import Struct

from assistant.core.messages import Result, ToolCall

ItemState = Literal["waiting", "running", "done", "failed", "skipped"]


class Text(Struct, frozen=True):
    """The next piece of the answer, in Markdown."""

    text: str


class ToolStarted(Struct, frozen=True):
    call: ToolCall


class Output(Struct, frozen=True):
    """The next piece of what a running command prints, cut anywhere. Its last lines are shown until the tool ends."""

    text: str


class ToolFinished(Struct, frozen=True):
    call: ToolCall
    result: Result


class Notice(Struct, frozen=True):
    """A line that is no part of the answer."""

    text: str
    warning: bool = False


class Progress(Struct, frozen=True):
    """What is being waited for. It replaces the last one, and an empty label clears it."""

    label: str
    done: float = 0
    total: float = 0


class Checklist(Struct, frozen=True):
    """Several pieces of work, shown live. It replaces the last one, and no items clears it."""

    items: tuple[tuple[str, ItemState], ...]


class Picture(Struct, frozen=True):
    """An image to preview: a file, or its bytes."""

    image: Path | bytes


Event = Text | ToolStarted | Output | ToolFinished | Notice | Progress | Checklist | Picture
Emit = Callable[[Event], None]


def ignore(event: Event) -> None:
    """The `Emit` of work that nobody watches."""
