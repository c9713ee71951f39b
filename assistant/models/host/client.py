"""Reaching the host, and starting it on demand."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from assistant import errors
from assistant.config.keys import NETWORK_VARIABLES, child_environment
from assistant.config.paths import cache_folder, data_folder
from assistant.core.cancellation import Cancellation
from assistant.models.host import wire
from assistant.phrases import say

_INHERITED = (*NETWORK_VARIABLES, "HF_*", "XDG_*", "PYTHONPATH", "*_NUM_THREADS", "OPENBLAS_*", "*LD_LIBRARY_PATH")
_ACCEPT_SECONDS = 30


class Unreachable(Exception):
    """No host took the call, so nothing has run."""


def call_host(call: wire.Call, cancel: Cancellation, *, start: bool = True) -> Iterator[msgspec.Raw]:
    """The values that the call yields. Closing the connection stops the work."""
    # A host that is exiting, or that runs other code, hangs up without accepting.
    for _ in range(3):
        with _connect(start=start) as connection, connection.makefile("rb") as lines:
            try:
                wire.send(connection, call)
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
                    match msgspec.json.decode(line, type=wire.Answer):
                        case wire.Item(value):
                            yield value
                        case wire.Failed(exception, message):
                            raise getattr(errors, exception)(message)
                        case wire.Finished():
                            return
            cancel.check()
            raise errors.Passing(say("host.died"))
    raise Unreachable


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _connect(*, start: bool) -> socket.socket:
    if os.name != "posix":
        raise Unreachable
    try:
        with wire.socket_lock():
            try:
                return _dial()
            except (FileNotFoundError, ConnectionRefusedError):
                if not start:
                    raise
                _start()
                return _dial()
    except OSError as error:
        raise Unreachable from error


def _dial() -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.settimeout(_ACCEPT_SECONDS)
    try:
        connection.connect(str(wire.socket_path()))
    except OSError:
        connection.close()
        raise
    return connection


def _start() -> None:
    """The host inherits a socket that already listens, so callers queue on it and nobody polls."""
    import subprocess

    path = wire.socket_path()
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
