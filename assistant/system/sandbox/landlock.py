"""Linux without bubblewrap. Landlock cannot keep `.git` read-only inside a writable folder, so the working folder
is only read, and the code writes to a stand-in."""

import ctypes
import marshal
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from assistant.phrases import say
from assistant.system.sandbox import landlock_entry, seccomp
from assistant.system.sandbox.launch import Launch
from assistant.system.sandbox.rules import Rules
from assistant.system.sandbox.staging import Stage
from assistant.system.undo.survey import Survey

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER, _TRUNCATE = 1, 1 << 1, 1 << 2, 1 << 3, 1 << 14
_MAKE_DEVICES = 1 << 6 | 1 << 11
_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15}
_SCOPE_SIGNALS = 1 << 1
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
_MACHINE_FACTS = ("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/loadavg", "/proc/uptime", "/proc/mounts")
_INSTALLERS = {"apt": "apt install", "dnf": "dnf install", "pacman": "pacman -S", "zypper": "zypper install"}


class Landlock:
    name = "Landlock"

    def __init__(self, abi: int) -> None:
        self._abi = abi

    def limits(self, folder: Path) -> tuple[str, ...]:
        return (f"{say('code.landlock_limits')} {bubblewrap_advice()}",)

    @contextmanager
    def launch(self, rules: Rules, survey: Survey) -> Iterator[Launch]:
        stage = Stage(rules.folder, rules)
        stage.mirror(survey)
        handled = (1 << _RIGHTS_BY_ABI[min(self._abi, 3)]) - 1
        grants = [(os.fsencode(path), rights & handled) for path, rights in _grants(rules, stage.path)]
        calls = seccomp.assemble([*seccomp.common_rules(internet=rules.network), *seccomp.landlock_rules(self._abi)])
        plan = rules.scratch / "plan"
        plan.write_bytes(marshal.dumps((handled, _SCOPE_SIGNALS if self._abi >= 6 else 0, grants, calls)))
        launch = Launch([sys.executable, "-I", "-S", landlock_entry.__file__, str(plan)], stage.path)
        launch.notes = (say("code.linked"),) if stage.linked else ()
        yield launch
        launch.dropped += stage.bring_in()


def landlock_abi() -> int:
    """The kernel's version of Landlock; below 1 if it has none."""
    return int(ctypes.CDLL(None).syscall(landlock_entry.CREATE_RULESET, None, 0, 1))


def bubblewrap_advice() -> str:
    if shutil.which("bwrap"):
        return say("code.bubblewrap_blocked")
    install = next((line for program, line in _INSTALLERS.items() if Path("/usr/bin", program).exists()), "apt install")
    return say("code.install_bubblewrap", line=f"sudo {install} bubblewrap")


def _grants(rules: Rules, stage: Path) -> Iterator[tuple[Path, int]]:
    yield from ((folder, ~_MAKE_DEVICES) for folder in (stage, rules.scratch / "tmp"))
    yield from ((Path(device), _READ_FILE | _WRITE_FILE | _TRUNCATE) for device in _DEVICES)
    yield from ((Path(file), _READ_FILE) for file in _MACHINE_FACTS)
    hidden = {path for path, access in rules.paths.items() if access == "hidden"}
    holders = {parent for path in hidden for parent in path.parents}
    closed = {parent for path in hidden if path.is_dir() for parent in path.parents}

    def readable(path: Path) -> Iterator[tuple[Path, int]]:
        """A grant covers all that is below it, so a folder that holds something hidden is granted piece by piece."""
        if path not in holders:
            yield path, _EXECUTE | _READ_FILE | (_READ_FOLDER if path.is_dir() else 0)
            return
        if path not in closed:
            yield path, _READ_FOLDER
        with suppress(PermissionError):
            for child in path.iterdir():
                if child not in hidden and not child.is_symlink():
                    yield from readable(child)

    for path in rules.paths.keys() - hidden:
        yield from readable(path)
