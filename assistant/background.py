"""The worker that runs jobs after an answer is shown, and gives way to the next turn."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pkgutil import resolve_name

from assistant.config.settings import Settings
from assistant.core.approval import Gate, Nobody
from assistant.core.cancellation import Cancellation
from assistant.core.events import Event, Notice
from assistant.core.hooks import every_hook
from assistant.core.turn import Turn
from assistant.errors import Cancelled, Failure
from assistant.models.choice import ChosenModel
from assistant.models.endpoint import Endpoint
from assistant.models.host.control import busy
from assistant.models.host.resident import resident
from assistant.phrases import Language, language, language_of, use_language
from assistant.store import conversations, jobs

_CATCH_UP_SECONDS = 60
_SUMMARY = "summary"

_worker: threading.Thread | None = None
_cancel = Cancellation()
_switching = threading.Lock()


def queue_jobs(message_id: int, model: str) -> None:
    jobs.add(list(_tasks()), message_id, model)


@resident
def resume(endpoint: Endpoint, settings: Settings) -> None:
    """Start on the jobs that wait for this model, and return at once."""
    global _worker, _cancel
    with _switching:
        if _cancel.cancelled:
            _cancel = Cancellation()
        _worker = threading.Thread(target=_work, args=(_worker, endpoint, settings, language(), _cancel), daemon=True)
        _worker.start()


@resident
def pause() -> None:
    """Stop the running job, which stays queued."""
    _cancel.cancel()


@resident
def wait(seconds: float) -> None:
    """Return when the worker has nothing left to do, or after that long."""
    if _worker:
        _worker.join(seconds)


def catch_up() -> None:
    """For a command that shows what jobs store: what was said a moment ago may still be on its way."""
    if jobs.pending():
        wait.if_host_runs(_CATCH_UP_SECONDS)


@contextmanager
def giving_way(model: ChosenModel, settings: Settings) -> Iterator[None]:
    """A model on this machine serves the user first. Jobs start, or start again, afterwards."""
    if model.found and model.profile.local and jobs.pending():
        pause()
    try:
        yield
    finally:
        with suppress(Failure):
            if model.found and jobs.next_for(model.name):
                resume(model.endpoint, settings)


def _tasks() -> dict[str, str]:
    of_features = {name: task for hooks in every_hook() for name, task in hooks.jobs.items()}
    return of_features | {_SUMMARY: "assistant.conversation.compaction:summarise_ahead"}


def _work(
    previous: threading.Thread | None, endpoint: Endpoint, settings: Settings, spoken: Language, cancel: Cancellation
) -> None:
    if previous:
        previous.join()
    with busy(), suppress(Cancelled, Failure):
        for job in _waiting(endpoint.profile.name):
            cancel.check()
            # The user may have changed language since the message that the job is about.
            message = conversations.message(job.message) if settings.language == "auto" else None
            use_language((message and language_of(message.text)) or spoken, this_thread_only=True)
            emit = partial(_post, job)
            turn = Turn(
                settings=settings,
                model=ChosenModel(endpoint, settings, emit),
                tools=(),
                user=Nobody(),
                gate=Gate(Nobody()),
                emit=emit,
                cancel=cancel,
                conversation=job.conversation,
                message_id=job.message,
            )
            _run(job, turn)


def _waiting(model: str) -> Iterator[jobs.Job]:
    """Each once, since one that fails waits for the next answer, by when an outage may be over.

    Summaries come last: in a brisk chat one is stopped again and again, and would hold up all else.
    """
    for summaries in (False, True):
        tried = 0
        while job := jobs.next_for(model, after=tried):
            tried = job.id
            if (job.task == _SUMMARY) == summaries:
                yield job


def _run(job: jobs.Job, turn: Turn) -> None:
    try:
        task: Callable[[Turn], None] = resolve_name(_tasks()[job.task])
        task(turn)
    except Cancelled:
        raise
    except Exception:
        jobs.fail(job)
    else:
        jobs.finish(job)


def _post(job: jobs.Job, event: Event) -> None:
    if isinstance(event, Notice):
        jobs.post_notice(job.message, event.text)
