"""Printing: text made safe, a command's output, and a tool's call in one line. Rich is loaded only for a terminal."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from assistant.config.keys import known_keys, redact
from assistant.core.events import Event, ItemState, Progress, Text, ToolFinished, ToolStarted
from assistant.core.messages import Result, Status, ToolCall
from assistant.errors import Failure, Misuse
from assistant.phrases import say
from assistant.terminal.device import has_keyboard, is_capable

# A sequence that is split between two pieces of a stream still loses its ESC, which makes the rest inert.
_SEQUENCES = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"
_CONTROLS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
_UNSAFE = re.compile(f"{_SEQUENCES}|{_CONTROLS}")
_UNFINISHED_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]{0,40}|\][^\x07\x1b\n]{0,2000}\x1b?)?\Z")
_SUSPECT = re.compile(r"[^\t\n -~]")
# Unicode calls these printable, yet they leave no mark: joiners, fillers, the empty Braille cell, variation selectors.
_BLANK = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
_LONGEST_LINE = 10_000
_MARKS: dict[Status, str] = {"ok": "✓", "error": "✗", "denied": "✗", "cancelled": "–", "planned": "·"}
ITEM_MARKS: dict[ItemState, str] = {"waiting": "○", "running": "●", "done": "✓", "failed": "✗", "skipped": "–"}

_LONGEST = 400
_MARKDOWN = re.compile(r"^(?:```.*|#+ |[-|: ]{3,}$)|`([^`\n]+)`|\\([!-/:-@\[-`{-~])|\*\*", re.MULTILINE)


def printable(text: str) -> str:
    """The text without escape sequences, control characters or keys."""
    return redact(_UNSAFE.sub("", text))


def inert_json(encoded: str) -> str:
    """The same values without keys, and with escapes for the controls that JSON leaves bare, such as U+009B."""
    return re.sub(_CONTROLS, lambda match: f"\\u{ord(match[0]):04x}", redact(encoded))


def split_unsettled(text: str) -> tuple[str, str]:
    """A stream so far, and apart from it any end that the next piece may turn into a key or an escape sequence."""
    text = redact(text)
    begun = (
        size for key in known_keys() for size in range(1, min(len(key), len(text) + 1)) if text.endswith(key[:size])
    )
    sequence = _UNFINISHED_SEQUENCE.search(text)
    cut = sequence.start() if sequence else len(text) - max(begun, default=0)
    return text[:cut], text[cut:]


def split_lines(output: str) -> tuple[list[str], str]:
    """A command's finished lines as they would be left on a screen, and the unfinished rest."""
    *lines, rest = output.split("\n")
    return [printable(line.rstrip("\r").rpartition("\r")[2]) for line in lines], rest[-_LONGEST_LINE:]


def one_line(text: str, longest: int) -> str:
    """The start of the text, printable and with no line breaks."""
    line = " ".join(printable(text[: longest * 10]).split())
    return line if len(line) <= longest else f"{line[: longest - 1]}…"


def revealed(text: str) -> str:
    """The text with whatever cannot be seen spelt out, for when the user must know exactly what it holds."""
    spelt = _SUSPECT.sub(lambda match: match[0] if _can_be_seen(match[0]) else f"<U+{ord(match[0]):04X}>", text)
    # Keys stay masked. What merely looks like the password in an address may be code, and is shown.
    return "://".join(map(redact, spelt.split("://")))


def _can_be_seen(character: str) -> bool:
    return character == "\u3000" or (character.isprintable() and not _BLANK.match(character))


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
