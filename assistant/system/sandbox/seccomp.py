"""Seccomp filters, for what mounts and Landlock do not cover. They are assembled here so as to need no C library."""

import errno
import os
import struct
from collections.abc import Iterable
from functools import cache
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
