"""What is at a path, moving it safely, and what has changed between two looks at a folder."""

import errno
import hashlib
import os
import re
import shutil
import stat
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from assistant.phrases import say
from assistant.system.paths import short_path

SMALL_FILE = 2**20

Child = os.DirEntry[bytes]

_MOST_NAMED = 5
_WITHIN_GIT = re.compile(rb"(?<=[/\\]\.git)[/\\].*", re.DOTALL)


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


class Place(Struct, frozen=True, array_like=True):
    path: bytes
    entry: Entry


class Change(Struct, frozen=True, array_like=True):
    """Something was deleted, or made, or else moved or given another mode. An edit is a deletion and a making."""

    old: Place | None
    new: Place | None
    moved: bool = False
    twin: bytes = b""
    """The path of the other half of an edit."""

    def reversed(self) -> Change:
        return Change(self.new, self.old, self.moved, self.twin)


def compare(
    before: Mapping[bytes, Entry], after: Mapping[bytes, Entry], same: Callable[[bytes, bytes], bool]
) -> list[Change]:
    """`same` tells whether an old file's contents are at a new path. A moved folder takes its contents with it."""
    now_at = _moved_folders(before, after)
    claimed = set(now_at.values())
    expected: dict[bytes, bytes] = {}
    for path in sorted(before):
        parent, name = os.path.split(path)
        if parent in before and parent not in now_at:
            continue
        there = expected[path] = os.path.join(now_at.get(parent, parent), name)
        if path in now_at or there in claimed or there not in after:
            continue
        if before[path].is_folder == after[there].is_folder and (after[there].is_folder or same(path, there)):
            now_at[path] = there
            claimed.add(there)
    arrived = {entry.node: path for path, entry in after.items() if path not in claimed and not entry.is_folder}
    for path, entry in before.items():
        if path not in now_at and not entry.is_folder and entry.node in arrived and same(path, arrived[entry.node]):
            now_at[path] = arrived.pop(entry.node)
    made = after.keys() - now_at.values()
    twins = {path: there for path, there in expected.items() if path not in now_at and there in made}
    changes = []
    for path in sorted(before):
        old = Place(path, before[path])
        if path not in now_at:
            changes.append(Change(old, None, twin=twins.get(path, b"")))
        elif (moved := now_at[path] != expected.get(path)) or old.entry.mode != after[now_at[path]].mode:
            changes.append(Change(old, Place(now_at[path], after[now_at[path]]), moved))
    replaced = {there: path for path, there in twins.items()}
    return changes + [Change(None, Place(path, after[path]), twin=replaced.get(path, b"")) for path in sorted(made)]


def described(changes: Sequence[Change], folder: Path, *, undoing: bool = False) -> Iterator[str]:
    """A line for each kind of change. What happened within a repository's `.git` counts as one change to it."""
    names: dict[str, set[tuple[bytes, ...]]] = defaultdict(set)
    for change in changes:
        place = change.new or change.old
        assert place
        path = _WITHIN_GIT.sub(b"", place.path)
        if path != place.path or (change.old and change.new and not change.moved) or (change.new and change.twin):
            names["restored" if undoing else "changed"].add((path,))
        elif change.old and change.new:
            names["moved"].add((change.old.path, path))
        elif change.new:
            names["restored" if undoing else "made"].add((path,))
        elif not change.twin:
            names["removed" if undoing else "deleted"].add((path,))
    for kind in ("made", "changed", "restored", "moved", "deleted", "removed"):
        if names[kind]:
            yield say(f"journal.{kind}", names=_first_few(sorted(names[kind]), folder))


def listed(paths: Iterable[bytes], folder: Path) -> str:
    """The first few paths as the user would write them from the folder."""
    return _first_few([(path,) for path in paths], folder)


def _moved_folders(before: Mapping[bytes, Entry], after: Mapping[bytes, Entry]) -> dict[bytes, bytes]:
    """A new folder may get the inode of a deleted one, but not its time or any of its children."""
    by_node = {entry.node: path for path, entry in after.items()}
    found = {}
    for path, entry in before.items():
        there = by_node.get(entry.node)
        if there is None or there == path or after[there].identity != entry.identity:
            continue
        old, new = (path, there) if entry.is_folder else (os.path.dirname(path), os.path.dirname(there))
        while old != new and old not in found and old in before and by_node.get(before[old].node) == new:
            found[old] = new
            old, new = os.path.dirname(old), os.path.dirname(new)
    return found


def _first_few(names: Sequence[tuple[bytes, ...]], folder: Path) -> str:
    """Each name is one path, or the two of a move."""
    shown = ", ".join(
        " → ".join(short_path(Path(path.decode(errors="replace")), folder) for path in paths)
        for paths in names[:_MOST_NAMED]
    )
    return say("journal.and_more", names=shown, count=len(names) - _MOST_NAMED) if len(names) > _MOST_NAMED else shown
