"""Making a write to known paths undoable."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from assistant.core.turn import Turn
from assistant.phrases import say
from assistant.system.typed_paths import short_path
from assistant.system.undo import journal
from assistant.system.undo.entries import LARGEST_COPY, Entry, content_of, entry_at

_MOST_NAMED = 5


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
    before = _entries(watched)
    contents = {path: content_of(path, entry) for path, entry in before.items()}
    try:
        yield
    finally:
        journal.add(label, turn.message_id, journal.compare(before, _entries(watched), contents.get), contents.get)


def listed(paths: Sequence[bytes], folder: Path) -> str:
    """The first few paths as the user would write them from the folder."""
    shown = [short_path(Path(path.decode(errors="replace")), folder) for path in paths[:_MOST_NAMED]]
    names = ", ".join(shown)
    return say("undo.and_more", names=names, count=len(paths) - len(shown)) if len(paths) > len(shown) else names


def _entries(paths: list[bytes]) -> dict[bytes, Entry]:
    return {path: entry for path in paths if (entry := entry_at(path))}
