"""System calls that the kernel holds until they are answered. See seccomp_unotify(2)."""

import ctypes
import errno
import fcntl
import os
import re
import select
import socket
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

CURRENT_FOLDER = -100

_RECEIVE, _ANSWER, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_NOTICE = struct.Struct("=QIIiIQ6Q")
_LET_THROUGH = 1
_LONGEST_PATH, _MOST_LINKS = 4096, 40
_OWN_DESCRIPTOR = re.compile(r"/(?:proc/self|proc/thread-self|dev)/fd/(?=\d)|/dev/std(in|out|err)$")

# Whoever answers is alone in changing the working folder, so a path cannot change between its check and its use.
_one_at_a_time = threading.Lock()


class NotOurs(Exception):
    """The kernel is to carry on with the call, under the sandbox's own restrictions."""


class Call:
    def __init__(self, listener: int) -> None:
        notice = bytearray(_NOTICE.size)
        fcntl.ioctl(listener, _RECEIVE, notice)
        self._listener = listener
        self._id, self._process, _, self.number, _, _, *self.arguments = _NOTICE.unpack(notice)

    def read(self, address: int, length: int) -> bytes:
        memory = os.open(f"/proc/{self._process}/mem", os.O_RDONLY)
        try:
            return os.pread(memory, length, address % 2**63)
        finally:
            os.close(memory)

    def text(self, address: int) -> str:
        return os.fsdecode(self.read(address, _LONGEST_PATH).partition(b"\0")[0]) if address else ""

    def path(self, descriptor: int, name: str, *, follow: bool) -> Path:
        """Where the name leads from the caller's descriptor. No part of it is a link, but perhaps the last."""
        if own := _OWN_DESCRIPTOR.match(name):
            stream = ("in", "out", "err").index(own[1]) if own[1] else ""
            name = f"/proc/{self._process}/fd/{stream}{name[own.end() :]}"
        elif not name.startswith("/"):
            number = ctypes.c_int(descriptor).value
            start = f"/proc/{self._process}/" + ("cwd" if number == CURRENT_FOLDER else f"fd/{number}")
            name = os.path.join(os.readlink(start), name) if name else os.readlink(start)  # noqa: PTH115, PTH118
        for _ in range(_MOST_LINKS):
            parent, last = os.path.split(name.rstrip("/"))
            if last in ("", ".", "..") or not parent:
                return Path(os.path.realpath(name, strict=True))
            path = Path(os.path.realpath(parent, strict=True), last)
            if not (follow and path.is_symlink()):
                if name.endswith("/") and (path.is_symlink() or path.is_file()):
                    raise error(errno.ENOTDIR)
                return path
            name = str(path.parent / path.readlink())
        raise error(errno.ELOOP)

    def umask(self) -> int:
        return int(Path(f"/proc/{self._process}/status").read_bytes().partition(b"\nUmask:")[2].split()[0], 8)

    def give(self, descriptor: int, flags: int) -> int:
        """Move one of our descriptors to the caller, and give its number there."""
        try:
            request = bytearray(struct.pack("QIIII", self._id, 0, descriptor, 0, flags & os.O_CLOEXEC))
            return int(fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, request))
        finally:
            os.close(descriptor)

    def answer(self, handle: Callable[["Call"], int | None]) -> None:
        value = failure = flags = 0
        try:
            with _one_at_a_time:
                value = handle(self) or 0
        except NotOurs:
            flags = _LET_THROUGH
        except Exception as problem:  # The caller must not be left waiting.
            failure = getattr(problem, "errno", None) or errno.EIO
        fcntl.ioctl(self._listener, _ANSWER, struct.pack("QqiI", self._id, value, -failure, flags))


def error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


@contextmanager
def answering(handle: Callable[[Call], int | None]) -> Iterator[int]:
    """Gives the socket over which a confined process sends its listener. After the block, its calls simply fail."""
    ours, theirs = socket.socketpair()
    thread = threading.Thread(target=_serve, args=(ours, handle), daemon=True)
    thread.start()
    with ours, theirs:
        try:
            yield theirs.fileno()
        finally:
            ours.shutdown(socket.SHUT_RDWR)
            thread.join()


def _serve(line: socket.socket, handle: Callable[[Call], int | None]) -> None:
    for listener in socket.recv_fds(line, 1, 1)[1]:
        waiting = select.poll()
        for each in (listener, line):
            waiting.register(each, select.POLLIN)
        while waiting.poll() == [(listener, select.POLLIN)]:
            with suppress(OSError):  # The caller has been killed.
                Call(listener).answer(handle)
        os.close(listener)
