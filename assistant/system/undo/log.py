"""What a running action is about to change. Each note reaches the file first, so a killed action can be undone."""

import hashlib
import os
import stat
import struct
import sys
from collections.abc import Set
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import BinaryIO

from msgspec import DecodeError, Struct, msgpack, structs

from assistant.config.paths import private
from assistant.system.undo.entries import (
    SMALL_FILE,
    Change,
    Child,
    Entry,
    Place,
    compare,
    copy,
    digest_of,
    entry_at,
    is_direct,
    walk,
)

_LENGTHS = struct.Struct("<II")


class Begun(Struct, tag=True, array_like=True):
    label: str
    message_id: int


class Seen(Struct, tag=True, array_like=True):
    """What was at a path before the action."""

    path: bytes
    entry: Entry | None


class Kept(Struct, tag=True, array_like=True):
    """A file's contents: after this note if they are small, and else in `kept/`."""

    entry: Entry
    inline: bool = False
    linked: bool = False
    """It is only a second name for the file, which outlasts deleting it but not writing to it."""


class Watched(Struct, tag=True, array_like=True):
    """Anything in the folder may change unannounced."""

    folder: bytes
    skipped: set[bytes]
    closed: set[str]
    """The nodes of folders that were not entered."""


Note = Begun | Seen | Kept | Watched


class Log:
    def __init__(self, folder: Path, file: BinaryIO | None) -> None:
        """Reads what the file holds already. With no file, notes are kept in memory and contents not at all."""
        self.begun = Begun("", 0)
        self.seen: dict[bytes, Entry | None] = {}
        self.originals: set[str] = set()
        self.kept: dict[str, Kept] = {}
        self._watched: Watched | None = None
        self._spans: dict[str, tuple[int, int]] = {}
        self._folder, self._file = folder, file
        if file:
            self._replay(file)

    def add(self, note: Note, contents: bytes = b"") -> None:
        end = 0
        if self._file:
            encoded = msgpack.encode(note)
            left = memoryview(_LENGTHS.pack(len(encoded), len(contents)) + encoded + contents)
            while left:
                left = left[self._file.write(left) :]
            end = self._file.tell()
        self._take(note, end - len(contents), len(contents))

    def link(self, path: bytes, entry: Entry) -> bool:
        """Keep the file under a second name, which takes no time or room, if it is on the journal's disk."""
        if not self._file or entry.is_link:
            return False
        try:
            os.link(path, self._own_file(entry.node))
        except OSError:
            return False
        self.add(Kept(entry, linked=True))
        return True

    def copy(self, path: bytes, entry: Entry) -> None:
        if not self._file:
            return None
        if entry.is_link:
            return self.add(Kept(entry, inline=True), os.readlink(path))
        if entry.size <= SMALL_FILE:
            with open(path, "rb", buffering=0) as file:
                return self.add(Kept(entry, inline=True), file.read())
        if not self.clone(path, entry):
            copy(path, self._own_file(entry.node), self._own_file("draft"))
            self.add(Kept(entry))
        return None

    def clone(self, path: bytes, entry: Entry) -> bool:
        """A copy that takes no time or room, which a Mac's own disk can make."""
        if sys.platform == "darwin" and self._file:
            import ctypes

            if ctypes.CDLL(None).clonefile(path, self._own_file(entry.node), 0) == 0:
                self.add(Kept(entry))
                return True
        return False

    def sync(self) -> None:
        if self._file:
            os.fsync(self._file.fileno())

    def changes(self) -> list[Change]:
        before = {path: entry for path, entry in self.seen.items() if entry}
        after = self._entries_now()

        def same(old: bytes, new: bytes) -> bool:
            was, now, kept = before[old], after[new], self.kept.get(before[old].node)
            if was == now or was.is_link != now.is_link:
                return was == now
            if kept and not kept.linked:
                return kept.entry.size == now.size and self._digest(kept) == digest_of(new)
            # Where writes are announced, a file that was never copied was not written to.
            return was.identity == now.identity if self._watched else was.node == now.node

        return compare(before, after, same)

    def put(self, place: Place, slot: bytes) -> Place | None:
        """Lay the place's old contents at the slot. None if there are none."""
        if not (kept := self.kept.get(place.entry.node)):
            return None
        entry, source = structs.replace(kept.entry, mode=place.entry.mode), self._own_file(place.entry.node)
        if kept.inline:
            lay(slot, entry, self._contents(kept))
        elif kept.linked and self._watched and not entry.is_at(source):
            return None
        else:
            try:
                os.link(source, slot)
            except OSError:
                copy(source, slot, self._own_file("draft"))
            os.chmod(slot, stat.S_IMODE(entry.mode))
        return Place(place.path, entry)

    def _entries_now(self) -> dict[bytes, Entry]:
        if watched := self._watched:
            return entries_in(watched.folder, watched.skipped, watched.closed)
        direct = cache(is_direct)
        return {path: entry for path in self.seen if direct(os.path.dirname(path)) and (entry := entry_at(path))}

    def _replay(self, file: BinaryIO) -> None:
        """The last note may have been cut short, and then what it announced never happened."""
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        with suppress(struct.error, DecodeError):
            while True:
                length, contents = _LENGTHS.unpack(file.read(_LENGTHS.size))
                note, start = _DECODER.decode(file.read(length)), file.tell()
                if file.seek(start + contents) > size:
                    return
                self._take(note, start, contents)

    def _take(self, note: Note, start: int, length: int) -> None:
        match note:
            case Begun():
                self.begun = note
            case Seen(path, entry):
                self.seen[path] = entry
                self.originals.update([entry.node] if entry else [])
            case Kept(entry):
                self.kept[entry.node], self._spans[entry.node] = note, (start, length)
            case Watched():
                self._watched = note

    def _contents(self, kept: Kept) -> bytes:
        assert self._file
        start, length = self._spans[kept.entry.node]
        self._file.seek(start)
        return self._file.read(length)

    def _digest(self, kept: Kept) -> str:
        if kept.inline:
            return hashlib.sha256(self._contents(kept)).hexdigest()
        return digest_of(self._own_file(kept.entry.node))

    def _own_file(self, name: str) -> bytes:
        return os.path.join(self._kept_folder, name.encode())

    @cached_property
    def _kept_folder(self) -> bytes:
        return os.fsencode(private(self._folder / "kept"))


_DECODER: msgpack.Decoder[Note] = msgpack.Decoder(Note)


def entries_in(folder: bytes, skipped: Set[bytes], closed: set[str], most: int | None = None) -> dict[bytes, Entry]:
    """All but what is skipped or in a closed folder. Folders that are reached after the most are added to `closed`."""
    entries: dict[bytes, Entry] = {}

    def enters(child: Child) -> bool:
        if (entry := entries.get(child.path)) and most is not None and len(entries) > most:
            closed.add(entry.node)
        return entry is not None and entry.node not in closed

    for child in walk(folder, enters):
        if child.path not in skipped and (entry := entry_at(child.path)):
            entries[child.path] = entry
    return entries


def lay(path: bytes, entry: Entry, contents: bytes) -> None:
    """Make a file or link like the entry."""
    if entry.is_link:
        return os.symlink(contents, path)
    with open(path, "xb") as file:
        file.write(contents)
    os.utime(path, ns=(entry.modified, entry.modified))
    return os.chmod(path, stat.S_IMODE(entry.mode))
