"""Which sandbox this machine can start. Each is tried for real, since containers and distributions may forbid it."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Protocol

from assistant.phrases import say
from assistant.system.sandbox.process import Launch, Scratch
from assistant.system.sandbox.rules import GIT_GUARDED, Rules, installed
from assistant.system.undo.recording import Recording

_BASE = """(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read-metadata ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/zero"))
(allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))"""
_NETWORK = """(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup (global-name "com.apple.trustd.agent") (global-name "com.apple.SystemConfiguration.configd"))"""
_RULES = {
    "hidden": "(deny file-read* file-write* {path})",
    "read": "(allow file-read* file-map-executable {path})\n(deny file-write* {path})",
    "write": "(allow file-read* file-map-executable file-write* {path})",
}
_GIT = r"""(deny file-write* (regex #"/\.git(/({names})(/.*)?)?$"))
(deny file-write* (require-all (regex #"/HEAD$") (require-not (regex #"/\.git/"))))"""
_DOTFILES = """(deny file-write* (prefix (string-append (param "HOME") "/.")))"""

PYTHON = (Path(sys.base_prefix).resolve(), Path(sys.executable).resolve())
"""What must be readable for this interpreter to start."""


class Seatbelt:
    """macOS: a profile for `sandbox-exec`."""

    name = "Seatbelt"
    announces = False

    @contextmanager
    def launch(self, rules: Rules, recording: Recording | None) -> Iterator[Launch]:
        """The last rule that matches decides. Paths go in as parameters, so that no name can end a string."""
        lines, parameters = [_BASE], []
        for number, (path, access) in enumerate((rules.paths | dict.fromkeys(rules.secrets, "hidden")).items()):
            lines.append(_RULES[access].format(path=f'(subpath (param "P{number}"))'))
            parameters.append(f"-DP{number}={path}")
        lines.append(_GIT.format(names="|".join(map(re.escape, GIT_GUARDED))))
        # Renaming a folder would carry what is hidden in it out from under its rule.
        for number, path in enumerate({parent for each in rules.hidden for parent in each.parents}):
            lines.append(f'(deny file-write-unlink (literal (param "H{number}")))')
            parameters.append(f"-DH{number}={path}")
        if rules.home:
            lines.append(_DOTFILES)
            parameters.append(f"-DHOME={rules.home}")
        if rules.network:
            lines.append(_NETWORK)
        yield Launch(["/usr/bin/sandbox-exec", "-p", "\n".join(lines), *parameters, "--"])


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
    advice = [say("system.install_bubblewrap")] if sys.platform == "linux" and not bwrap else []
    return _first_that_starts(bwrap) or Unconfined(" ".join((say("system.no_sandbox"), *advice)))


@cache
def _first_that_starts(bwrap: str | None) -> Sandbox | None:
    return next(filter(_starts, _candidates(bwrap)), None)


def _candidates(bwrap: str | None) -> Iterator[Sandbox]:
    if sys.platform == "darwin":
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
