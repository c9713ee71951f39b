"""What is at a path. Paths are bytes here, because file names need not be valid text."""

import hashlib
import os
import stat
from pathlib import Path

from msgspec import Struct

LARGEST_COPY = 64 * 2**20


class Entry(Struct, frozen=True, array_like=True, gc=False):
    """Enough of `lstat` to notice a change without reading the file."""

    mode: int
    size: int = 0
    modified: int = 0
    inode: int = 0
    touched: int = 0

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    @property
    def has_content(self) -> bool:
        return stat.S_ISREG(self.mode) or self.is_link

    @property
    def identity(self) -> tuple[int, int, int]:
        """What stays the same when a file is moved."""
        return self.inode, self.size, self.modified


def entry_of(status: os.stat_result) -> Entry:
    if stat.S_ISDIR(status.st_mode):
        return Entry(status.st_mode)
    return Entry(status.st_mode, status.st_size, status.st_mtime_ns, status.st_ino, status.st_ctime_ns)


def entry_at(path: bytes) -> Entry | None:
    try:
        return entry_of(os.lstat(path))
    except OSError:
        return None


def as_path(path: bytes) -> Path:
    return Path(os.fsdecode(path))


def content_of(path: bytes, entry: Entry) -> bytes | None:
    """A file's bytes or a link's target. None where it is too large, unreadable or neither."""
    if not entry.has_content or entry.size > LARGEST_COPY:
        return None
    try:
        if entry.is_link:
            return os.readlink(path)  # noqa: PTH115 - a Path would tidy the target.
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - a Path for each file would double the time.
            return file.read()
    except OSError:
        return None


def fingerprint(entry: Entry | None, content: bytes | None) -> str:
    """Equal for two states of a path only if nothing is lost by taking one for the other."""
    if entry is None:
        return ""
    if content is None:
        return f"{entry.mode} {entry.size} {entry.modified}"
    return f"{entry.mode} {hashlib.sha256(content).hexdigest()}"
