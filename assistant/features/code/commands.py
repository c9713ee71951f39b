"""`run_shell`, and the commands that go on in the background until the assistant ends."""

import atexit
import math
import os
import re
import shlex
import shutil
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial

from msgspec import structs

from assistant.core.approval import Action
from assistant.core.cancellation import Cancellation
from assistant.core.events import Event, Output
from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Refused
from assistant.features.code.python import for_commands
from assistant.features.code.workplace import Run, Workplace, edit_notes, obstacle, report, result_of
from assistant.phrases import say
from assistant.system.sandbox.choice import Sandbox, Unconfined, best_sandbox
from assistant.system.sandbox.process import Command
from assistant.system.undo.restoring import take_back

_SHELL_SYNTAX = re.compile(r"[;&|<>$`(){}\\\x00-\x1f]")
_MOST_SECONDS = 86_400
_SETTLING_SECONDS = 1
_LONGEST_WAIT_SECONDS = 600
_STEP_SECONDS = 0.1


def run_command(turn: Turn, asked: str, *, seconds: int, background: bool, network: bool) -> Result:
    if not 0 <= seconds <= _MOST_SECONDS:
        raise BadArguments(say("code.bad_seconds", most=_MOST_SECONDS))
    shell_command(asked)  # What cannot run is not put to the user.
    summary = say("code.run_in_background" if background else "code.run_command")
    summary = say("code.for_seconds", summary=summary, seconds=seconds) if seconds else summary
    limit = seconds or (math.inf if background else turn.settings.code.seconds)

    def approved(command: str, sandbox: Sandbox) -> str:
        action, listed = Action("run_shell", summary, command, "bash"), turn.settings.approvals.commands
        return Workplace(turn, sandbox, network=network).approve(action, listed=is_listed(command, listed))

    def execute(command: str, sandbox: Sandbox, turn: Turn) -> Run:
        workplace, words = Workplace(turn, sandbox, network=network), shell_command(command)
        tools = for_commands(workplace.folder)
        return workplace.run("run_shell", lambda scratch: words, tools, limit, keep=not background)

    command = approved(asked, sandbox := best_sandbox())
    if background:
        jobs = _jobs[turn.conversation]
        jobs.append(_Job(turn, partial(execute, command, sandbox)))
        return look_in(turn, len(jobs), notes=edit_notes(asked, command))
    run = execute(command, sandbox, turn)
    # What it did must be taken back before it runs again, and what it sent cannot be.
    if (reason := obstacle(run)) and run.recording.undoable and turn.user.present and not network:
        outside = Unconfined(say("code.stopped_by_sandbox", reason=reason))
        with suppress(Refused):
            again = approved(command, outside)
            if run.recording.action:
                take_back(run.recording.action, turn.folder)
            command, run = again, execute(again, outside, turn)
    return report(turn, run, edit_notes(asked, command))


def is_listed(command: str, allowed: Sequence[str]) -> bool:
    """Whether it is one plain command that begins with the words of an entry, which may be globs."""
    if _SHELL_SYNTAX.search(command):
        return False
    try:
        words, entries = shlex.split(command), [shlex.split(entry) for entry in allowed]
    except ValueError:
        return False
    return any(0 < len(entry) <= len(words) and all(map(fnmatchcase, words, entry, strict=False)) for entry in entries)


def shell_command(command: str, *, windows: bool = os.name == "nt") -> Command:
    """Models write for bash, except on Windows."""
    if not command.strip() or "\0" in command:
        raise BadArguments(say("code.no_command"))
    if not windows:
        return [shutil.which("bash", path=os.defpath) or "/bin/sh", "-c", command]
    if "\n" in command.strip():  # cmd would run the first line and drop the rest.
        raise BadArguments(say("code.one_line"))
    # Given a list, Python writes a quote as \", which cmd does not read. With /s it strips the outer pair alone.
    return f'"{os.environ.get("COMSPEC", "cmd.exe")}" /d /s /c "{command.strip()}"'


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
