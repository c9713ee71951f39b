"""What is at a path, and moving it without ever holding less than one whole copy."""

# ruff: noqa: PTH

import errno
import hashlib
import os
import shutil
import stat
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

SMALL_FILE = 2**20

Child = os.DirEntry[bytes]


class Entry(Struct, frozen=True, array_like=True, gc=False):
    """A file, link or folder."""

    mode: int
    size: int
    modified: int
    node: str
    """Its device and inode, which stay the same when it is moved."""
    touched: int = 0
    digest: str = ""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    @property
    def identity(self) -> tuple[str, int, int]:
        """Inodes are soon used again, but not with the same size and time."""
        return self.node, self.size, self.modified

    def is_at(self, path: bytes) -> bool:
        """Whether the path holds the same contents."""
        now = entry_at(path)
        if not now or stat.S_IFMT(now.mode) != stat.S_IFMT(self.mode):
            return False
        if self.is_folder:
            return True
        return now.size == self.size and (
            digest_of(path) == self.digest if self.digest else now.modified == self.modified
        )


def entry_at(path: bytes) -> Entry | None:
    """None also for pipes, sockets and devices, which hold nothing."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    if stat.S_IFMT(status.st_mode) not in (stat.S_IFREG, stat.S_IFDIR, stat.S_IFLNK):
        return None
    node = f"{status.st_dev}-{status.st_ino}"
    return Entry(status.st_mode, status.st_size, status.st_mtime_ns, node, status.st_ctime_ns)


def as_path(path: bytes) -> Path:
    return Path(os.fsdecode(path))


def is_direct(folder: bytes) -> bool:
    """No link leads to it, so what is written in it lands there."""
    return os.path.realpath(folder) == folder


def walk(folder: bytes, enters: Callable[[Child], bool] = lambda child: True) -> Iterator[Child]:
    """Everything below the folder, shallowest first. `enters` is asked of each folder when its turn comes."""
    waiting = deque(_children(folder))
    while waiting:
        yield (child := waiting.popleft())
        if child.is_dir(follow_symlinks=False) and enters(child):
            waiting += _children(child.path)


def digest_of(path: bytes) -> str:
    """Of a file's bytes or a link's target; "" if it cannot be read."""
    with suppress(OSError):
        if os.path.islink(path):
            return hashlib.sha256(os.readlink(path)).hexdigest()
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def copy(source: bytes, target: bytes, draft: bytes) -> None:
    """The target appears whole or not at all. The draft must be on its disk."""
    try:
        _remove(draft)
        shutil.copy2(os.fsdecode(source), os.fsdecode(draft), follow_symlinks=False)
        if not os.path.islink(draft):
            with suppress(PermissionError), open(draft, "r+b") as file:
                os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        _remove(draft)


def move(source: bytes, target: bytes, draft: bytes) -> None:
    try:
        os.rename(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        copy(source, target, draft)
        os.unlink(source)


def _children(folder: bytes) -> list[Child]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []


def _remove(path: bytes) -> None:
    with suppress(FileNotFoundError):
        os.unlink(path)
