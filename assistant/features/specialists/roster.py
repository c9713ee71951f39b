"""The specialists on offer: those that ship, and the user's own."""

import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from assistant.config.paths import config_folder
from assistant.config.settings import Positive
from assistant.core.events import Emit, Notice
from assistant.phrases import say

_SHIPPED = Path(__file__).with_name("agents")

_Line = Annotated[str, Meta(pattern=r"\S")]


class Specialist(Struct, frozen=True, forbid_unknown_fields=True):
    name: _Line
    capabilities: _Line | tuple[_Line, ...]
    instructions: _Line
    tools: tuple[str, ...] = ()
    """Names or globs. It gets those that its caller has too."""
    model: str = ""
    max_steps: Positive = 6
    builds_on_others: bool = False
    """It works on what others made, so it waits for them."""

    @property
    def summary(self) -> str:
        return self.capabilities if isinstance(self.capabilities, str) else "; ".join(self.capabilities)


def users_folder() -> Path:
    return config_folder() / "agents"


def load_specialists(emit: Emit) -> dict[str, Specialist]:
    """By lower-case name. A file of the user's replaces a shipped one of the same name; a broken one is left out."""
    roster = {}
    for file in (file for folder in (_SHIPPED, users_folder()) for file in sorted(folder.glob("[!.]*.toml"))):
        try:
            fields = tomllib.loads(file.read_text(encoding="utf-8-sig"))
            specialist = msgspec.convert({"name": file.stem} | fields, Specialist, strict=False)
        except (OSError, ValueError, msgspec.ValidationError, RecursionError) as error:
            emit(Notice(say("specialists.broken_file", path=file, reason=error), warning=True))
        else:
            roster[specialist.name.lower()] = specialist
    return roster


def print_specialists(specialists: Iterable[Specialist]) -> None:
    from assistant.terminal.output import print_notice, print_table

    headings = (say("specialists.name"), say("specialists.capabilities"), say("specialists.tools"))
    rows = [
        (f"{each.name} ({each.model})" if each.model else each.name, each.summary, ", ".join(each.tools))
        for each in specialists
    ]
    print_table(headings, rows, empty="")
    print_notice(say("specialists.add_your_own", path=users_folder()))
