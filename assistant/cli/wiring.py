"""A coordinator joined to the screen, for commands that run a model or a tool."""

from collections.abc import Iterator
from contextlib import contextmanager

from assistant import background
from assistant.coordinator import Coordinator, Options
from assistant.models.host.resident import uses_host
from assistant.terminal.screen import Screen, open_screen

_LONGEST_WAIT_SECONDS = 60


@contextmanager
def coordinated(options: Options, *, json: bool = False) -> Iterator[tuple[Coordinator, Screen]]:
    with open_screen(json=json) as (screen, user):
        yield Coordinator(options, user, screen.emit), screen
    if not uses_host():
        background.wait(_LONGEST_WAIT_SECONDS)  # With no host, jobs would die with this process.
