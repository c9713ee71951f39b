"""Noticing a key without waiting for one."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from assistant.terminal.device import is_terminal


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
