"""The host's own life: whether it is busy, its status, and its exit."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from msgspec import Struct

from assistant.errors import Passing
from assistant.models.host.resident import resident

_LIBRARIES = ("xllamacpp", "httpx2", "openai", "ctranslate2", "faster_whisper")

_started = _last_used = time.monotonic()
_working: set[int] = set()


class Status(Struct, frozen=True):
    pid: int
    uptime_seconds: int
    memory_mb: int
    loaded: list[str]


@contextmanager
def busy() -> Iterator[None]:
    """The host does not exit for idleness while any thread is in here."""
    global _last_used
    _working.add(threading.get_ident())
    try:
        yield
    finally:
        _working.discard(threading.get_ident())
        _last_used = time.monotonic()


def idle_seconds() -> float:
    return 0 if _working else time.monotonic() - _last_used


@resident
def status() -> Status:
    import psutil

    memory = psutil.Process().memory_info().rss // 10**6
    loaded = [name for name in _LIBRARIES if name in sys.modules]
    return Status(os.getpid(), round(time.monotonic() - _started), memory, loaded)


def stop() -> bool:
    """Whether there was a host to stop."""
    try:
        _exit_now.if_host_runs()
    except Passing:  # It hangs up by exiting.
        return True
    return False


def leave() -> NoReturn:
    """Exit at once. The next client replaces the socket, as it would after a crash."""
    os._exit(0)


@resident
def _exit_now() -> None:
    leave()
