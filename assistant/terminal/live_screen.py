"""The screen of a terminal. Final lines are printed once; only the few below them are redrawn."""

import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from assistant.core.events import Checklist, Event, Notice, Output, Picture, Progress, Text

if TYPE_CHECKING:
    from assistant.terminal.view import View

_FRAME_SECONDS = 0.05
_QUIET_SECONDS = 0.15  # A wait shorter than this shows no spinner.
_ERASE_BELOW = "\r\x1b[J"
# Terminals that know synchronized output show a frame whole, and the others ignore the request.
_BEGIN_FRAME, _END_FRAME = "\x1b[?2026h", "\x1b[?2026l"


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
                self._write(self._catch_up() + self._view.end_answer(), "")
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
    def _view(self) -> "View":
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
