"""What client and host agree on: the socket's place, the code's version, and lines of JSON."""

import os
import socket
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

import assistant
from assistant.config.paths import data_folder, private
from assistant.phrases import Language

_LONGEST_SOCKET_PATH = 100


class Call(Struct):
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
