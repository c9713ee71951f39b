"""The host's own life: whether it is busy, what it lets go of, its status, and its exit."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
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


class Unloading[**P, T]:
    """Wraps the loader of a model that is used now and then. It serves one caller at a time, and goes when idle."""

    def __init__(self, load: Callable[P, T], seconds: float = 180) -> None:
        self._load = load
        self._seconds = seconds
        self._loaded: dict[object, T] = {}
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    @contextmanager
    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        key = (args, *kwargs.items())
        with self._lock:
            if self._timer:
                self._timer.cancel()
            try:
                if key not in self._loaded:
                    self._loaded.clear()
                    self._loaded[key] = self._load(*args, **kwargs)
                yield self._loaded[key]
            finally:
                self._timer = threading.Timer(self._seconds, self._drop)
                self._timer.daemon = True
                self._timer.start()

    def _drop(self) -> None:
        import ctypes

        self._loaded.clear()
        if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
            trim(0)  # glibc would keep the freed memory.
