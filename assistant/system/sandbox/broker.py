"""Changing files on behalf of confined code, which cannot do so itself.

Each change is checked against the rules and announced to undo before it is made. So undo copies only what is about to
change, and never takes the user's own work for the code's. A call that is let through gains nothing by that.
"""

import ctypes
import errno
import os
import stat
import struct
import time
from collections.abc import Callable
from pathlib import Path

from assistant.system.sandbox import seccomp
from assistant.system.sandbox.rules import Rules, Standing, git_would_run, is_harmless_to_git
from assistant.system.sandbox.seccomp import CURRENT_FOLDER, Call, NotOurs, error
from assistant.system.undo.entries import as_path, walk
from assistant.system.undo.recording import Recording

_HERE = CURRENT_FOLDER
_NO_FOLLOW, _REMOVE_FOLDER, _FOLLOW, _NO_REPLACE = 0x100, 0x200, 0x400, 1
_NOW, _AS_IT_IS = 2**30 - 1, 2**30 - 2


class Broker:
    def __init__(self, rules: Rules, recording: Recording | None) -> None:
        self._rules, self._recording = rules, recording
        self._names = {number: name for name, number in seccomp.numbers().items()}
        self._own_secrets: set[Path] = set()

    def handle(self, call: Call) -> int | None:
        method, arguments = CALLS[self._names[call.number]](call.arguments)
        return method(self, call, *arguments)

    def open(self, call: Call, start: int, address: int, flags: int, mode: int) -> int:
        if flags & os.O_TRUNC and (flags & os.O_ACCMODE) not in (os.O_WRONLY, os.O_RDWR):
            raise error(errno.EACCES)  # The first versions of Landlock would take it for reading.
        exclusive = flags & os.O_CREAT and flags & os.O_EXCL
        path = self._find(call, start, address, follow=not (flags & os.O_NOFOLLOW or exclusive))
        if flags & os.O_PATH or (os.path.lexists(path) and not (path.is_symlink() or path.is_file() or path.is_dir())):
            raise NotOurs  # Opening a pipe could block.
        if flags & os.O_TMPFILE == os.O_TMPFILE:
            raise error(errno.EOPNOTSUPP)
        if flags & seccomp.WRITING:
            if flags & os.O_CREAT and call.text(address).endswith("/"):
                raise error(errno.EISDIR)
            self._allow(path)
            self._announce(Recording.before_writing, path)
            mode &= 0o777 & ~call.umask()
        elif self._standing(path) == "hidden" and os.path.lexists(path):
            raise error(errno.EACCES)
        return call.give(os.open(path, ctypes.c_int(flags).value | os.O_NOFOLLOW, mode & 0o777), flags)

    def truncate(self, call: Call, address: int, length: int) -> None:
        path = self._existing(call, _HERE, address, 0)
        self._allow(path)
        self._announce(Recording.before_writing, path)
        os.truncate(path, length)

    def access(self, call: Call, start: int, address: int, mode: int) -> None:
        path = self._find(call, start, address, follow=True)
        path.stat()
        if self._standing(path) not in ("write", "git") or not os.access(path, mode & 7):
            raise error(errno.EACCES)

    def make_folder(self, call: Call, start: int, address: int, mode: int) -> None:
        self._new(call, start, address, also="git").mkdir(mode & 0o1777 & ~call.umask())

    def make_pipe(self, call: Call, start: int, address: int, mode: int) -> None:
        if not stat.S_ISFIFO(mode & 0o177777):
            raise error(errno.EPERM)
        os.mkfifo(self._new(call, start, address), mode & 0o777 & ~call.umask())

    def symlink(self, call: Call, target: int, start: int, address: int) -> None:
        self._new(call, start, address).symlink_to(call.text(target))

    def link(self, call: Call, start: int, address: int, new_start: int, new_address: int, flags: int) -> None:
        source = self._find(call, start, address, follow=bool(flags & _FOLLOW))
        target = self._new(call, new_start, new_address)
        self._allow_both(source, target)
        self._announce(Recording.before_writing, source)  # It may next be written to by its new name.
        os.link(source, target, follow_symlinks=False)

    def remove(self, call: Call, start: int, address: int, flags: int) -> None:
        path = self._leaving(call, start, address)
        self._allow(path, also="git")
        self._announce(Recording.before_removing, path)
        (os.rmdir if flags & _REMOVE_FOLDER else os.unlink)(path)

    def rename(self, call: Call, start: int, address: int, new_start: int, new_address: int, flags: int) -> None:
        source, target = self._leaving(call, start, address), self._find(call, new_start, new_address, follow=False)
        is_folder = stat.S_ISDIR(source.lstat().st_mode)
        if ctypes.c_uint(flags).value & ~_NO_REPLACE:
            raise error(errno.EINVAL)
        if flags & _NO_REPLACE and os.path.lexists(target):
            raise error(errno.EEXIST)
        if call.text(new_address).endswith("/") and not is_folder:
            raise error(errno.ENOTDIR)
        if target.name == "config" and source == target.with_name("config.lock") and self._standing(target) == "git":
            self._vouch_for_settings(source, target)
        elif self._is_hidden_secret(source):
            if os.path.lexists(target):
                raise error(errno.EACCES)
            self._allow_carrying(source, target)
        else:
            self._allow_both(source, target)
        for child in walk(os.fsencode(source)) if is_folder else ():
            self._allow_carrying(path := as_path(child.path), target / path.relative_to(source))
        if self._recording and self._rules.is_users(source):
            self._recording.before_moving(os.fsencode(source), os.fsencode(target))
        source.rename(target)

    def set_mode(self, call: Call, start: int, address: int, mode: int, flags: int) -> None:
        path = self._existing(call, start, address, flags)
        if path.is_symlink():
            raise error(errno.EOPNOTSUPP)
        self._allow(path, also="git" if path.is_dir() or path.name == "config" else "write")
        self._announce(Recording.before_touching, path)
        path.chmod(mode & (0o7777 if path.is_dir() else 0o777))

    def set_owner(self, call: Call, start: int, address: int, user: int, group: int, flags: int) -> None:
        """Copying sets the owner that a file has already, and no other is allowed."""
        status = self._existing(call, start, address, flags).lstat()
        if ctypes.c_int(user).value not in (-1, status.st_uid) or ctypes.c_int(group).value not in (-1, status.st_gid):
            raise error(errno.EPERM)

    def set_times(self, call: Call, start: int, address: int, times: int, flags: int) -> None:
        path = self._existing(call, start, address, flags)
        self._allow(path, also="git")
        status, now = path.lstat(), time.time_ns()
        given = struct.iter_unpack("qq", call.read(times, 32)) if times else [(0, _NOW)] * 2
        accessed, modified = (
            {_NOW: now, _AS_IT_IS: old}.get(fraction, seconds * 10**9 + fraction)
            for (seconds, fraction), old in zip(given, (status.st_atime_ns, status.st_mtime_ns), strict=True)
        )
        os.utime(path, ns=(accessed, modified), follow_symlinks=False)

    def _find(self, call: Call, start: int, address: int, *, follow: bool) -> Path:
        """The path, if it is in the working folder or among the run's temporary files."""
        try:
            name = call.text(address)
            path = call.path(start, name, follow=follow)
        except OSError:
            raise NotOurs from None
        if name and (self._rules.is_users(path) or path.is_relative_to(self._rules.temporary)):
            return path
        if path.parts[1:2] not in (("dev",), ("proc",)) and self._rules.access(path) == "hidden" and path.is_file():
            raise error(errno.EACCES)  # bubblewrap shows a forbidden folder in its place, and would say so.
        raise NotOurs

    def _existing(self, call: Call, start: int, address: int, flags: int) -> Path:
        """For calls that Landlock does not restrict, and which are therefore never let through."""
        name = call.text(address)
        return call.path(start, name, follow=bool(name) and not flags & _NO_FOLLOW)

    def _new(self, call: Call, start: int, address: int, *, also: Standing = "write") -> Path:
        if os.path.lexists(path := self._find(call, start, address, follow=False)):
            raise error(errno.EEXIST)
        self._allow(path, also=also)
        self._announce(Recording.before_touching, path)
        return path

    def _leaving(self, call: Call, start: int, address: int) -> Path:
        path = self._find(call, start, address, follow=False)
        if path in self._rules.paths or call.text(address).rstrip("/").rpartition("/")[2] in (".", ".."):
            raise error(errno.EBUSY)
        path.lstat()
        return path

    def _standing(self, path: Path) -> Standing:
        """A file of secrets is hidden, unless this run makes it."""
        if (standing := self._rules.standing(path)) != "secret":
            return standing
        secret = self._rules.secret_holding(path)
        if secret and (secret in self._own_secrets or not os.path.lexists(secret)):
            return "git" if git_would_run(path) else "write"
        return "hidden"

    def _is_hidden_secret(self, path: Path) -> bool:
        is_secret = self._rules.standing(path) == "secret" and self._rules.secret_holding(path) == path
        return is_secret and path not in self._own_secrets

    def _allow(self, path: Path, *, also: Standing = "write") -> None:
        if self._standing(path) not in ("write", also):
            raise error(errno.EACCES)
        if self._rules.is_users(path) and (secret := self._rules.secret_holding(path)):
            self._own_secrets.add(secret)

    def _allow_both(self, source: Path, target: Path) -> None:
        self._allow(source)
        self._allow(target)
        if self._rules.is_users(source) != self._rules.is_users(target):
            raise error(errno.EXDEV)  # Programs then copy, and each file is checked as it is made.

    def _allow_carrying(self, source: Path, target: Path) -> None:
        """A move must not bring a secret into sight, nor turn a file into something that Git runs."""
        was, becomes = self._rules.standing(source), self._rules.standing(target)
        if git_would_run(target) and not git_would_run(source) and self._rules.is_users(target):
            raise error(errno.EACCES)
        if was != becomes and not (was in ("write", "git") and becomes in ("write", "secret")):
            raise error(errno.EACCES)
        if was == "secret":
            self._own_secrets.discard(self._rules.secret_holding(target))

    def _vouch_for_settings(self, draft: Path, settings: Path) -> None:
        """The draft is replaced by a copy, which the code does not hold open."""
        if draft.is_symlink() or settings.is_symlink() or not draft.is_file():
            raise error(errno.EACCES)
        text = draft.read_bytes()
        if not is_harmless_to_git(settings.read_bytes() if settings.exists() else b"", text, self._rules.folder):
            raise error(errno.EACCES)
        self._announce(Recording.before_removing, draft)
        draft.unlink()
        draft.write_bytes(text)

    def _announce(self, before: Callable[[Recording, bytes], None], path: Path) -> None:
        if self._recording and self._rules.is_users(path):
            before(self._recording, os.fsencode(path))


# For each call, the method that answers it and its arguments in their most general form.
CALLS: dict[str, Callable[[list[int]], tuple[Callable[..., int | None], list[int]]]] = {
    "open": lambda given: (Broker.open, [_HERE, *given[:3]]),
    "creat": lambda given: (Broker.open, [_HERE, given[0], os.O_CREAT | os.O_WRONLY | os.O_TRUNC, given[1]]),
    "openat": lambda given: (Broker.open, given[:4]),
    "truncate": lambda given: (Broker.truncate, given[:2]),
    "access": lambda given: (Broker.access, [_HERE, *given[:2]]),
    "faccessat": lambda given: (Broker.access, given[:3]),
    "faccessat2": lambda given: (Broker.access, given[:3]),
    "mkdir": lambda given: (Broker.make_folder, [_HERE, *given[:2]]),
    "mkdirat": lambda given: (Broker.make_folder, given[:3]),
    "mknod": lambda given: (Broker.make_pipe, [_HERE, *given[:2]]),
    "mknodat": lambda given: (Broker.make_pipe, given[:3]),
    "unlink": lambda given: (Broker.remove, [_HERE, given[0], 0]),
    "rmdir": lambda given: (Broker.remove, [_HERE, given[0], _REMOVE_FOLDER]),
    "unlinkat": lambda given: (Broker.remove, given[:3]),
    "rename": lambda given: (Broker.rename, [_HERE, given[0], _HERE, given[1], 0]),
    "renameat": lambda given: (Broker.rename, [*given[:4], 0]),
    "renameat2": lambda given: (Broker.rename, given[:5]),
    "link": lambda given: (Broker.link, [_HERE, given[0], _HERE, given[1], 0]),
    "linkat": lambda given: (Broker.link, given[:5]),
    "symlink": lambda given: (Broker.symlink, [given[0], _HERE, given[1]]),
    "symlinkat": lambda given: (Broker.symlink, given[:3]),
    "chmod": lambda given: (Broker.set_mode, [_HERE, *given[:2], 0]),
    "fchmod": lambda given: (Broker.set_mode, [given[0], 0, given[1], 0]),
    "fchmodat": lambda given: (Broker.set_mode, [*given[:3], 0]),
    "fchmodat2": lambda given: (Broker.set_mode, given[:4]),
    "chown": lambda given: (Broker.set_owner, [_HERE, *given[:3], 0]),
    "lchown": lambda given: (Broker.set_owner, [_HERE, *given[:3], _NO_FOLLOW]),
    "fchown": lambda given: (Broker.set_owner, [given[0], 0, *given[1:3], 0]),
    "fchownat": lambda given: (Broker.set_owner, given[:5]),
    "utimensat": lambda given: (Broker.set_times, given[:4]),
}
