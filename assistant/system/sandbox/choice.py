"""Which sandbox this machine can start. Each is tried for real, since containers and distributions may forbid it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from assistant.phrases import say
from assistant.system.sandbox import seccomp
from assistant.system.sandbox.launch import Launch, Sandbox
from assistant.system.sandbox.rules import Rules, rules_for
from assistant.system.undo.survey import Survey, survey


class Unconfined:
    name = ""

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def limits(self, folder: Path) -> tuple[str, ...]:
        return (self.reason, say("code.unconfined"))

    @contextmanager
    def launch(self, rules: Rules, survey: Survey) -> Iterator[Launch]:
        yield Launch([], rules.folder)


def best_sandbox() -> Sandbox:
    # Code can write to the working folder, and so could leave a `bwrap` of its own there for the next run.
    here = Path.cwd() if Path.cwd().parents else Path.home()  # Nothing is run in the root.
    places = [each for each in os.get_exec_path() if not Path(each).resolve().is_relative_to(here)]
    return _first_that_starts(shutil.which("bwrap", path=os.pathsep.join(places))) or Unconfined(_no_sandbox())


def sandbox_status() -> tuple[bool, str]:
    """Whether code is confined here, and a line that says how."""
    sandbox = best_sandbox()
    if isinstance(sandbox, Unconfined):
        return False, sandbox.reason
    return True, " ".join((say("code.confined_by", name=sandbox.name), *sandbox.limits(Path())))


def _no_sandbox() -> str:
    if sys.platform != "linux":
        return say("code.no_sandbox")
    from assistant.system.sandbox.landlock import bubblewrap_advice

    return f"{say('code.no_sandbox')} {bubblewrap_advice()}"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="assistant-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        (scratch / "tmp").mkdir()
        yield scratch


@cache
def _first_that_starts(bwrap: str | None) -> Sandbox | None:
    return next(filter(_starts, _candidates(bwrap)), None)


def _candidates(bwrap: str | None) -> Iterator[Sandbox]:
    if sys.platform == "darwin":
        from assistant.system.sandbox.seatbelt import Seatbelt

        yield Seatbelt()
    elif sys.platform == "linux" and seccomp.supported():
        if bwrap:
            from assistant.system.sandbox.bubblewrap import Bubblewrap

            yield Bubblewrap(os.path.realpath(bwrap))
        from assistant.system.sandbox.landlock import Landlock, landlock_abi

        if (abi := landlock_abi()) > 0:
            yield Landlock(abi)


def _starts(sandbox: Sandbox) -> bool:
    with scratch_folder() as scratch:
        folder = scratch / "tmp"
        with sandbox.launch(rules_for(folder, scratch), survey(folder)) as launch:
            command = [*launch.prefix, "/bin/sh", "-c", ":"]
            try:
                subprocess.run(command, capture_output=True, pass_fds=launch.descriptors, timeout=10, check=True)
            except (OSError, subprocess.SubprocessError):
                return False
    return True
