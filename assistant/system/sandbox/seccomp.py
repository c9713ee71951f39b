"""Seccomp filters, and the calls that they make the kernel hold for an answer. See seccomp_unotify(2).

Filters are assembled here so as to need no C library.
"""

import ctypes
import errno
import fcntl
import os
import re
import select
import socket
import struct
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

# The kernel's AUDIT_ARCH value, and the column of `_NUMBERS`.
_MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
_NUMBERS: dict[str, tuple[int | None, int | None]] = {
    "seccomp": (317, 277), "socket": (41, 198), "socketpair": (53, 199), "io_uring_setup": (425, 425),
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219),
    "setsid": (112, 157), "setpgid": (109, 154), "prlimit64": (302, 261),
    "open": (2, None), "creat": (85, None), "openat": (257, 56), "openat2": (437, 437), "truncate": (76, 45),
    "access": (21, None), "faccessat": (269, 48), "faccessat2": (439, 439),
    "mkdir": (83, None), "mkdirat": (258, 34), "mknod": (133, None), "mknodat": (259, 33),
    "unlink": (87, None), "rmdir": (84, None), "unlinkat": (263, 35),
    "rename": (82, None), "renameat": (264, 38), "renameat2": (316, 276),
    "link": (86, None), "linkat": (265, 37), "symlink": (88, None), "symlinkat": (266, 36),
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452),
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7), "setxattrat": (463, 463),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16), "removexattrat": (466, 466),
    "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131), "pidfd_send_signal": (424, 424),
    "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240),
    "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195),
    "msgget": (68, 186), "msgsnd": (69, 189), "msgrcv": (70, 188), "msgctl": (71, 187),
    "semget": (64, 190), "semop": (65, 193), "semctl": (66, 191), "semtimedop": (220, 192),
}  # fmt: skip
_FOREIGN_CALLS = 0x40000000  # x32 programs reach the same calls under other numbers.
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_AT, _MACHINE_AT, _ARGUMENTS_AT = 0, 4, 16

_ALLOW, _HAND_OVER = 0x7FFF0000, 0x7FC00000
_IGNORE = 0x00050000  # Nothing is done, and the call reports success.
_REFUSE, _ABSENT, _UNSUPPORTED = _IGNORE | errno.EPERM, _IGNORE | errno.ENOSYS, _IGNORE | errno.EOPNOTSUPP

_INET, _INET6, _NETLINK = 2, 10, 16
_STREAM, _SEQPACKET, _SOCKET_TYPE = 1, 5, 0xF

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC

CURRENT_FOLDER = -100

_RECEIVE, _ANSWER, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_NOTICE = struct.Struct("=QIIiIQ6Q")
_LET_THROUGH = 1
_LONGEST_PATH, _MOST_LINKS = 4096, 40
_OWN_DESCRIPTOR = re.compile(r"/(?:proc/self|proc/thread-self|dev)/fd/(?=\d)|/dev/std(in|out|err)$")

# Whoever answers is alone in changing the working folder, so a path cannot change between its check and its use.
_one_at_a_time = threading.Lock()


class Argument(NamedTuple):
    position: int
    equals: int
    mask: int = 0xFFFFFFFF


class Rule(NamedTuple):
    calls: str
    """Names, separated by spaces."""
    verdict: int
    when: Argument | None = None


def supported() -> bool:
    return os.uname().machine in _MACHINES


@cache
def numbers() -> dict[str, int]:
    """The calls that this machine has."""
    column = _MACHINES[os.uname().machine][1]
    return {name: number for name, row in _NUMBERS.items() if (number := row[column]) is not None}


def common_rules(*, internet: bool) -> list[Rule]:
    """No Unix sockets, behind which sit Docker, D-Bus and key agents, and none of the kernel's keyrings."""
    return [
        *(Rule("socket", _ALLOW, Argument(0, family)) for family in (_INET, _INET6, _NETLINK) if internet),
        # A datagram pair could be pointed at any socket file.
        *(Rule("socketpair", _ALLOW, Argument(1, kind, _SOCKET_TYPE)) for kind in (_STREAM, _SEQPACKET)),
        Rule("socket socketpair add_key request_key keyctl", _REFUSE),
        Rule("io_uring_setup", _ABSENT),  # Its requests would bypass this filter.
    ]


def broker_rules(calls: Iterable[str], *, reads: bool) -> list[Rule]:
    """Hand these calls to the broker. Programs do without the other ways of changing a file."""
    looking = [Rule("open", _ALLOW, Argument(1, 0, WRITING)), Rule("openat", _ALLOW, Argument(2, 0, WRITING))]
    return [
        *([] if reads else looking),
        Rule("access", _ALLOW, Argument(1, 0, os.W_OK)),
        Rule("faccessat faccessat2", _ALLOW, Argument(2, 0, os.W_OK)),
        Rule(" ".join(calls), _HAND_OVER),
        Rule("openat2 utime utimes futimesat setxattrat removexattrat", _ABSENT),
        Rule("setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr", _UNSUPPORTED),
    ]


def landlock_rules(abi: int) -> list[Rule]:
    """What namespaces would have covered, and what this version of Landlock does not."""
    signals = Rule("kill tkill tgkill pidfd_send_signal rt_sigqueueinfo rt_tgsigqueueinfo", _REFUSE)
    return [
        Rule("setsid setpgid", _IGNORE),  # Every child stays in the group that gets killed.
        Rule("prlimit64", _ALLOW, Argument(0, 0)),
        Rule("prlimit64 shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semop semctl semtimedop", _REFUSE),
        *([signals] if abi < 6 else []),
    ]


def assemble(rules: Iterable[Rule]) -> bytes:
    """A classic BPF program in which the first matching rule decides, and any other call is allowed."""
    machine = _MACHINES[os.uname().machine][0]
    program = [(_LOAD, 0, 0, _MACHINE_AT), (_IF_EQUAL, 1, 0, machine), (_RETURN, 0, 0, _ABSENT)]
    program += [(_LOAD, 0, 0, _NUMBER_AT), (_IF_AT_LEAST, 0, 1, _FOREIGN_CALLS), (_RETURN, 0, 0, _ABSENT)]
    for calls, verdict, when in rules:
        body = [(_RETURN, 0, 0, verdict)]
        if when:
            load = (_LOAD, 0, 0, _ARGUMENTS_AT + 8 * when.position)
            body = [load, (_AND, 0, 0, when.mask), (_IF_EQUAL, 0, 1, when.equals), *body]
        for call in filter(numbers().__contains__, calls.split()):
            program += [(_LOAD, 0, 0, _NUMBER_AT), (_IF_EQUAL, 0, len(body), numbers()[call]), *body]
    program.append((_RETURN, 0, 0, _ALLOW))
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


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

    def answer(self, handle: Callable[[Call], int | None]) -> None:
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
