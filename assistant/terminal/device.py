"""The terminal itself: what it can do, its echo and keys, and lending it to an editor or a prompt."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from assistant.errors import Failure, MissingSetup
from assistant.phrases import say

if TYPE_CHECKING:
    from prompt_toolkit import PromptSession

_USUAL_EDITORS = ("editor", "nano", "vim", "vi", "notepad")
_STYLE = {
    "prompt": "bold ansicyan",
    "quiet": "dim",
    "completion-menu": "bg:default fg:default",
    "completion-menu.completion.current": "bg:default fg:default reverse",
    "completion-menu.meta.completion": "bg:default fg:default dim",
    "completion-menu.meta.completion.current": "bg:default fg:default nodim",
    "scrollbar.background": "bg:default",
    "scrollbar.button": "bg:default",
}


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def is_capable(stream: TextIO | None) -> bool:
    """It is a terminal that can move its cursor."""
    return is_terminal(stream) and os.environ.get("TERM") not in ("dumb", "unknown")


def has_keyboard() -> bool:
    """A question can be both seen and answered."""
    return is_terminal(sys.stdin) and is_terminal(sys.stderr)


@contextmanager
def echoing(wanted: bool) -> Iterator[None]:
    """Keys typed ahead would otherwise be echoed into the middle of an answer."""
    if sys.platform == "win32" or not _in_foreground():
        yield
        return
    import termios

    before, changed = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    changed[3] = changed[3] | termios.ECHO if wanted else changed[3] & ~termios.ECHO
    termios.tcsetattr(sys.stdin, termios.TCSANOW, changed)
    try:
        yield
    finally:
        if _in_foreground():
            termios.tcsetattr(sys.stdin, termios.TCSANOW, before)


def _in_foreground() -> bool:
    """A background job that changes the terminal's modes is stopped."""
    try:
        return is_terminal(sys.stdin) and os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:
        return False


@contextmanager
def watching_keys() -> Iterator[Callable[[], bool]]:
    """Gives a function that tells whether a key has been pressed, and swallows it. Ctrl-C works as ever."""
    if not is_terminal(sys.stdin):
        yield lambda: False
    elif sys.platform == "win32":
        import msvcrt

        yield lambda: bool(msvcrt.kbhit() and msvcrt.getwch())
    else:
        import select
        import termios
        import tty

        before = termios.tcgetattr(sys.stdin)
        tty.setcbreak(sys.stdin)
        try:
            yield lambda: bool(select.select([sys.stdin], [], [], 0)[0] and os.read(sys.stdin.fileno(), 1024))
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSANOW, before)


def edit(text: str, suffix: str) -> str:
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"edit{suffix}")
        file.write_text(text, encoding="utf-8")
        edit_file(file)
        return file.read_text(encoding="utf-8-sig", errors="replace")


def edit_file(file: Path) -> None:
    import shlex
    import shutil
    import subprocess

    chosen = os.environ.get("VISUAL") or os.environ.get("EDITOR") or next(filter(shutil.which, _USUAL_EDITORS), "")
    command = shlex.split(chosen, posix=os.name == "posix")
    if not command or not shutil.which(command[0]):
        raise MissingSetup(say("terminal.no_editor"))
    with echoing(True):
        # Standard output may be a pipe that is meant for the answer.
        status = subprocess.call([*command, str(file)], stdout=sys.stderr)
    if status:
        raise Failure(say("terminal.editor_failed", editor=command[0], status=status))


def new_session(**options: Any) -> PromptSession[str]:
    """A prompt. It draws on standard error, and never asks where the cursor is, which not every terminal answers."""
    from prompt_toolkit import PromptSession
    from prompt_toolkit.output import create_output
    from prompt_toolkit.output.vt100 import Vt100_Output
    from prompt_toolkit.styles import Style

    output = create_output(sys.stderr)
    if isinstance(output, Vt100_Output):
        output.enable_cpr = False
    # On a dumb terminal, prompt_toolkit falls back to plain input only if it chooses the output itself.
    dumb = os.environ.get("TERM") in ("dumb", "unknown")
    return PromptSession(output=None if dumb else output, style=Style.from_dict(_STYLE), **options)


def as_text(line: str) -> str:
    """Bytes that are not valid text arrive as lone surrogates, which nothing can store or send."""
    return line.encode(errors="replace").decode().strip()
