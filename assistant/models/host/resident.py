"""`@resident` runs a function in the host, so that what it loads stays loaded between commands.

Arguments and values cross as JSON by their annotations, which msgspec must know (paths go as `str`). A generator
streams. A parameter named `cancel` stops the work from either side. Import heavy libraries inside the function and keep
them in a `functools.cache`. The host has no keys, terminal or working folder of the caller's: pass what is needed.
Without a host, the function simply runs here.
"""

import inspect
import os
import socket
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any, cast, get_args, get_type_hints

import msgspec
from msgspec import Raw, Struct

import assistant
from assistant import errors
from assistant.config.file import load_settings
from assistant.config.keys import NETWORK_VARIABLES, child_environment
from assistant.config.paths import cache_folder, data_folder, private
from assistant.core.cancellation import Cancellation
from assistant.phrases import Language, language, say

_INHERITED = (*NETWORK_VARIABLES, "HF_*", "XDG_*", "PYTHONPATH", "*_NUM_THREADS", "OPENBLAS_*", "*LD_LIBRARY_PATH")
_ACCEPT_SECONDS = 30
_LONGEST_SOCKET_PATH = 100


class Call(Struct):
    """The first line of JSON on a connection. Each line that comes back is an `Answer`."""

    module: str
    function: str
    arguments: dict[str, Raw]
    language: Language
    version: str


class Accepted(Struct, tag=True):
    pass


class Item(Struct, tag=True):
    value: Raw


class Failed(Struct, tag=True):
    exception: str
    message: str


class Finished(Struct, tag=True):
    pass


Answer = Accepted | Item | Failed | Finished


class _Unreachable(Exception):
    """No host took the call, so nothing has run."""


class Resident[**P, R]:
    here = False
    """This process is the host, or has found that none can start."""

    def __init__(self, function: Callable[P, R]) -> None:
        self.function = function
        self._streams = inspect.isgeneratorfunction(function)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if not uses_host():
            return self.function(*args, **kwargs)
        values = self._hosted_or_here(inspect.signature(self.function).bind(*args, **kwargs).arguments)
        return cast(R, values if self._streams else list(values).pop())

    def if_host_runs(self, *args: P.args, **kwargs: P.kwargs) -> R | None:
        """The value from a host that is already running, else None."""
        try:
            arguments = inspect.signature(self.function).bind(*args, **kwargs).arguments
            return cast(R, list(self._in_host(arguments, start=False)).pop())
        except _Unreachable:
            return None

    def serve(self, encoded: dict[str, Raw], cancel: Cancellation) -> Iterator[object]:
        """The host's side of a call."""
        arguments = {name: msgspec.json.decode(value, type=self._hints[name]) for name, value in encoded.items()}
        return self._run(arguments | {"cancel": cancel} if "cancel" in self._hints else arguments)

    def _hosted_or_here(self, arguments: dict[str, Any]) -> Iterator[object]:
        try:
            yield from self._in_host(arguments, start=True)
        except _Unreachable:
            Resident.here = True
            yield from self._run(arguments)

    def _in_host(self, arguments: dict[str, Any], *, start: bool) -> Iterator[object]:
        encoded = {name: Raw(msgspec.json.encode(arguments[name])) for name in arguments if name != "cancel"}
        call = Call(self.function.__module__, self.function.__name__, encoded, language(), running_version())
        returned = self._hints["return"]
        decoder = msgspec.json.Decoder(get_args(returned)[0] if self._streams else returned)
        for value in _call_host(call, arguments.get("cancel") or Cancellation(), start=start):
            yield decoder.decode(value)

    def _run(self, arguments: dict[str, Any]) -> Iterator[object]:
        outcome = cast(Any, self.function)(**arguments)
        yield from outcome if self._streams else [outcome]

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.function)


def resident[**P, R](function: Callable[P, R]) -> Resident[P, R]:
    return Resident(function)


def uses_host() -> bool:
    """Whether resident functions run in another process."""
    return not Resident.here and load_settings().host


def send(connection: socket.socket, line: Call | Answer) -> None:
    connection.sendall(msgspec.json.encode(line) + b"\n")


def socket_path() -> Path:
    folder = data_folder() / "host"
    if len(os.fsencode(folder / "socket")) > _LONGEST_SOCKET_PATH:
        import hashlib

        folder = Path("/tmp", f"assistant-{os.getuid()}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]}")
    return folder / "socket"


@contextmanager
def socket_lock() -> Iterator[None]:
    """Held while the socket is made or removed, in a folder that only this user can enter."""
    import fcntl

    private(data_folder())
    folder = private(socket_path().parent)
    found = folder.lstat()
    if found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is open to other users")
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def installed_version() -> str:
    """Changes whenever a file of the package does."""
    return f"{sys.prefix}:{zlib.crc32(repr(sorted(_stamps(assistant.__path__[0]))).encode())}"


running_version = cache(installed_version)


def _stamps(folder: str) -> Iterator[tuple[str, int]]:
    for entry in os.scandir(folder):
        if not entry.is_dir():
            yield entry.path, entry.stat().st_mtime_ns
        elif entry.name != "__pycache__":
            yield from _stamps(entry.path)


def _call_host(call: Call, cancel: Cancellation, *, start: bool = True) -> Iterator[Raw]:
    """The values that the call yields. Closing the connection stops the work."""
    # A host that is exiting, or that runs other code, hangs up without accepting.
    for _ in range(3):
        with _connect(start=start) as connection, connection.makefile("rb") as lines:
            try:
                send(connection, call)
                if not lines.readline():
                    continue
            except TimeoutError:
                break
            except OSError:
                continue
            connection.settimeout(None)
            with cancel.calling(lambda: _hang_up(connection)), suppress(ConnectionError):
                for line in lines:
                    if not line.endswith(b"\n"):
                        break
                    match msgspec.json.decode(line, type=Answer):
                        case Item(value):
                            yield value
                        case Failed(exception, message):
                            raise getattr(errors, exception)(message)
                        case Finished():
                            return
            cancel.check()
            raise errors.Passing(say("host.died"))
    raise _Unreachable


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _connect(*, start: bool) -> socket.socket:
    if os.name != "posix":
        raise _Unreachable
    try:
        with socket_lock():
            try:
                return _dial()
            except FileNotFoundError, ConnectionRefusedError:
                if not start:
                    raise
                _start()
                return _dial()
    except OSError as error:
        raise _Unreachable from error


def _dial() -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(_ACCEPT_SECONDS)
    try:
        connection.connect(str(socket_path()))
    except OSError:
        connection.close()
        raise
    return connection


def _start() -> None:
    """The host inherits a socket that already listens, so callers queue on it and nobody polls."""
    import subprocess

    path = socket_path()
    path.unlink(missing_ok=True)
    # NumPy's idle threads would spin on the cores that the models need.
    environment = (
        {"OPENBLAS_NUM_THREADS": "1"} | child_environment(_INHERITED) | {"ASSISTANT_CACHE": str(cache_folder())}
    )
    if os.environ.get("ASSISTANT_HOME"):
        environment["ASSISTANT_HOME"] = str(data_folder())
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        path.chmod(0o600)
        listener.listen(128)
        host = subprocess.Popen(
            [sys.executable, "-P", "-m", "assistant.models.host.server", str(listener.fileno())],
            pass_fds=[listener.fileno()],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env=environment,
            start_new_session=True,
        )
    host.returncode = 0  # It outlives this process on purpose; do not warn that it still runs.
