"""`python landlock_entry.py PLAN COMMAND...` confines itself and becomes the command. It imports little, for speed."""

import ctypes
import marshal
import os
import struct
import sys

CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH_BENEATH = 1
_SET_PARENT_DEATH_SIGNAL, _SET_SECCOMP, _SET_NO_NEW_PRIVILEGES = 1, 22, 38
_SECCOMP_FILTER = 2
_CAPABILITIES_VERSION = 0x20080522
_SIGKILL, _SIGPIPE = 9, 13


def _call(function: str, *arguments: int | bytes) -> int:
    library = ctypes.CDLL(None, use_errno=True)
    outcome: int = library[function](*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments))
    if outcome < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return outcome


def _confine(handled: int, scoped: int, grants: list[tuple[bytes, int]], calls: bytes) -> None:
    attributes = struct.pack("QQQ", handled, 0, scoped)
    ruleset = _call("syscall", CREATE_RULESET, attributes, len(attributes), 0)
    for path, rights in grants:
        try:
            descriptor = os.open(path, os.O_PATH)
        except OSError:
            continue
        _call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
        os.close(descriptor)
    _call("prctl", _SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _call("capset", struct.pack("Ii", _CAPABILITIES_VERSION, 0), bytes(24))
    _call("prctl", _SET_PARENT_DEATH_SIGNAL, _SIGKILL, 0, 0, 0)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    program = ctypes.create_string_buffer(calls)
    _call("prctl", _SET_SECCOMP, _SECCOMP_FILTER, struct.pack("HP", len(calls) // 8, ctypes.addressof(program)), 0, 0)


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as plan:  # noqa: PTH123
        _confine(*marshal.load(plan))
    _call("signal", _SIGPIPE, 0)  # Python ignores it, and `yes | head` would inherit that.
    os.execv(sys.argv[2], sys.argv[2:])
