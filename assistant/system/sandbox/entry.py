"""`python entry.py PLAN COMMAND...` confines itself and becomes the command. It imports little, for speed."""

import _socket
import ctypes
import marshal
import os
import struct
import sys

CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH_BENEATH = 1
_SET_SUBREAPER, _SET_NO_NEW_PRIVILEGES = 36, 38
_SET_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 1, 1 << 3, 1 << 5
_CAPABILITIES_VERSION = 0x20080522
_SIGPIPE, _SIGXFSZ = 13, 25

_library = ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | bytes) -> int:
    outcome: int = _library[function](*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments))
    if outcome < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return outcome


def _enter_landlock(handled: int, scoped: int, grants: list[tuple[bytes, int]]) -> None:
    attributes = struct.pack("QQQ", handled, 0, scoped)
    ruleset = _call("syscall", CREATE_RULESET, attributes, len(attributes), 0)
    for path, rights in grants:
        try:
            descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
        except OSError:
            continue
        _call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
        os.close(descriptor)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)


def _hand_over(seccomp: int, calls: bytes, line: int) -> None:
    """Install the filter, and send the broker the descriptor on which the calls will arrive."""
    program = ctypes.create_string_buffer(calls)
    described = struct.pack("HP", len(calls) // 8, ctypes.addressof(program))
    try:  # Without this, from Linux 5.19, a signal can make a program repeat a call that the broker has made.
        listener = _call("syscall", seccomp, _SET_FILTER, _NEW_LISTENER | _WAIT_KILLABLE, described)
    except OSError:
        listener = _call("syscall", seccomp, _SET_FILTER, _NEW_LISTENER, described)
    broker = _socket.socket(fileno=line)
    broker.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener))])
    broker.close()
    os.close(listener)


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as plan:  # noqa: PTH123
        landlock, filtering = marshal.load(plan)
    _call("prctl", _SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _call("prctl", _SET_SUBREAPER, 1, 0, 0, 0)  # Many systems let the broker read only its own descendants' calls.
    if landlock:
        _enter_landlock(*landlock)
    _call("capset", struct.pack("Ii", _CAPABILITIES_VERSION, 0), bytes(24))
    _hand_over(*filtering)
    for ignored in (_SIGPIPE, _SIGXFSZ):  # Python ignores these, and `yes | head` would inherit that.
        _call("signal", ignored, 0)
    os.execv(sys.argv[2], sys.argv[2:])
