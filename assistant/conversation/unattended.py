"""Work that nobody watches, held to a time and a number of tokens."""

import threading
import time
from collections.abc import Callable, Iterator

from msgspec import Struct

from assistant.core.cancellation import Cancellation
from assistant.core.events import Notice
from assistant.core.loop import Outcome
from assistant.core.model import Model, Reply, Request
from assistant.core.turn import Turn
from assistant.errors import Cancelled
from assistant.phrases import say


class Unattended(Struct, frozen=True):
    """Its terms. Nothing is learnt from such work."""

    granted: tuple[str, ...]
    """Globs of the tools that count as approved, in place of every standing approval."""
    seconds: float
    tokens: int

    def hold_to(self, turn: Turn, work: Callable[[], Outcome]) -> Outcome:
        """Do the work, and stop it at either cap. The outcome's `limit` then says which."""
        turn.model = model = _Metered(turn.model, self.tokens)
        deadline, alarm = time.monotonic() + self.seconds, threading.Timer(self.seconds, turn.cancel.cancel)
        alarm.start()
        try:
            outcome = work()
        finally:
            alarm.cancel()
        if outcome.interrupted and (model.left <= 0 or time.monotonic() >= deadline):
            outcome.interrupted, outcome.limit = False, "tokens" if model.left <= 0 else "time"
            reason = say(f"turn.limit_{outcome.limit}", count=self.tokens if model.left <= 0 else round(self.seconds))
            turn.emit(Notice(say("turn.stopped", reason=reason), warning=True))
        return outcome


class _Metered:
    """It counts what tools ask of the model too."""

    def __init__(self, model: Model, tokens: int) -> None:
        self._model = model
        self.profile = model.profile
        self.left = tokens

    def respond(self, request: Request, cancel: Cancellation) -> Iterator[str | Reply]:
        if self.left <= 0:
            raise Cancelled
        for piece in self._model.respond(request, cancel):
            if isinstance(piece, Reply):
                self.left -= piece.usage.input_tokens + piece.usage.output_tokens
            yield piece
