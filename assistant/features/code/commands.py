"""`run_shell`."""

import math
import os
import re
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from msgspec import Struct, structs

from assistant.core.approval import Action
from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Refused
from assistant.features.code.background import start
from assistant.features.code.environment import for_commands
from assistant.features.code.report import obstacle, report
from assistant.features.code.workplace import Run, Workplace
from assistant.phrases import say
from assistant.system.sandbox.choice import Sandbox, Unconfined, best_sandbox
from assistant.system.sandbox.process import Command
from assistant.system.undo.restoring import take_back

_SHELL_SYNTAX = re.compile(r"[;&|<>$`(){}\\\x00-\x1f]")
_MOST_SECONDS = 86_400


class _Order(Struct, frozen=True):
    """A command, and how it is to run."""

    command: str
    seconds: int
    background: bool
    network: bool
    edited: bool = False

    @property
    def notes(self) -> list[str]:
        return [say("code.edited", code=self.command)] if self.edited else []

    def approved(self, turn: Turn, sandbox: Sandbox) -> "_Order":
        summary = say("code.run_in_background" if self.background else "code.run_command")
        summary = say("code.for_seconds", summary=summary, seconds=self.seconds) if self.seconds else summary
        action = Action("run_shell", summary, self.command, "bash")
        listed = is_listed(self.command, turn.settings.approvals.commands)
        command = Workplace(turn, sandbox, network=self.network).approve(action, listed=listed)
        return self if command == self.command else structs.replace(self, command=command, edited=True)

    def run(self, turn: Turn, sandbox: Sandbox) -> Run:
        workplace, words = Workplace(turn, sandbox, network=self.network), shell_command(self.command)
        seconds = self.seconds or (math.inf if self.background else turn.settings.code.seconds)
        tools = for_commands(workplace.folder)
        return workplace.run("run_shell", lambda scratch: words, tools, seconds, keep=not self.background)


def run_command(turn: Turn, command: str, *, seconds: int, background: bool, network: bool) -> Result:
    if not 0 <= seconds <= _MOST_SECONDS:
        raise BadArguments(say("code.bad_seconds", most=_MOST_SECONDS))
    shell_command(command)  # What cannot run is not put to the user.
    sandbox = best_sandbox()
    order = _Order(command, seconds, background, network).approved(turn, sandbox)
    if background:
        return start(turn, lambda own_turn: order.run(own_turn, sandbox), order.notes)
    run = order.run(turn, sandbox)
    # What it did must be taken back before it runs again, and what it sent cannot be.
    if (reason := obstacle(run)) and run.recording.undoable and turn.user.present and not network:
        outside = Unconfined(say("code.stopped_by_sandbox", reason=reason))
        with suppress(Refused):
            again = order.approved(turn, outside)
            if run.recording.action:
                take_back(run.recording.action, turn.folder)
            order, run = again, again.run(turn, outside)
    return report(turn, run, order.notes)


def is_listed(command: str, allowed: Sequence[str]) -> bool:
    """Whether it is one plain command that begins with the words of an entry, which may be globs."""
    if _SHELL_SYNTAX.search(command):
        return False
    try:
        words, entries = shlex.split(command), [shlex.split(entry) for entry in allowed]
    except ValueError:
        return False
    return any(0 < len(entry) <= len(words) and all(map(fnmatchcase, words, entry)) for entry in entries)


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
