"""Where events go."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from assistant.core.approval import Nobody, User
from assistant.core.events import Event, Notice, Text, ToolFinished
from assistant.terminal.output import print_notice
from assistant.terminal.safety import printable


class Screen(Protocol):
    def emit(self, event: Event) -> None:
        """Show the event. Any thread may call this."""

    def finish(self) -> None:
        """End the open answer and clear what is live, so that something else can be printed."""


class PlainScreen:
    """For pipes: the answer alone on standard output, and the rest on standard error."""

    def __init__(self, *, answers: bool) -> None:
        self._answers = answers
        self._line_open = False

    def emit(self, event: Event) -> None:
        match event:
            case Text(text) if self._answers and text:
                print(printable(text), end="", flush=True)
                self._line_open = not text.endswith("\n")
            case Notice(text):
                print_notice(text)
            case ToolFinished(call, result):
                print_notice(f"{call.name}: {result.status}")

    def finish(self) -> None:
        if self._line_open:
            print(file=sys.stdout)
        self._line_open = False


@contextmanager
def open_screen(*, json: bool = False) -> Iterator[tuple[Screen, User]]:
    """The screen that suits the output, and the user if there is a terminal. With `json`, `Text` is not shown."""
    screen = PlainScreen(answers=not json)
    try:
        yield screen, Nobody()
    finally:
        screen.finish()
