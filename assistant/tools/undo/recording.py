"""Making an action undoable: a write to known paths, or code that may touch anything in a folder."""

import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from assistant.core.turn import Turn
from assistant.phrases import say
from assistant.tools.undo import journal
from assistant.tools.undo.copies import copies, uncopied
from assistant.tools.undo.entries import LARGEST_COPY, Entry, as_path, content_of, entry_at
from assistant.tools.undo.journal import Change
from assistant.tools.undo.survey import Survey

ONE_ACTION_AT_A_TIME = threading.RLock()
"""Steps that ran together would each take the other's changes for their own."""

_MOST_NAMED = 5
_CLOCK_SLACK_NS = 20_000_000  # Files are stamped by a coarser clock than ours.


def undo_warnings(turn: Turn, paths: Iterable[Path]) -> tuple[str, ...]:
    """What an approval must say beforehand about writing to these paths."""
    if turn.private:
        return (say("undo.private"),)
    large = [os.fsencode(path) for path in paths if path.is_file() and path.stat().st_size > LARGEST_COPY]
    return (say("undo.no_copy", names=listed(large, turn.folder)),) if large else ()


@contextmanager
def recording(turn: Turn, label: str, paths: Iterable[Path]) -> Iterator[None]:
    """What the block does to these files, and the folders that it makes for them, becomes one undoable action."""
    if turn.private:
        yield
        return
    files = [(turn.folder / path).resolve() for path in paths]
    watched = [os.fsencode(each) for file in files for each in (file, *file.parents)]
    with ONE_ACTION_AT_A_TIME:
        before = _entries(watched)
        contents = {path: content_of(path, entry) for path, entry in before.items()}
        try:
            yield
        finally:
            journal.add(label, turn.message_id, journal.compare(before, _entries(watched), contents.get), contents.get)


def folder_warnings(turn: Turn, survey: Survey) -> tuple[str, ...]:
    """What an approval must say beforehand about running code in the surveyed folder."""
    if turn.private:
        return (say("undo.private"),)
    gaps = (("undo.no_copy", uncopied(survey)), ("undo.unwatched", survey.unseen))
    return tuple(say(key, names=listed(paths, turn.folder)) for key, paths in gaps if paths)


@contextmanager
def recording_folder(turn: Turn, label: str, survey: Survey) -> Iterator[list[Change]]:
    """What the block does in the folder becomes one undoable action. The list is filled in when it ends."""
    changes: list[Change] = []
    with nullcontext(lambda path: None) if turn.private else copies(survey) as old_content:
        started = time.time_ns() - _CLOCK_SLACK_NS
        try:
            yield changes
        finally:
            changes += journal.compare(survey.entries, survey.again(), old_content)
            if not turn.private:
                changes[:] = journal.add(
                    label, turn.message_id, changes, old_content, strangers_before=started if survey.unseen else 0
                )


def listed(paths: Sequence[bytes], folder: Path) -> str:
    """The first few paths as the user would write them from the folder."""
    shown = [as_path(path) for path in paths[:_MOST_NAMED]]
    inside = folder.resolve()
    names = ", ".join(str(path.relative_to(inside) if inside in path.parents else path) for path in shown)
    names = os.fsencode(names).decode(errors="replace")
    return say("undo.and_more", names=names, count=len(paths) - len(shown)) if len(paths) > len(shown) else names


def _entries(paths: list[bytes]) -> dict[bytes, Entry]:
    return {path: entry for path in paths if (entry := entry_at(path))}
