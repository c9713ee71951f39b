"""Reading the actions that 0.1.0 recorded."""

import os
import stat
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct, msgpack, structs

from assistant.system.secret_files import SECRET_NAME
from assistant.system.undo.changes import Change, Place, compare
from assistant.system.undo.entries import Entry, as_path
from assistant.system.undo.log import lay


class _Row(Struct, array_like=True):
    path: bytes
    before: list[int] | None
    after: list[int] | None
    old_print: str
    new_print: str
    saved: tuple[int, int] | None = None


class OldRecord(Struct):
    label: str
    message_id: int
    changes: list[_Row]
    kept: list[bytes]
    """New files that were to stay, as they may be all that remains of something."""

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


def read(folder: Path) -> OldRecord:
    return msgpack.decode((folder / "record").read_bytes(), type=OldRecord)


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
