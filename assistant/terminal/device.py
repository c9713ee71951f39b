"""What the terminal is, and its echo."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO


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
