"""The latest actions. Each is a folder with its changes, and in `held/` whatever is now out of the user's folder."""

import os
import shutil
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec import Struct, msgpack, structs

from assistant.config.paths import data_folder, private
from assistant.core.messages import new_id
from assistant.system.paths import SECRET_NAME, write_atomically
from assistant.system.undo.entries import SMALL_FILE, Change, Entry, Place, as_path, compare, digest_of
from assistant.system.undo.log import Begun, Log, lay

_LATEST_KEPT = 20
_KEPT_SECONDS = 30 * 86_400
_GIT = os.fsencode(f"{os.sep}.git")
_OBJECTS = _GIT + os.fsencode(f"{os.sep}objects{os.sep}")


class Record(Struct, frozen=True):
    label: str = ""
    """The tool's name and no more, so that nothing said in a conversation is stored here."""
    message_id: int = 0
    """The user's message that led to it."""
    changes: list[Change] = []
    lost: list[bytes] = []
    private: bool = False
    """It only stands in the way, so that undo does not take an earlier action for the last one."""


class Action:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def begin(cls) -> Action:
        private(private(data_folder()) / "undo")
        return cls(private(journal_folder() / "actions" / f"{time.time_ns()}-{new_id()}"))

    @property
    def settled(self) -> bool:
        return (self.folder / "changes").exists()

    def record(self) -> Record:
        return msgpack.decode((self.folder / "changes").read_bytes(), type=Record)

    def message_id(self) -> int:
        if self.settled:
            return self.record().message_id
        return _OldRecord.read(self.folder).message_id if (self.folder / "record").exists() else self._begun()

    def slot(self, number: int) -> bytes:
        """Where the file of that change is while it is out of the user's folder."""
        return os.fsencode(f"{self.folder}{os.sep}held{os.sep}{number}")

    def save(self, record: Record) -> None:
        write_atomically(self.folder / "changes", msgpack.encode(record))

    def delete(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    @contextmanager
    def open_log(self) -> Iterator[Log]:
        """Raises `Timeout` while the action is running: a process holds the lock until it ends, however it ends."""
        lock = FileLock(self.folder / "lock", timeout=0, thread_local=False)
        with lock, (self.folder / "log").open("a+b", buffering=0) as file:
            yield Log(self.folder, file)

    def settle(self, begun: Begun, changes: Sequence[Change], put: Callable[[Place, bytes], Place | None]) -> Record:
        """Write the record, with the old contents of what changed. It may be stopped anywhere and run again."""
        shutil.rmtree(self.folder / "held", ignore_errors=True)
        private(self.folder / "held")
        record = Record(begun.label, begun.message_id)
        lost = set()
        for change in _without_git_objects(changes):
            slot = self.slot(len(record.changes))
            if change.old and not change.new and not change.old.entry.is_folder:
                if not (old := put(change.old, slot)):
                    record.lost.append(change.old.path)
                    lost.add(change.old.path)
                    continue
                change = structs.replace(change, old=_with_digest(old, slot))
            elif change.new and not change.old:
                if change.twin in lost:  # It is all that remains.
                    continue
                change = structs.replace(change, new=_with_digest(change.new, change.new.path))
            record.changes.append(change)
        if record.changes or record.lost:
            self.save(record)
        return record

    def drop_drafts(self) -> None:
        """After settling. Copies of files that did not change go with them."""
        if not self.settled:
            return self.delete()
        shutil.rmtree(self.folder / "kept", ignore_errors=True)
        for name in ("contents", "record", "log"):
            (self.folder / name).unlink(missing_ok=True)
        return None

    def _begun(self) -> int:
        with suppress(FileNotFoundError), (self.folder / "log").open("rb") as file:
            return Log(self.folder, file).begun.message_id
        return 0


def journal_folder() -> Path:
    return data_folder() / "undo"


def actions() -> list[Action]:
    """The newest first."""
    return [Action(folder) for folder in sorted(journal_folder().glob("actions/*"), reverse=True)]


def tidy() -> None:
    """Settle the actions that were killed or that 0.1.0 recorded, and drop those that are both old and long past."""
    shutil.rmtree(journal_folder() / "copies", ignore_errors=True)  # 0.1.0 kept whole folders here.
    for age, action in enumerate(actions()):
        with suppress(Timeout, FileNotFoundError):  # It is running, or another process has dropped it.
            if age >= _LATEST_KEPT and time.time() - action.folder.stat().st_mtime > _KEPT_SECONDS:
                action.delete()
            elif (action.folder / "log").exists() or (action.folder / "record").exists():
                _settle_left_over(action)


def _settle_left_over(action: Action) -> None:
    with action.open_log() as log:
        if action.settled:
            pass
        elif (action.folder / "record").exists():
            old = _OldRecord.read(action.folder)
            action.settle(Begun(old.label.partition(" ")[0].rstrip(","), old.message_id), *old.upgraded(action.folder))
        else:
            action.settle(log.begun, log.changes(), log.put)
    action.drop_drafts()


def _without_git_objects(changes: Sequence[Change]) -> Iterator[Change]:
    """Later commits may need the objects that were added to a repository, and unused ones do no harm."""
    made = {change.new.path for change in changes if change.new and not change.old}
    for change in changes:
        path = change.new.path if change.new and not change.old and not change.twin else b""
        if _OBJECTS not in path or path.partition(_OBJECTS)[0] + _GIT in made:
            yield change


def _with_digest(place: Place, file: bytes) -> Place:
    """Later edits to large files are told by their size and time."""
    entry = place.entry
    if entry.is_folder or entry.digest or entry.size > SMALL_FILE:
        return place
    return Place(place.path, structs.replace(entry, digest=digest_of(file)))


class _Row(Struct, array_like=True):
    path: bytes
    before: list[int] | None
    after: list[int] | None
    old_print: str
    new_print: str
    saved: tuple[int, int] | None = None


class _OldRecord(Struct):
    """An action as 0.1.0 recorded it."""

    label: str
    message_id: int
    changes: list[_Row]
    kept: list[bytes]
    """New files that were to stay, as they may be all that remains of something."""

    @classmethod
    def read(cls, folder: Path) -> _OldRecord:
        return msgpack.decode((folder / "record").read_bytes(), type=cls)

    def upgraded(self, folder: Path) -> tuple[list[Change], Callable[[Place, bytes], Place | None]]:
        """The changes, and a function that lays a place's old contents at a path."""
        before = {row.path: _entry(row.before, row.old_print, "old", row.path) for row in self.changes if row.before}
        after = {row.path: _entry(row.after, row.new_print, "new", row.path) for row in self.changes if row.after}
        # It did not see repositories and secrets, and so took those in a moved folder for new files.
        kept = set(self.kept)
        after = {path: entry for path, entry in after.items() if path in before or not (path in kept or _unseen(path))}
        _pair_folders(before, after)
        spans = {row.path: row.saved for row in self.changes}

        def same(old: bytes, new: bytes) -> bool:
            return (
                before[old].digest == after[new].digest if spans[old] else before[old].identity == after[new].identity
            )

        def put(place: Place, slot: bytes) -> Place | None:
            if not (span := spans[place.path]):
                return None
            with (folder / "contents").open("rb") as contents:
                contents.seek(span[0])
                lay(slot, place.entry, contents.read(span[1]))
            return place

        return compare(before, after, same), put


def _entry(fields: list[int], fingerprint: str, side: str, path: bytes) -> Entry:
    mode, size, modified, inode, _ = fields
    digest = fingerprint.partition(" ")[2]
    node = f"{side} {path!r}" if stat.S_ISDIR(mode) else str(inode)
    return Entry(mode, size, modified, node, digest="" if " " in digest else digest)


def _unseen(path: bytes) -> bool:
    return ".git" in as_path(path).parts or bool(SECRET_NAME.fullmatch(as_path(path).name))


def _pair_folders(before: dict[bytes, Entry], after: dict[bytes, Entry]) -> None:
    """It kept no inodes of folders. One was moved if a file went from it, by the same name, to a new folder."""
    arrived = {entry.identity: path for path, entry in after.items()}
    paired: set[bytes] = set()
    for path, entry in before.items():
        old, new = os.path.split(path), os.path.split(arrived.get(entry.identity, b""))
        while (
            old[1] == new[1] and old[0] in before and old[0] not in after and new[0] in after and new[0] not in before
        ):
            if not {old[0], new[0]} & paired:
                paired |= {old[0], new[0]}
                after[new[0]] = structs.replace(after[new[0]], node=before[old[0]].node)
            old, new = os.path.split(old[0]), os.path.split(new[0])
