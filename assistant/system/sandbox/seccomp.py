"""Seccomp filters, for what mounts and Landlock do not cover. They are assembled here so as to need no C library."""

import errno
import os
import struct
from collections.abc import Iterable
from typing import NamedTuple

# The kernel's AUDIT_ARCH value, and the column of `_NUMBERS`.
_MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
_NUMBERS: dict[str, tuple[int | None, int | None]] = {
    "socket": (41, 198), "socketpair": (53, 199), "io_uring_setup": (425, 425),
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219),
    "setsid": (112, 157), "setpgid": (109, 154), "prlimit64": (302, 261),
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452),
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7), "setxattrat": (463, 463),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16), "removexattrat": (466, 466),
    "truncate": (76, 45), "open": (2, None), "openat": (257, 56), "openat2": (437, 437),
    "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131), "pidfd_send_signal": (424, 424),
    "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240),
    "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195),
    "msgget": (68, 186), "msgsnd": (69, 189), "msgrcv": (70, 188), "msgctl": (71, 187),
    "semget": (64, 190), "semop": (65, 193), "semctl": (66, 191), "semtimedop": (220, 192),
}  # fmt: skip
_FOREIGN_CALLS = 0x40000000  # x32 programs reach the same calls under other numbers.
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER_AT, _MACHINE_AT, _ARGUMENTS_AT = 0, 4, 16

_ALLOW = 0x7FFF0000
_IGNORE = 0x00050000  # Nothing is done, and the call reports success.
_REFUSE = _IGNORE | errno.EPERM
_ABSENT = _IGNORE | errno.ENOSYS

_INET, _INET6, _NETLINK = 2, 10, 16
_STREAM, _SEQPACKET, _SOCKET_TYPE = 1, 5, 0xF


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


def common_rules(*, internet: bool) -> list[Rule]:
    """No Unix sockets, behind which sit Docker, D-Bus and key agents, and none of the kernel's keyrings."""
    return [
        *(Rule("socket", _ALLOW, Argument(0, family)) for family in (_INET, _INET6, _NETLINK) if internet),
        # A datagram pair could be pointed at any socket file.
        *(Rule("socketpair", _ALLOW, Argument(1, kind, _SOCKET_TYPE)) for kind in (_STREAM, _SEQPACKET)),
        Rule("socket socketpair add_key request_key keyctl", _REFUSE),
        Rule("io_uring_setup", _ABSENT),  # Its requests would bypass this filter.
    ]


def landlock_rules(abi: int) -> list[Rule]:
    """What namespaces would have covered, and what this version of Landlock does not."""
    rules = [
        Rule("setsid setpgid", _IGNORE),  # Every child stays in the group that gets killed.
        Rule("prlimit64", _ALLOW, Argument(0, 0)),
        Rule("prlimit64 shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semop semctl semtimedop", _REFUSE),
        # Landlock leaves any file's mode, owner and times open to change. The `chmod` and `touch` commands are told
        # no; the calls that copying makes in passing are ignored, so that the copy still succeeds.
        Rule("utimensat", _IGNORE, Argument(1, 0)),
        Rule("utimensat", _REFUSE, Argument(2, 0)),
        Rule("fchmodat fchmodat2 chown lchown fchownat", _REFUSE),
        Rule("chmod fchmod fchown utime utimes futimesat utimensat", _IGNORE),
        Rule("setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr removexattrat", _IGNORE),
    ]
    if abi < 3:
        for mode in (os.O_RDONLY, os.O_ACCMODE):
            emptying = (mode | os.O_TRUNC, os.O_ACCMODE | os.O_TRUNC)
            rules += [Rule("open", _REFUSE, Argument(1, *emptying)), Rule("openat", _REFUSE, Argument(2, *emptying))]
        rules += [Rule("truncate", _REFUSE), Rule("openat2", _ABSENT)]
    if abi < 6:
        rules.append(Rule("kill tkill tgkill pidfd_send_signal rt_sigqueueinfo rt_tgsigqueueinfo", _REFUSE))
    return rules


def assemble(rules: Iterable[Rule]) -> bytes:
    """A classic BPF program in which the first matching rule decides, and any other call is allowed."""
    machine, column = _MACHINES[os.uname().machine]
    program = [(_LOAD, 0, 0, _MACHINE_AT), (_IF_EQUAL, 1, 0, machine), (_RETURN, 0, 0, _ABSENT)]
    program += [(_LOAD, 0, 0, _NUMBER_AT), (_IF_AT_LEAST, 0, 1, _FOREIGN_CALLS), (_RETURN, 0, 0, _ABSENT)]
    for calls, verdict, when in rules:
        body = [(_RETURN, 0, 0, verdict)]
        if when:
            load = (_LOAD, 0, 0, _ARGUMENTS_AT + 8 * when.position)
            body = [load, (_AND, 0, 0, when.mask), (_IF_EQUAL, 0, 1, when.equals), *body]
        for call in calls.split():
            if (number := _NUMBERS[call][column]) is not None:
                program += [(_LOAD, 0, 0, _NUMBER_AT), (_IF_EQUAL, 0, len(body), number), *body]
    program.append((_RETURN, 0, 0, _ALLOW))
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)
