"""Running a command within limits. Neither its children nor its temporary files outlast it, or the assistant."""

import codecs
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from assistant.core.cancellation import Cancellation

if TYPE_CHECKING:
    import psutil

Stop = Literal["time", "memory", "output", "cancelled", "stragglers"]
Command = Sequence[str] | str
"""Words, or on Windows a whole command line."""

_CHECK_SECONDS = 0.2
_DRAIN_SECONDS = 1
_PREFIX = "assistant-run-"
# Its input ends when the assistant does, even by `kill -9`.
_JANITOR = 'read group; read _; [ "$group" ] && kill -s KILL -- "-$group"; chmod -R u+rwx "$0"; rm -rf "$0"'


class Launch(Struct, frozen=True):
    """The way to start a command inside a sandbox."""

    prefix: Sequence[str]
    descriptors: tuple[int, ...] = ()


class Limits(Struct, frozen=True):
    seconds: float
    memory_mb: int
    output_bytes: float


class Ending(Struct, frozen=True):
    status: int
    stopped: Stop | None
    """Why it, or what it left running, was killed."""


class Scratch:
    """A run's own folder."""

    def __enter__(self) -> Scratch:
        for folder in abandoned_folders():
            shutil.rmtree(folder, ignore_errors=True)
        self._folder = tempfile.TemporaryDirectory(prefix=f"{_PREFIX}{os.getpid()}-", ignore_cleanup_errors=True)
        self.path = Path(self._folder.name).resolve()
        (self.path / "tmp").mkdir()
        self._janitor = None
        if os.name == "posix":
            self._janitor = subprocess.Popen(
                ["/bin/sh", "-c", _JANITOR, self.path],
                bufsize=0,
                cwd="/",
                env={"PATH": os.defpath},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        return self

    def __exit__(self, *_: object) -> None:
        self._folder.cleanup()
        if self._janitor:
            self._janitor.kill()
            self._janitor.communicate()

    def used_by(self, group: int) -> None:
        if self._janitor and self._janitor.stdin:
            self._janitor.stdin.write(b"%d\n" % group)


def abandoned_folders() -> Iterator[Path]:
    """Scratch folders that a power cut, or a kill on Windows, has left behind."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*-*"):
        if (owner := folder.name.removeprefix(_PREFIX).partition("-")[0]).isdecimal() and int(owner) != os.getpid():
            import psutil

            if not psutil.pid_exists(int(owner)) and os.access(folder, os.W_OK):
                yield folder


class Process:
    def __init__(self, limits: Limits, on_output: Callable[[str], None]) -> None:
        self._limits, self._on_output = limits, on_output
        self._printed = 0
        self._ended = threading.Event()
        self._family: list[psutil.Process] = []

    def run(
        self,
        launch: Launch,
        command: Command,
        folder: Path,
        variables: Mapping[str, str],
        scratch: Scratch,
        cancel: Cancellation,
    ) -> Ending:
        """Ctrl-C cancels, and the output so far still counts."""
        if sys.platform == "linux":  # Elsewhere `ulimit -d` does not count what is mapped.
            limit = f'ulimit -c 0; ulimit -d {self._limits.memory_mb * 1024}; exec "$@"'
            command = ["/bin/sh", "-c", limit, "sh", *command]
        cancel.check()
        # Every descendant inherits this pipe, so it stays open while any of them lives.
        alive, inherited = os.pipe()
        with os.fdopen(alive):
            with os.fdopen(inherited, "w"):
                self._process = subprocess.Popen(
                    command if isinstance(command, str) else [*launch.prefix, *command],
                    cwd=folder,
                    env=variables,
                    pass_fds=(*launch.descriptors, inherited) if os.name == "posix" else (),
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )
            reader = threading.Thread(target=self._read, daemon=True)
            try:
                reader.start()
                scratch.used_by(self._process.pid)
                threading.Thread(target=self._wait, daemon=True).start()
                stopped = self._first_limit(cancel) or ("stragglers" if _has_stragglers(alive, reader) else None)
            except KeyboardInterrupt:
                cancel.cancel()
                stopped = "cancelled"
            finally:
                self._kill()
        reader.join(_DRAIN_SECONDS)
        return Ending(self._process.wait(), "output" if self._printed > self._limits.output_bytes else stopped)

    def _first_limit(self, cancel: Cancellation) -> Stop | None:
        deadline = time.monotonic() + self._limits.seconds
        while not self._ended.wait(_CHECK_SECONDS):
            if cancel.cancelled:
                return "cancelled"
            if time.monotonic() >= deadline:
                return "time"
            if self._resident_bytes() > self._limits.memory_mb * 2**20:
                return "memory"
        return "output" if self._printed > self._limits.output_bytes else None

    def _resident_bytes(self) -> int:
        """Of all its processes together; the kernel's limit is for each alone."""
        import psutil

        total = 0
        with suppress(psutil.Error):
            first = psutil.Process(self._process.pid)
            self._family = [first, *first.children(recursive=True)]
        for member in self._family:
            with suppress(psutil.Error):
                total += member.memory_info().rss
        return total

    def _read(self) -> None:
        assert self._process.stdout
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        with self._process.stdout as pipe:
            while piece := os.read(pipe.fileno(), 65536):
                room = int(min(self._limits.output_bytes - self._printed, len(piece)))
                self._printed += len(piece)
                if room > 0:
                    self._on_output(decoder.decode(piece[:room]))
                if room < len(piece):
                    self._ended.set()

    def _wait(self) -> None:
        self._process.wait()
        self._ended.set()

    def _kill(self) -> None:
        if os.name == "posix":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        for member in self._family:  # On macOS and without a sandbox, a child can leave the group.
            import psutil

            with suppress(psutil.Error):
                member.kill()


def _has_stragglers(alive: int, reader: threading.Thread) -> bool:
    reader.join(_DRAIN_SECONDS)
    return reader.is_alive() or (os.name == "posix" and not select.select([alive], [], [], _DRAIN_SECONDS)[0])
