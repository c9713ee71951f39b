"""What a sandbox gives: the way to start a command inside it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from assistant.system.sandbox.rules import Rules
from assistant.system.undo.survey import Survey


class Launch(Struct):
    prefix: Sequence[str]
    """Goes before the command."""
    folder: Path
    descriptors: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()
    """What the reader of the output must know about it."""
    dropped: list[Path] = []
    """Changes that seemed to succeed but did not reach the real files. Known once the launch has ended."""


class Sandbox(Protocol):
    @property
    def name(self) -> str: ...

    def launch(self, rules: Rules, survey: Survey) -> AbstractContextManager[Launch]:
        """The command is run, and has ended, within the block."""

    def limits(self, folder: Path) -> tuple[str, ...]:
        """What the user should know before approving."""
