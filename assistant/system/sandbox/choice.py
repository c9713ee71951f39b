"""Which sandbox this machine can start. Each is tried for real, since containers and distributions may forbid it."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Protocol

from assistant.phrases import say
from assistant.system.sandbox.git import installed
from assistant.system.sandbox.process import Launch, Scratch
from assistant.system.sandbox.rules import Rules
from assistant.system.undo.recording import Recording

PYTHON = (Path(sys.base_prefix).resolve(), Path(sys.executable).resolve())
"""What must be readable for this interpreter to start."""


class Sandbox(Protocol):
    name: str
    announces: bool
    """It tells the recording of each change beforehand. Otherwise the whole folder must be copied first."""

    def launch(self, rules: Rules, recording: Recording | None) -> AbstractContextManager[Launch]:
        """The command is run, and has ended, within the block."""


class Unconfined:
    name = ""
    announces = False

    def __init__(self, reason: str) -> None:
        self.reason = reason

    def launch(self, rules: Rules, recording: Recording | None) -> AbstractContextManager[Launch]:
        return nullcontext(Launch([]))


def best_sandbox() -> Sandbox:
    here = Path.cwd() if Path.cwd().parents else Path.home()  # Nothing is run in the root.
    bwrap = installed("bwrap", here)
    advice = [say("code.install_bubblewrap")] if sys.platform == "linux" and not bwrap else []
    return _first_that_starts(bwrap) or Unconfined(" ".join((say("code.no_sandbox"), *advice)))


def sandbox_status() -> tuple[bool, str]:
    """Whether code is confined here, and a line that says how."""
    sandbox = best_sandbox()
    if isinstance(sandbox, Unconfined):
        return False, sandbox.reason
    return True, say("code.confined_by", name=sandbox.name)


@cache
def _first_that_starts(bwrap: str | None) -> Sandbox | None:
    return next(filter(_starts, _candidates(bwrap)), None)


def _candidates(bwrap: str | None) -> Iterator[Sandbox]:
    if sys.platform == "darwin":
        from assistant.system.sandbox.seatbelt import Seatbelt

        yield Seatbelt()
    elif sys.platform == "linux":
        from assistant.system.sandbox import linux, seccomp

        if seccomp.supported() and bwrap:
            yield linux.Bubblewrap(os.path.realpath(bwrap))
        if seccomp.supported() and (abi := linux.landlock_abi()) > 0:
            yield linux.Landlock(abi)


def _starts(sandbox: Sandbox) -> bool:
    with Scratch() as scratch:
        rules = Rules(scratch.path / "tmp", scratch.path, read_only=PYTHON)
        with sandbox.launch(rules, None) as launch, suppress(OSError, subprocess.SubprocessError):
            command = [*launch.prefix, "/bin/sh", "-c", ": > written"]
            subprocess.run(
                command, cwd=rules.folder, capture_output=True, pass_fds=launch.descriptors, timeout=10, check=True
            )
            return True
    return False
