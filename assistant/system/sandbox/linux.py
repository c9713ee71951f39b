"""Linux: bubblewrap or Landlock limits what code sees and lets it write nowhere, and the broker makes its changes."""

import ctypes
import marshal
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from assistant.system.sandbox import entry, seccomp
from assistant.system.sandbox.broker import CALLS, Broker
from assistant.system.sandbox.process import Launch
from assistant.system.sandbox.rules import Rules
from assistant.system.sandbox.seccomp import answering
from assistant.system.undo.entries import as_path
from assistant.system.undo.recording import Recording

_MOST_STAND_INS = 1200  # bubblewrap takes 9,000 arguments.
_MOST_SEARCHED_FOR_PROGRAMS = 100_000

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER, _TRUNCATE = 1, 1 << 1, 1 << 2, 1 << 3, 1 << 14
_RIGHTS_BY_ABI = {1: 13, 2: 14, 3: 15}
_SCOPE_SIGNALS = 1 << 1
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
_MACHINE_FACTS = ("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/proc/loadavg", "/proc/uptime", "/proc/self/mounts")

Mounts = dict[Path, tuple[str, ...]]
"""For each place, the options that fill it."""


class Bubblewrap:
    """New namespaces, in which only what the rules allow is mounted."""

    name = "bubblewrap"
    announces = True

    def __init__(self, program: str) -> None:
        self._program = program

    @contextmanager
    def launch(self, rules: Rules, recording: Recording | None) -> Iterator[Launch]:
        mounts = _mounts(rules)
        order = sorted(mounts, key=lambda path: len(path.parts))
        sealed = ["/", "/dev", "/proc", *(str(path) for path in order if mounts[path][-1] == "--tmpfs")]
        prefix = [self._program, "--unshare-all", "--cap-drop", "ALL", *(["--share-net"] if rules.network else [])]
        prefix += [word for path in order for word in (*mounts[path], str(path))]
        prefix += [word for path in sealed for word in ("--remount-ro", path) if path != "/dev/shm"]
        prefix += ["--chdir", str(rules.folder), "--"]
        with _brokered(rules, recording, seccomp.common_rules(internet=True)) as inner:
            yield Launch([*prefix, *inner.prefix], inner.descriptors)


class Landlock:
    name = "Landlock"
    announces = True

    def __init__(self, abi: int) -> None:
        self._abi = abi

    @contextmanager
    def launch(self, rules: Rules, recording: Recording | None) -> Iterator[Launch]:
        # A grant covers all that is below it, so where the folder holds something hidden, the broker does the reading.
        reads = any(rules.folder in path.parents for path in rules.hidden)
        handled = (1 << _RIGHTS_BY_ABI[min(self._abi, 3)]) - 1
        grants = [(os.fsencode(path), rights & handled) for path, rights in _grants(rules, with_folder=not reads)]
        calls = [*seccomp.common_rules(internet=rules.network), *seccomp.landlock_rules(self._abi)]
        landlock = handled, _SCOPE_SIGNALS if self._abi >= 6 else 0, grants
        with _brokered(rules, recording, calls, landlock, reads=reads) as launch:
            yield launch


def landlock_abi() -> int:
    """The kernel's version of Landlock; below 1 if it has none."""
    return int(ctypes.CDLL(None).syscall(entry.CREATE_RULESET, None, 0, 1))


@contextmanager
def _brokered(
    rules: Rules,
    recording: Recording | None,
    calls: Sequence[seccomp.Rule],
    landlock: tuple[int, int, list[tuple[bytes, int]]] | None = None,
    *,
    reads: bool = False,
) -> Iterator[Launch]:
    program = seccomp.assemble([*seccomp.broker_rules(CALLS, reads=reads), *calls])
    script, plan = rules.scratch / "entry.py", rules.scratch / "plan"
    script.write_bytes(Path(entry.__file__).read_bytes())
    with answering(Broker(rules, recording).handle) as line:
        plan.write_bytes(marshal.dumps((landlock, (seccomp.numbers()["seccomp"], program, line))))
        yield Launch([os.path.realpath(sys.executable), "-I", "-S", str(script), str(plan)], (line,))


def _mounts(rules: Rules) -> Mounts:
    """What is hidden is there but forbidden, or programs would report that it is missing or empty."""
    visible = [path for path, access in rules.paths.items() if access != "hidden" and path.exists()]
    passages = {parent for path in visible for parent in path.parents if rules.access(parent) == "hidden"}
    mounts: Mounts = {Path("/proc"): ("--proc",), Path("/dev"): ("--dev",), Path("/dev/shm"): ("--tmpfs",)}
    mounts |= {path: ("--ro-bind", str(path)) for path in visible}
    for number, path in enumerate(rules.hidden):
        closed = ("--perms", "0111" if path in passages else "0000", "--tmpfs")
        mounts[path] = closed if path.is_dir() else ("--ro-bind", str(_mask(path, rules.scratch / f"mask{number}")))
    mounts = dict.fromkeys(passages - {Path("/")}, ("--perms", "0111", "--dir")) | mounts
    for path in islice((each for each in _beside(passages) if each not in mounts), _MOST_STAND_INS):
        with suppress(OSError):
            mounts[path] = ("--symlink", str(path.readlink())) if path.is_symlink() else ("--perms", "0000", "--dir")
    return mounts


def _mask(file: Path, mask: Path) -> Path:
    """Blank and unreadable, but with the file's size and time, so that Git does not take it for changed."""
    with mask.open("wb") as blank, suppress(OSError):
        status = file.stat()
        blank.truncate(status.st_size)
        os.utime(mask, ns=(status.st_atime_ns, status.st_mtime_ns))
    mask.chmod(0o100 if os.access(file, os.X_OK) else 0)
    return mask


def _beside(passages: set[Path]) -> Iterator[Path]:
    listings = []
    for folder in passages - {Path("/dev"), Path("/dev/shm")}:
        with suppress(OSError):
            listings.append(list(islice(folder.iterdir(), _MOST_STAND_INS)))
    return (path for listing in sorted(listings, key=len) for path in listing)


def _grants(rules: Rules, *, with_folder: bool) -> Iterator[tuple[Path, int]]:
    yield rules.temporary, _WRITE_FILE  # For named pipes, which the broker does not open.
    yield from ((Path(device), _READ_FILE | _WRITE_FILE | _TRUNCATE) for device in _DEVICES)
    yield from ((Path(file), _READ_FILE) for file in _MACHINE_FACTS)
    hidden = {*rules.hidden, *([] if with_folder else [rules.folder])}
    holders = {parent for path in hidden for parent in path.parents}
    closed = {parent for path in hidden if path.is_dir() for parent in path.parents}

    def readable(path: Path) -> Iterator[tuple[Path, int]]:
        """A folder that holds something hidden is granted piece by piece."""
        if path not in holders:
            yield path.resolve(), _EXECUTE | _READ_FILE | (_READ_FOLDER if path.is_dir() else 0)
            return
        if path not in closed:
            yield path, _READ_FOLDER
        with suppress(PermissionError):
            for child in path.iterdir():
                if child not in hidden and not child.is_symlink():
                    yield from readable(child)

    for path, access in rules.paths.items():
        if access != "hidden" and path not in hidden:
            yield from readable(path)
    # Only the kernel can start a program.
    for child in () if with_folder else islice(rules.contents(["objects"]), _MOST_SEARCHED_FOR_PROGRAMS):
        is_program = child.is_file(follow_symlinks=False) and os.access(child.path, os.X_OK)
        if is_program and rules.standing(path := as_path(child.path)) not in ("hidden", "secret"):
            yield path, _EXECUTE | _READ_FILE
