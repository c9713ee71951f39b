"""The screen of a pipe: the answer alone on standard output, and the rest on standard error."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from assistant.core.events import Checklist, Event, Notice, Output, Picture, Progress, Text, ToolFinished
from assistant.terminal.device import is_capable
from assistant.terminal.output import print_notice
from assistant.terminal.safety import one_line, printable, split_lines, split_unsettled
from assistant.terminal.tool_lines import ITEM_MARKS, MARKS, arguments_of, outcome_of

_STEPS_OF_PROGRESS = 10


class PlainScreen:
    def __init__(self, *, answers: bool) -> None:
        self._answers = answers
        self._printing = threading.RLock()
        self._unsettled = ""
        self._line_open = False
        self._output = ""
        self._progress_shown = False
        self._reported: set[object] = set()

    def emit(self, event: Event) -> None:
        with self._printing:
            match event:
                case Text(text) if self._answers:
                    settled, self._unsettled = split_unsettled(self._unsettled + text)
                    self._answer(settled)
                case Notice(text):
                    self._note(text)
                case Output(text):
                    self._show_output(text)
                case ToolFinished(call, result, answers):
                    self._show_output("\n" * bool(self._output))
                    outcome = "" if answers else f" → {one_line(outcome_of(result), 160)}"
                    self._note(f"{MARKS[result.status]} {call.name} {one_line(arguments_of(call), 80)}{outcome}")
                    if result.credit and not (answers and result.credit in result.shown):
                        self._note_once(result.credit, result.credit)
                case Progress():
                    self._show_progress(event)
                case Checklist(items):
                    for position, (name, state) in enumerate(items):
                        if state != "running":
                            self._note_once((position, name, state), f"{ITEM_MARKS[state]} {name}")
                case Picture(Path() as path):
                    self._note(str(path))

    def wait(self) -> None:
        """Nothing spins in a pipe."""

    def finish(self) -> None:
        with self._printing:
            self._clear_progress()
            self._end_line()
            self._reported.clear()

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._printing:
            self._clear_progress()
            yield

    def _answer(self, text: str) -> None:
        if text := printable(text):
            self._clear_progress()
            print(text, end="", flush=True)
            self._line_open = not text.endswith("\n")

    def _end_line(self) -> None:
        self._answer(self._unsettled)
        self._answer("\n" * self._line_open)
        self._unsettled = ""

    def _note(self, text: str) -> None:
        self._clear_progress()
        self._end_line()  # The two streams often meet again, at the terminal or in a log.
        print_notice(text)

    def _note_once(self, key: object, text: str) -> None:
        if key not in self._reported:
            self._reported.add(key)
            self._note(text)

    def _show_output(self, text: str) -> None:
        lines, self._output = split_lines(self._output + text)
        if lines:
            self._note("\n".join(f"  {line}" for line in lines))

    def _show_progress(self, progress: Progress) -> None:
        """One line that is rewritten at a terminal, and a line for each tenth in a log."""
        self._clear_progress()
        if not progress.label:
            return
        share = progress.done / progress.total if progress.total > 0 else 0
        figure = f" {share:.0%}" if progress.total > 0 else ""
        if is_capable(sys.stderr):
            room = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - len(figure) - 1
            label = one_line(progress.label, room if progress.label.isascii() else room // 2)
            print(label + figure, end="", file=sys.stderr, flush=True)
            self._progress_shown = True
        else:
            self._note_once((progress.label, int(share * _STEPS_OF_PROGRESS)), progress.label + figure)

    def _clear_progress(self) -> None:
        if self._progress_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
        self._progress_shown = False
