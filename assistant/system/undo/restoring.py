"""Taking back the last action."""

import os
import shutil
import stat
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec import Struct

from assistant.core.messages import new_id
from assistant.errors import Refused
from assistant.phrases import say
from assistant.system.undo import journal
from assistant.system.undo.entries import Entry, as_path, content_of, entry_at, fingerprint
from assistant.system.undo.journal import Change
from assistant.system.undo.pack import Pack
from assistant.system.undo.recording import listed


class Undone(Struct, frozen=True):
    report: str
    message_id: int = 0


def undo_last(folder: Path, *, keep_edits: bool = False) -> Undone:
    """Restore the last action's files, and say what was done, naming them as seen from the folder.

    If any has been edited since, nothing is touched, unless `keep_edits` says to restore the others.
    """
    if not (found := journal.latest()):
        return Undone(say("undo.nothing"))
    action, record = found
    kept = set(record.kept)
    pending, edited = _sort_out([each for each in record.changes if not each.lost and each.path not in kept])
    if edited and not keep_edits:
        raise Refused(say("undo.edited_since", names=listed(edited, folder)))
    with Pack(action / "contents") as pack:
        _restore(pending, pack)
    shutil.rmtree(action)
    lines = [say("undo.undone", label=record.label)]
    for key, paths in (
        ("undo.restored", [each.path for each in pending if each.before]),
        ("undo.removed", [each.path for each in pending if not each.before and not os.path.lexists(each.path)]),
        ("undo.left_edited", edited),
        ("undo.lost", [each.path for each in record.changes if each.lost]),
        ("undo.left_made", record.kept),
    ):
        if paths:
            lines.append(say(key, names=listed(paths, folder)))
    return Undone("\n".join(lines), record.message_id)


def _sort_out(changes: list[Change]) -> tuple[list[Change], list[bytes]]:
    """The changes to take back, and the paths that someone has changed since."""
    is_direct = cache(lambda folder: os.path.realpath(folder) == folder)
    pending: dict[bytes, Change] = {}
    edited = []
    for change in changes:
        parent = os.fsencode(as_path(change.path).parent)
        entry = entry_at(change.path) if is_direct(parent) else None
        now = fingerprint(entry, content_of(change.path, entry) if entry else None)
        if now == change.old_print:
            continue
        # Writing through a link that has since taken a folder's place would land somewhere else.
        if now == change.new_print and (is_direct(parent) or parent in pending):
            pending[change.path] = change
        else:
            edited.append(change.path)
    return [each for each in pending.values() if not each.moved_to or each.moved_to in pending], edited


def _restore(changes: list[Change], pack: Pack) -> None:
    moved = {each.moved_to for each in changes}
    for change in changes:
        if change.after and not change.after.is_folder and not change.saved and change.path not in moved:
            as_path(change.path).unlink()
    for change in changes:
        path = as_path(change.path)
        if change.before and change.before.is_folder:
            path.mkdir(parents=True, exist_ok=True)
            path.chmod(stat.S_IRWXU)
        elif change.moved_to:
            path.parent.mkdir(parents=True, exist_ok=True)
            as_path(change.moved_to).rename(path)
    for change in reversed(changes):
        path = as_path(change.path)
        if change.before and change.before.is_folder:
            path.chmod(stat.S_IMODE(change.before.mode))
            continue
        if change.after and change.after.is_folder:
            with suppress(OSError):  # It holds something that came later.
                path.rmdir()
        if change.before and change.saved:
            _put_back(path, change.before, pack.read(change.saved))


def _put_back(path: Path, entry: Entry, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".undo-{new_id()}")
    try:
        if entry.is_link:
            draft.symlink_to(os.fsdecode(content))
        else:
            draft.touch(0o600)
            draft.write_bytes(content)
            draft.chmod(stat.S_IMODE(entry.mode))
            os.utime(draft, ns=(entry.modified, entry.modified))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
