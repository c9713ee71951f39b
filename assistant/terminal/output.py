"""Printing what a command has to show, and a tool's call in one line. Rich is loaded only for a terminal."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from assistant.core.events import Event, ItemState, Progress, Text, ToolFinished, ToolStarted
from assistant.core.messages import Result, Status, ToolCall
from assistant.errors import Failure, Misuse
from assistant.phrases import say
from assistant.terminal.device import has_keyboard, is_capable
from assistant.terminal.safety import inert_json, one_line, printable

_MARKS: dict[Status, str] = {"ok": "✓", "error": "✗", "denied": "✗", "cancelled": "–", "planned": "·"}
ITEM_MARKS: dict[ItemState, str] = {"waiting": "○", "running": "●", "done": "✓", "failed": "✗", "skipped": "–"}

_LONGEST = 400
_MARKDOWN = re.compile(r"^(?:```.*|#+ |[-|: ]{3,}$)|`([^`\n]+)`|\\([!-/:-@\[-`{-~])|\*\*", re.MULTILINE)


def print_json(value: object) -> None:
    print(inert_json(msgspec.json.encode(value).decode()))


def print_text(text: str) -> None:
    print(printable(text))


def print_notice(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_quietly(text: str) -> None:
    """A notice, dimmed at a terminal."""
    dim = is_capable(sys.stderr) and not os.environ.get("NO_COLOR")
    print(f"\x1b[2m{printable(text)}\x1b[0m" if dim else printable(text), file=sys.stderr)


def print_markdown(text: str) -> None:
    """Rendered for a terminal, and as it is for a pipe."""
    if not is_capable(sys.stdout):
        return print_text(text)
    from rich.console import Console

    from assistant.terminal.layout import paint
    from assistant.terminal.markdown import render

    console = Console()
    return print(paint(console, render(text, console.width)), end="", flush=True)


def write_new_file(file: Path, text: str) -> None:
    """Exactly the text, in a file that only its owner can read. It never replaces one."""
    try:
        file.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        raise Misuse(say("terminal.file_exists", path=file)) from None
    file.write_text(text, encoding="utf-8", newline="")


def confirm(question: str, yes: bool) -> bool:
    """Whether to go ahead with something that cannot be undone. `yes` is the --yes option."""
    if yes:
        return True
    if not has_keyboard():
        raise Misuse(say("terminal.needs_yes", question=question))
    from assistant.terminal.keyboard import Keyboard, is_yes

    return is_yes(Keyboard().ask(f"{question} [y/N]"))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, empty: str) -> None:
    """A table for a terminal and tab-separated lines for a pipe; with no rows, the notice `empty`."""
    cells = [[" ".join(printable(str(cell)).split()) for cell in row] for row in rows]
    if not cells:
        return print_notice(empty)
    if not sys.stdout.isatty():
        return print("\n".join("\t".join(row) for row in cells))
    from rich.console import Console
    from rich.text import Text as Cell

    from assistant.terminal.layout import Columns, paint

    console = Console()
    heading, *body = [[Cell(cell) for cell in row] for row in (headings, *cells)]
    return print(paint(console, Columns(heading, body, console.width).table(body)), end="", flush=True)


def explain(error: Exception) -> str:
    if isinstance(error, Failure):
        line = str(error)
    elif isinstance(error, OSError) and error.strerror:
        line = say("cli.system_error", reason=error.strerror, path=error.filename or "-")
    else:
        line = say("cli.unexpected", reason=f"{type(error).__name__}: {error}")
    return " ".join(line.split())


def mark_of(result: Result) -> str:
    """A call that goes back to the model to be put right is not yet a failure."""
    if result.exit_status:
        return "!"
    return "↻" if result.invites_another_try else _MARKS[result.status]


def arguments_of(call: ToolCall) -> str:
    given = (each for each in call.arguments.values() if each not in ("", None))
    values = (each if isinstance(each, str) else msgspec.json.encode(each).decode() for each in given)
    return one_line(", ".join(values), _LONGEST)


def outcome_of(result: Result) -> str:
    """The start of the tool's own words, so that its figures are on screen whatever the model makes of them."""
    shown = _MARKDOWN.sub(r"\1\2", result.display[: _LONGEST * 10]) if result.display else result.text
    return one_line(shown, _LONGEST)


class ToolLine(Struct, frozen=True):
    mark: str
    name: str
    arguments: str
    outcome: str


class ToolLines:
    """Gives each call its line and each source its credit, without what the answer itself says word for word."""

    def __init__(self) -> None:
        self._held: list[ToolFinished] = []
        self._credits: dict[str, None] = {}
        self._said: list[str] = []

    @property
    def held(self) -> list[ToolLine]:
        """Those whose result reads as an answer, and so waits to see whether it is given as one."""
        return self._lines("")

    def before(self, event: Event | None) -> list[ToolLine]:
        """The lines that are due before the event, or at the end."""
        match event:
            case ToolFinished(_, result):
                self._held.append(event)
                if result.credit:
                    self._credits[result.credit] = None
                if result.final:
                    return []
            case Text(text) if self._credits:
                self._said.append(text)
            case Progress() | ToolStarted():
                return []
        lines, self._held = self._lines(event.text if isinstance(event, Text) else ""), []
        return lines

    def credits(self) -> list[str]:
        """Each is given once."""
        owed, said = self._credits, "".join(self._said)
        self._credits, self._said = {}, []
        return [credit for credit in owed if credit not in said]

    def _lines(self, answer: str) -> list[ToolLine]:
        return [
            ToolLine(
                mark_of(each.result),
                one_line(each.call.name, 80),
                arguments_of(each.call),
                "" if each.result.shown.strip() in answer else outcome_of(each.result),
            )
            for each in self._held
        ]
