"""Printing what a command has to show. Rich is loaded only for a terminal."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec

from assistant.errors import Failure, Misuse
from assistant.phrases import say
from assistant.terminal.device import has_keyboard, is_capable
from assistant.terminal.safety import inert_json, printable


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
    from rich.text import Text

    from assistant.terminal.layout import Columns, paint

    console = Console()
    heading, *body = [[Text(cell) for cell in row] for row in (headings, *cells)]
    return print(paint(console, Columns(heading, body, console.width).table(body)), end="", flush=True)


def explain(error: Exception) -> str:
    if isinstance(error, Failure):
        line = str(error)
    elif isinstance(error, OSError) and error.strerror:
        line = say("cli.system_error", reason=error.strerror, path=error.filename or "-")
    else:
        line = say("cli.unexpected", reason=f"{type(error).__name__}: {error}")
    return " ".join(line.split())
