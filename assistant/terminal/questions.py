"""Showing a question and reading its answer."""

import sys
import time
from collections.abc import Sequence

from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.keys import Keys
from rich.console import Console
from rich.text import Text

from assistant.core.approval import Action
from assistant.phrases import say
from assistant.terminal.device import as_text, new_session
from assistant.terminal.layout import beside, fold, hanging, paint, wrap
from assistant.terminal.markdown import highlight
from assistant.terminal.output import printable, revealed

_PAUSE_IN_TYPING_SECONDS = 0.6


def show_action(action: Action) -> None:
    """All of it, with nothing cut or hidden."""
    console = Console(stderr=True)
    width = console.width
    summary, detail = revealed(action.summary), revealed(action.detail)
    lines = hanging(Text("? ", "bold yellow"), Text(" ".join(summary.split()), "bold"), width)
    for line in highlight(detail.removesuffix("\n").expandtabs(4), action.syntax) if detail else ():
        lines += beside(Text("│ ", "dim"), Text("┆ ", "dim"), fold(line, width - 2))
    warnings = list(action.warnings)
    if (summary + detail).count("<U+") > (action.summary + action.detail).count("<U+"):
        warnings.append(say("terminal.invisible"))
    if len(lines) > console.height - 4:
        warnings.append(say("terminal.scroll_up", count=detail.removesuffix("\n").count("\n") + 1))
    for warning in warnings:
        lines += hanging(Text("! ", "yellow"), Text(" ".join(revealed(warning).split()), "yellow"), width)
    _discard_typed_ahead()
    _print(console, lines)


def read_approval(*, lasting: bool, editable: bool) -> str:
    offered = {
        "y": say("terminal.once"),
        "a": lasting and say("terminal.for_this_conversation"),
        "e": editable and say("terminal.edit"),
        "n": say("terminal.decline"),
    }
    console = Console(stderr=True)
    options = [Text.assemble("  ", (key, "bold"), " ", (words, "dim")) for key, words in offered.items() if words]
    row = Text(" ").join(options)
    _print(console, [row] if row.cell_len <= console.width else options)
    return _read(say("terminal.allow"))


def show_question(question: str, choices: Sequence[str]) -> None:
    console = Console(stderr=True)
    rows = [row for line in printable(question).split("\n") for row in wrap(Text(line, "bold"), console.width - 2)]
    lines = beside(Text("? ", "bold yellow"), Text("  "), rows)
    for number, choice in enumerate(choices, 1):
        lines += hanging(Text(f"  {number} ", "cyan"), Text(" ".join(printable(choice).split())), console.width)
    _discard_typed_ahead()
    _print(console, lines)


def show_problem(text: str) -> None:
    _print(Console(stderr=True), [Text(printable(text), "yellow")])


def read_answer() -> str:
    return _read("  › ")


def _read(prompt: str) -> str:
    try:
        return as_text(new_session().prompt([("class:prompt", prompt)]))
    except EOFError:
        return ""


def _discard_typed_ahead() -> None:
    """Only keys pressed after a question is shown may answer it, so someone who is typing is left to finish."""
    keyboard = create_input()
    clear_typeahead(keyboard)
    with keyboard.raw_mode():
        while keys := keyboard.read_keys():
            if any(press.key == Keys.ControlC for press in keys):
                raise KeyboardInterrupt
            time.sleep(_PAUSE_IN_TYPING_SECONDS)


def _print(console: Console, lines: list[Text]) -> None:
    print(paint(console, lines), end="", file=sys.stderr, flush=True)
