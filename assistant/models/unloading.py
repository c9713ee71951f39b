"""Models that are used now and then, and are not worth their memory in between."""

import ctypes
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class Unloading(Generic[P, T]):
    """Wraps a loader. What it loads serves one caller at a time, and is dropped once idle for `seconds`."""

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
        self._loaded.clear()
        if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
            trim(0)  # glibc would keep the freed memory.
