"""Everything in a folder, found without reading any file."""

import os
import time
from collections import deque
from collections.abc import Callable, Set
from itertools import islice
from pathlib import Path

from msgspec import Struct, field

from assistant.system.undo.entries import Entry, entry_of

MOST_ENTRIES = 100_000

Skips = Callable[["os.DirEntry[bytes]"], bool]


class Survey(Struct, frozen=True):
    folder: Path
    entries: dict[bytes, Entry]
    """Shallowest first."""
    repositories: list[bytes]
    """Each `.git`. They are not entered."""
    unseen: list[bytes]
    """Folders that were not entered, because they are unreadable or the limit was reached."""
    skipped: set[bytes]
    """What is left out of all of these."""
    taken: float = field(default_factory=time.monotonic)

    def again(self) -> dict[bytes, Entry]:
        """What is in the same places now, and in any new folder."""
        skipped = self.skipped.union(self.repositories)
        return _walk(self.folder, skipped, frozenset(self.unseen), None, lambda child: False).entries


def survey(folder: Path, skipped: Set[Path] = frozenset(), skips: Skips = lambda child: False) -> Survey:
    return _walk(folder, set(map(os.fsencode, skipped)), frozenset(), MOST_ENTRIES, skips)


def _walk(root: Path, skipped: set[bytes], closed: Set[bytes], most: int | None, skips: Skips) -> Survey:
    found = Survey(root, {}, [], [], skipped)
    waiting = deque([os.fsencode(root)])
    while waiting:
        folder = waiting.popleft()
        children = None if folder in closed else _children(folder, most and most - len(found.entries))
        if children is None:
            found.unseen.append(folder)
            continue
        for child in children:
            if child.path in skipped or skips(child):
                skipped.add(child.path)
                continue
            if most and child.name == b".git" and not child.is_symlink():
                found.repositories.append(child.path)
                continue
            try:
                entry = found.entries[child.path] = entry_of(child.stat(follow_symlinks=False))
            except OSError:
                continue
            if entry.is_folder:
                waiting.append(child.path)
    return found


def _children(folder: bytes, room: int | None) -> list[os.DirEntry[bytes]] | None:
    """None if the folder cannot be listed or holds more than there is room for."""
    try:
        with os.scandir(folder) as listing:
            children = list(islice(listing, None if room is None else room + 1))
    except OSError:
        return None
    return children if room is None or len(children) <= room else None
