"""The host's main program: one thread for each call."""

import gc
import importlib
import socket
import sys
import threading
import time
from contextlib import suppress

import msgspec

from assistant import errors
from assistant.config.file import load_settings
from assistant.core.cancellation import Cancellation
from assistant.core.recovery import classify
from assistant.models.embedder import embedder_ready, load_embedder
from assistant.models.host import control, resident
from assistant.phrases import use_language

_WATCH_SECONDS = 1


def serve(listener: socket.socket) -> None:
    gc.set_threshold(100_000)  # Collecting more often only slows the large imports that a first call waits for.
    resident.Resident.here = True
    if embedder_ready():  # Every turn needs it, and it loads while the first one is being put together.
        threading.Thread(target=load_embedder, daemon=True).start()
    resident.running_version()
    idle_limit = load_settings().host_idle_minutes * 60
    threading.Thread(target=_exit_when_unneeded, args=(idle_limit,), daemon=True).start()
    while True:
        connection, _ = listener.accept()
        threading.Thread(target=_answer, args=(connection,), daemon=True).start()


def _exit_when_unneeded(idle_limit: float) -> None:
    """That is when idle, or when its socket has gone with its home folder and nobody can reach it."""
    with suppress(OSError):
        own = resident.socket_path().stat().st_ctime_ns
        while control.idle_seconds() < idle_limit and resident.socket_path().stat().st_ctime_ns == own:
            time.sleep(_WATCH_SECONDS)
    control.leave()


def _answer(connection: socket.socket) -> None:
    with connection, control.busy(), suppress(OSError, msgspec.DecodeError):
        with connection.makefile("rb") as lines:
            call = msgspec.json.decode(lines.readline(), type=resident.Call)
        if call.version != resident.running_version() and call.module != control.__name__:
            if call.version == resident.installed_version() or not call.version.startswith(f"{sys.prefix}:"):
                control.leave()
            return  # The caller is the outdated one, and carries on by itself.
        resident.send(connection, resident.Accepted())
        cancel = Cancellation()
        threading.Thread(target=_cancel_on_hang_up, args=(connection, cancel), daemon=True).start()
        resident.send(connection, _run(call, connection, cancel))
        connection.shutdown(socket.SHUT_RDWR)


def _run(call: resident.Call, connection: socket.socket, cancel: Cancellation) -> resident.Answer:
    use_language(call.language, this_thread_only=True)
    try:
        function = getattr(importlib.import_module(call.module), call.function)
        for value in function.serve(call.arguments, cancel):
            resident.send(connection, resident.Item(msgspec.Raw(msgspec.json.encode(value))))
    except errors.Cancelled:
        return resident.Failed(errors.Cancelled.__name__, "")
    except Exception as error:
        failure = classify(error)
        known = next(kind for kind in type(failure).__mro__ if kind.__module__ == errors.__name__)
        return resident.Failed(known.__name__, str(failure))
    return resident.Finished()


def _cancel_on_hang_up(connection: socket.socket, cancel: Cancellation) -> None:
    with suppress(OSError):
        connection.recv(1)
    cancel.cancel()


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
