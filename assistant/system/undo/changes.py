"""What an action changed, found by comparing what was at each path before and after it."""

# ruff: noqa: PTH

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from assistant.phrases import say
from assistant.system.typed_paths import short_path
from assistant.system.undo.entries import Entry

_MOST_NAMED = 5
_WITHIN_GIT = re.compile(rb"(?<=[/\\]\.git)[/\\].*", re.DOTALL)

Entries = Mapping[bytes, Entry]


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

    def reversed(self) -> "Change":
        return Change(self.new, self.old, self.moved, self.twin)


def compare(before: Entries, after: Entries, same: Callable[[bytes, bytes], bool]) -> list[Change]:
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
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for change in changes:
        place = change.new or change.old
        assert place
        path = _WITHIN_GIT.sub(b"", place.path)
        if path != place.path or (change.old and change.new and not change.moved) or (change.new and change.twin):
            names["restored" if undoing else "changed"][_shown(path, folder)] = None
        elif change.old and change.new:
            names["moved"][f"{_shown(change.old.path, folder)} → {_shown(path, folder)}"] = None
        elif change.new:
            names["restored" if undoing else "made"][_shown(path, folder)] = None
        elif not change.twin:
            names["removed" if undoing else "deleted"][_shown(path, folder)] = None
    for kind in ("made", "changed", "restored", "moved", "deleted", "removed"):
        if names[kind]:
            yield say(f"undo.{kind}", names=_first_few(sorted(names[kind])))


def listed(paths: Iterable[bytes], folder: Path) -> str:
    """The first few paths as the user would write them from the folder."""
    return _first_few([_shown(path, folder) for path in paths])


def _moved_folders(before: Entries, after: Entries) -> dict[bytes, bytes]:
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


def _shown(path: bytes, folder: Path) -> str:
    return short_path(Path(path.decode(errors="replace")), folder)


def _first_few(names: Sequence[str]) -> str:
    shown = ", ".join(names[:_MOST_NAMED])
    return say("undo.and_more", names=shown, count=len(names) - _MOST_NAMED) if len(names) > _MOST_NAMED else shown
