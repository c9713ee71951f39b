"""Commands that go on running while the conversation does. They end with the assistant."""

import atexit
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait

from msgspec import structs

from assistant.core.cancellation import Cancellation
from assistant.core.events import Event, Output
from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.code.report import report, result_of
from assistant.features.code.workplace import Run
from assistant.phrases import say

_SETTLING_SECONDS = 1
_LONGEST_WAIT_SECONDS = 600
_STEP_SECONDS = 0.1


class _Job:
    def __init__(self, turn: Turn, run: Callable[[Turn], Run]) -> None:
        self.run: Future[Run] = Future()
        self._cancel = Cancellation()
        self._most = turn.settings.code.output_kb * 1024
        self._unread, self._lock = "", threading.Lock()
        own_turn = structs.replace(turn, cancel=self._cancel, emit=self._collect)
        threading.Thread(target=self._work, args=(run, own_turn), daemon=True).start()
        atexit.register(self.stop)

    def stop(self) -> None:
        self._cancel.cancel()
        wait([self.run])

    def read(self) -> str:
        with self._lock:
            text, self._unread = self._unread, ""
        return f"{say('code.only_the_end')}\n{text}" if len(text) == self._most else text

    def _work(self, run: Callable[[Turn], Run], turn: Turn) -> None:
        try:
            self.run.set_result(run(turn))
        except Exception as error:
            self.run.set_exception(error)

    def _collect(self, event: Event) -> None:
        if isinstance(event, Output):
            with self._lock:
                self._unread = (self._unread + event.text)[-self._most :]


_jobs: dict[str, list[_Job]] = defaultdict(list)
"""For each conversation, in the order of their numbers."""


def start(turn: Turn, run: Callable[[Turn], Run], notes: Sequence[str]) -> Result:
    jobs = _jobs[turn.conversation]
    jobs.append(_Job(turn, run))
    return look_in(turn, len(jobs), notes=notes)


def look_in(turn: Turn, number: int, *, stop: bool = False, seconds: int = 0, notes: Sequence[str] = ()) -> Result:
    """What it has printed since the last look, and whether it still runs."""
    jobs = _jobs[turn.conversation]
    if not 0 < number <= len(jobs):
        raise BadArguments(say("code.no_such_job", number=number, count=len(jobs)))
    job = jobs[number - 1]
    if stop:
        job.stop()
    for _ in range(round(min(max(seconds, _SETTLING_SECONDS), _LONGEST_WAIT_SECONDS) / _STEP_SECONDS)):
        if wait([job.run], _STEP_SECONDS).done:
            run = structs.replace(job.run.result(), output=job.read())
            if run.ending.stopped == "cancelled":
                run = structs.replace(run, ending=structs.replace(run.ending, status=0, stopped=None))
                return report(turn, run, [*notes, say("code.job_stopped", number=number)])
            return report(turn, run, [*notes, say("code.job_ended", number=number)])
        turn.cancel.check()
    return result_of(job.read(), [*notes, say("code.job_running", number=number)])
