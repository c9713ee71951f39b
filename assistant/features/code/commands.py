"""`run_shell`."""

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
from assistant.features.code.report import report, was_blocked
from assistant.features.code.workplace import Run, Workplace
from assistant.phrases import say
from assistant.system.sandbox.choice import Unconfined, best_sandbox
from assistant.system.sandbox.launch import Sandbox

_SHELL_SYNTAX = re.compile(r"[;&|<>$`(){}\\\x00-\x1f]")
_LONGEST_LABEL = 60


def run_command(turn: Turn, command: str, *, network: bool) -> Result:
    if not command.strip() or "\0" in command:
        raise BadArguments(say("code.no_command"))
    sandbox = best_sandbox()
    approved, run = _run(turn, command, sandbox, network=network)
    if was_blocked(run) and turn.user.present and not isinstance(sandbox, Unconfined):
        reason = run.ending.output.strip().rpartition("\n")[2][:200]
        outside = Unconfined(say("code.stopped_by_sandbox", reason=reason or "-"))
        with suppress(Refused):
            (approved, run), sandbox = _run(turn, approved, outside, network=network), outside
    notes = [say("code.edited", code=approved)] if approved != command else []
    return report(turn, run, sandbox, notes)


def is_listed(command: str, allowed: Sequence[str]) -> bool:
    """Whether it is one plain command that begins with the words of an entry, which may be globs."""
    if _SHELL_SYNTAX.search(command):
        return False
    try:
        words, entries = shlex.split(command), [shlex.split(entry) for entry in allowed]
    except ValueError:
        return False
    return any(0 < len(entry) <= len(words) and all(map(fnmatchcase, words, entry)) for entry in entries)


def _run(turn: Turn, command: str, sandbox: Sandbox, *, network: bool) -> tuple[str, Run]:
    workplace = Workplace(turn, sandbox)
    action = Action("run_shell", say("code.run_command"), command, "bash")
    approved = workplace.approve(action, network=network, listed=is_listed(command, turn.settings.approvals.commands))
    label = f"run_shell ({' '.join(approved.split())[:_LONGEST_LABEL]})"
    return approved, workplace.run(label, lambda scratch: [*_shell(), approved], network=network)


def _shell() -> list[str]:
    """Models write for bash."""
    if os.name != "posix":
        return ["cmd.exe", "/c"]
    return [shutil.which("bash", path=os.defpath) or "/bin/sh", "-c"]
