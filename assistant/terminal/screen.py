"""Where events go: a terminal, on which only the last few lines are redrawn, or a pipe."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from assistant.coordinator import Coordinator, Options
from assistant.core.approval import Nobody, User
from assistant.core.events import Checklist, Event, Notice, Output, Picture, Progress, Text, ToolFinished
from assistant.terminal.device import echoing, has_keyboard, is_capable
from assistant.terminal.keyboard import Keyboard
from assistant.terminal.output import (
    ITEM_MARKS,
    ToolLines,
    one_line,
    print_notice,
    printable,
    split_lines,
    split_unsettled,
)

if TYPE_CHECKING:
    from assistant.terminal.view import View

_FRAME_SECONDS = 0.05
_QUIET_SECONDS = 0.15  # A wait shorter than this shows no spinner.
_ERASE_BELOW = "\r\x1b[J"
# Terminals that know synchronized output show a frame whole, and the others ignore the request.
_BEGIN_FRAME, _END_FRAME = "\x1b[?2026h", "\x1b[?2026l"
_STEPS_OF_PROGRESS = 10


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


class LiveScreen:
    """Between frames the cursor rests on the first live row, so that erasing stays right when the window is resized."""

    def __init__(self) -> None:
        self._events: deque[Event] = deque()
        self._drawing = threading.RLock()
        self._animating = threading.Event()
        self._waiting_since = 0.0
        self._pauses = 0
        self._live = ""
        self._used = False
        threading.Thread(target=self._animate, daemon=True).start()

    def emit(self, event: Event) -> None:
        self._events.append(event)
        self._used = True
        if not isinstance(event, Notice | Picture):
            self._animating.set()
        if not isinstance(event, Text | Output | Progress | Checklist):
            self.draw()

    def wait(self) -> None:
        self._waiting_since, self._used = time.monotonic(), True
        self._animating.set()

    def finish(self) -> None:
        with self._drawing:
            self._animating.clear()
            self._waiting_since = 0
            if self._used and not self._pauses:
                self._write(self._catch_up() + self._view.finish(), "")

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._drawing:
            if self._used and not self._pauses:
                self._write(self._catch_up() + self._view.settle(), "")
            self._pauses += 1
        try:
            yield
        finally:
            with self._drawing:
                self._pauses -= 1
                self._waiting_since = self._waiting_since and time.monotonic()

    def draw(self) -> None:
        """Show one frame."""
        with self._drawing:
            if self._pauses:
                return
            final = self._catch_up()
            waited = time.monotonic() - self._waiting_since if self._waiting_since else 0
            live = self._view.live(waited if waited > _QUIET_SECONDS else 0) if self._animating.is_set() else ""
            self._write(final, live)

    @cached_property
    def _view(self) -> View:
        """Rich is loaded when there is something to show, not before the first prompt."""
        from rich.console import Console

        from assistant.terminal.view import View

        return View(Console())

    def _animate(self) -> None:
        with suppress(OSError):  # The terminal has gone.
            while self._animating.wait():
                time.sleep(_FRAME_SECONDS)
                with self._drawing:
                    if self._animating.is_set():
                        self.draw()

    def _catch_up(self) -> str:
        return "".join(self._view.show(self._events.popleft()) for _ in range(len(self._events)))

    def _write(self, final: str, live: str) -> None:
        if not final and live == self._live:
            return
        rows = live.count("\n") - 1
        back = "\r" * bool(live) + (f"\x1b[{rows}A" if rows > 0 else "")
        erase = _ERASE_BELOW if self._live else ""
        self._live = live
        frame = erase + final + live.removesuffix("\n") + back
        sys.stdout.write(_BEGIN_FRAME + frame + _END_FRAME if erase else frame)
        sys.stdout.flush()


class PlainScreen:
    """The answer alone on standard output, and the rest on standard error."""

    def __init__(self, *, answers: bool) -> None:
        self._answers = answers
        self._printing = threading.RLock()
        self._unsettled = ""
        self._line_open = False
        self._output = ""
        self._progress_shown = False
        self._calls = ToolLines()
        self._reported: set[object] = set()

    def emit(self, event: Event) -> None:
        with self._printing:
            if isinstance(event, ToolFinished):
                self._show_output("\n" * bool(self._output))
            self._show_calls(event)
            match event:
                case Text(text) if self._answers:
                    settled, self._unsettled = split_unsettled(self._unsettled + text)
                    self._answer(settled)
                case Notice(text):
                    self._note(text)
                case Output(text):
                    self._show_output(text)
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
            self._show_calls(None)
            for credit in self._calls.credits():
                self._note(credit)
            self._reported.clear()

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._printing:
            self._clear_progress()
            self._show_calls(None)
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

    def _show_calls(self, before: Event | None) -> None:
        for line in self._calls.before(before):
            outcome = line.outcome and f" → {one_line(line.outcome, 160)}"
            self._note(f"{line.mark} {line.name} {one_line(line.arguments, 80)}{outcome}")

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


@contextmanager
def coordinated(options: Options, *, json: bool = False) -> Iterator[tuple[Coordinator, Screen]]:
    with open_screen(json=json) as (screen, user):
        coordinator = Coordinator(options, user, screen.emit)
        yield coordinator, screen
    coordinator.finish_jobs()
