"""Running a command within limits on time, memory and output. None of its children outlives it."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from assistant.config.settings import Code
from assistant.core.cancellation import Cancellation
from assistant.system.sandbox.launch import Launch

if TYPE_CHECKING:
    import psutil

Stop = Literal["time", "memory", "output", "cancelled"]

_CHECK_SECONDS = 0.2
_DRAIN_SECONDS = 1


class Ending(Struct, frozen=True):
    output: str
    status: int
    stopped: Stop | None
    """Why it was killed."""


def run_limited(
    launch: Launch, command: Sequence[str], variables: Mapping[str, str], limits: Code, cancel: Cancellation
) -> Ending:
    """Ctrl-C cancels the turn and still gives the output so far."""
    if sys.platform == "linux":  # Elsewhere `ulimit -d` does not count what is mapped.
        command = ["/bin/sh", "-c", f'ulimit -c 0; ulimit -d {limits.memory_mb * 1024}; exec "$@"', "sh", *command]
    cancel.check()
    process = subprocess.Popen(
        [*launch.prefix, *command],
        cwd=launch.folder,
        env=variables,
        pass_fds=launch.descriptors,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    return _Watch(process, limits).until_ended(cancel)


class _Watch:
    def __init__(self, process: subprocess.Popen[bytes], limits: Code) -> None:
        self._process = process
        self._limits = limits
        self._most_bytes = limits.output_kb * 1024
        self._output = bytearray()
        self._ended = threading.Event()
        self._family: list[psutil.Process] = []

    def until_ended(self, cancel: Cancellation) -> Ending:
        reader = threading.Thread(target=self._read, daemon=True)
        try:
            reader.start()
            threading.Thread(target=self._wait, daemon=True).start()
            stopped = self._first_limit(cancel)
        except KeyboardInterrupt:
            cancel.cancel()
            stopped = "cancelled"
        finally:
            self._kill()
        reader.join(_DRAIN_SECONDS)
        if len(self._output) > self._most_bytes:
            stopped = "output"
        return Ending(self._output[: self._most_bytes].decode(errors="replace"), self._process.wait(), stopped)

    def _first_limit(self, cancel: Cancellation) -> Stop | None:
        deadline = time.monotonic() + self._limits.seconds
        while not self._ended.wait(_CHECK_SECONDS):
            if cancel.cancelled:
                return "cancelled"
            if time.monotonic() >= deadline:
                return "time"
            if self._resident_bytes() > self._limits.memory_mb * 2**20:
                return "memory"
        return None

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
        with self._process.stdout as pipe:
            while piece := os.read(pipe.fileno(), 65536):
                if len(self._output) <= self._most_bytes:
                    self._output += piece
                if len(self._output) > self._most_bytes:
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
