"""A coordinator joined to the screen, for commands that run a model or a tool."""

from collections.abc import Iterator
from contextlib import contextmanager

from assistant.coordinator import Coordinator, Options
from assistant.terminal.screen import Screen, open_screen


@contextmanager
def coordinated(options: Options, *, json: bool = False) -> Iterator[tuple[Coordinator, Screen]]:
    with open_screen(json=json) as (screen, user):
        coordinator = Coordinator(options, user, screen.emit)
        yield coordinator, screen
    coordinator.finish_jobs()
