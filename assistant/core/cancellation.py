"""The one token that stops a turn's work on every thread."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from assistant.errors import Cancelled


class Cancellation:
    def __init__(self) -> None:
        self._event = threading.Event()
        self._callbacks: list[Callable[[], object]] = []

    @property
    def cancelled(self) -> bool:
        return self._event.is_set()

    def cancel(self) -> None:
        self._event.set()
        for callback in list(self._callbacks):
            callback()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        self._event.wait(seconds)
        self.check()

    @contextmanager
    def calling(self, callback: Callable[[], object]) -> Iterator[None]:
        """Within the block, cancelling calls `callback`, which should break whatever the block waits on."""
        self._callbacks.append(callback)
        try:
            self.check()
            yield
        finally:
            self._callbacks.remove(callback)


def together[T](tasks: Sequence[Callable[[], T]], cancel: Cancellation) -> list[T]:
    """Run the tasks at once and give their values in order. Ctrl-C cancels them all."""
    if len(tasks) < 2:
        return [task() for task in tasks]
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(min(len(tasks), 16))
    try:
        return [future.result() for future in [pool.submit(task) for task in tasks]]
    except KeyboardInterrupt:
        cancel.cancel()
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
