"""Falling back between the services that can do one job."""

import time
from collections.abc import Callable, Mapping
from typing import TypeVar

from assistant.core.events import Notice
from assistant.core.recovery import suits_another_service
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.phrases import say
from assistant.store import outages

T = TypeVar("T")

_FAILURES_TO_PASS_OVER = 3
_REST_SECONDS = 600


def first_working(turn: Turn, services: Mapping[str, Callable[[], T]]) -> T:
    """The value of the first service that works. Give the preferred one first. If none works, the first failure.

    A service that failed lately goes behind the others, and one that keeps failing is left alone for a while.
    """
    recent = {each.service: each.failures for each in outages.since(time.time() - _REST_SECONDS)}
    names = sorted(services, key=lambda name: name in recent)
    failures: list[Failure] = []
    for name in [name for name in names if recent.get(name, 0) < _FAILURES_TO_PASS_OVER] or names:
        turn.cancel.check()
        try:
            value = services[name]()
        except Failure as failure:
            if not suits_another_service(failure.kind):
                raise
            failures.append(failure)
            if not turn.private:
                outages.add(name, failure.kind)
            continue
        if not turn.private:
            outages.end(name)
        if name != (preferred := next(iter(services))):
            turn.emit(Notice(say("lessons.fell_back", preferred=preferred, used=name)))
        return value
    raise failures[0]
