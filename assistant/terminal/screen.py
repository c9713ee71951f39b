"""Where events go."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Protocol

from assistant.core.approval import Nobody, User
from assistant.core.events import Event
from assistant.terminal.device import echoing, has_keyboard, is_capable
from assistant.terminal.keyboard import Keyboard
from assistant.terminal.live_screen import LiveScreen
from assistant.terminal.plain_screen import PlainScreen


class Screen(Protocol):
    def emit(self, event: Event) -> None:
        """Show the event. Any thread may call this."""

    def wait(self) -> None:
        """Until `finish`, show a spinner whenever nothing else is moving."""

    def finish(self) -> None:
        """End the open answer and clear what is live, so that something else can be printed."""

    def paused(self) -> AbstractContextManager[None]:
        """Leave the terminal alone within the block. Events are shown after it."""


@contextmanager
def open_screen(*, json: bool = False) -> Iterator[tuple[Screen, User]]:
    """The screen that suits the output, and the user if there is a terminal. With `json`, `Text` is not shown."""
    live = is_capable(sys.stdout) and not json
    screen: Screen = LiveScreen() if live else PlainScreen(answers=not json)
    with echoing(False) if live else nullcontext():
        try:
            yield screen, Keyboard(screen.paused) if has_keyboard() else Nobody()
        finally:
            screen.finish()
