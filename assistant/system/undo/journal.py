"""The latest actions, each a folder that holds its changes and the contents that they replaced."""

import shutil
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import Struct, msgpack, structs

from assistant.config.paths import data_folder, private
from assistant.system.undo.entries import Entry, content_of, fingerprint
from assistant.system.undo.pack import Pack, Span

_MOST_ACTIONS = 20


class Change(Struct, frozen=True, array_like=True):
    path: bytes
    before: Entry | None
    after: Entry | None
    old_print: str
    new_print: str
    saved: Span | None = None
    moved_to: bytes = b""
    """Where a file of which there is no copy went."""
    lost: bool = False
    """It can be neither restored nor moved back."""


class Record(Struct, frozen=True):
    label: str
    message_id: int
    """The user's message that led to it, or 0."""
    changes: list[Change]
    kept: list[bytes]
    """New files that undo leaves, because they may be all that remains of something without a copy."""


def journal_folder() -> Path:
    return private(private(data_folder()) / "undo")


def compare(
    before: Mapping[bytes, Entry], after: Mapping[bytes, Entry], old_content: Callable[[bytes], bytes | None]
) -> list[Change]:
    """What differs, with each folder ahead of what it holds."""
    paths = [path for path, entry in after.items() if before.get(path) != entry] + list(before.keys() - after.keys())
    arrivals = {after[path].identity: path for path in paths if path in after and after[path].has_content}
    changes = []
    for path in sorted(paths):
        old, new = before.get(path), after.get(path)
        if old and new and structs.replace(old, touched=new.touched) == new and old_content(path) is None:
            continue
        content = old_content(path) if old else None
        prints = fingerprint(old, content), fingerprint(new, content_of(path, new) if new else None)
        moved_to = arrivals.get(old.identity, b"") if old and not new and content is None else b""
        if prints[0] != prints[1]:
            lost = bool(old and old.has_content and content is None and not moved_to)
            changes.append(Change(path, old, new, *prints, moved_to=moved_to, lost=lost))
    return changes


def add(
    label: str,
    message_id: int,
    changes: list[Change],
    old_content: Callable[[bytes], bytes | None],
    *,
    strangers_before: int = 0,
) -> None:
    """Record an action. New files last modified before `strangers_before` may have come from an unwatched folder."""
    if not changes:
        return
    folder = private(journal_folder() / "actions" / str(time.time_ns()))
    with Pack(folder / "contents") as pack:
        changes = [
            each if (content := old_content(each.path)) is None else structs.replace(each, saved=pack.add(content))
            for each in changes
        ]
    any_lost = any(each.lost for each in changes)
    moved = {each.moved_to for each in changes}
    made = [(each.path, each.after) for each in changes if each.after and each.after.has_content and not each.before]
    kept = [path for path, entry in made if path not in moved and (any_lost or entry.modified < strangers_before)]
    (folder / "draft").write_bytes(msgpack.encode(Record(label, message_id, changes, kept)))
    (folder / "draft").replace(folder / "record")
    for old in sorted(folder.parent.iterdir())[:-_MOST_ACTIONS]:
        shutil.rmtree(old, ignore_errors=True)


def latest() -> tuple[Path, Record] | None:
    file = max(journal_folder().glob("actions/*/record"), default=None)
    return (file.parent, msgpack.decode(file.read_bytes(), type=Record)) if file else None
