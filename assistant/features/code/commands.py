"""`run_shell`."""

import math
import os
import re
import shlex
import shutil
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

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


def run_command(turn: Turn, command: str, *, seconds: int, background: bool, network: bool) -> Result:
    if not 0 <= seconds <= _MOST_SECONDS:
        raise BadArguments(say("code.bad_seconds", most=_MOST_SECONDS))
    shell_command(command)
    summary = say("code.run_in_background" if background else "code.run_command")
    summary = say("code.for_seconds", summary=summary, seconds=seconds) if seconds else summary

    def approve(sandbox: Sandbox, text: str) -> str:
        listed = is_listed(text, turn.settings.approvals.commands)
        return Workplace(turn, sandbox, network=network).approve(
            Action("run_shell", summary, text, "bash"), listed=listed
        )

    def run(turn: Turn, sandbox: Sandbox, text: str) -> Run:
        workplace = Workplace(turn, sandbox, network=network)
        limit = seconds or (math.inf if background else turn.settings.code.seconds)
        tools = for_commands(workplace.folder)
        return workplace.run("run_shell", lambda scratch: shell_command(text), tools, limit, keep=not background)

    def notes(text: str) -> list[str]:
        return [say("code.edited", code=text)] if text != command else []

    sandbox = best_sandbox()
    approved = approve(sandbox, command)
    if background:
        return start(turn, lambda own_turn: run(own_turn, sandbox, approved), notes(approved))
    first = run(turn, sandbox, approved)
    # What it did must be taken back before it runs again, and what it sent cannot be.
    if (reason := obstacle(first)) and first.recording.undoable and turn.user.present and not network:
        outside = Unconfined(say("code.stopped_by_sandbox", reason=reason))
        with suppress(Refused):
            again = approve(outside, approved)
            if first.recording.action:
                take_back(first.recording.action, turn.folder)
            return report(turn, run(turn, outside, again), notes(again))
    return report(turn, first, notes(approved))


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
