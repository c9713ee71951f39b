"""Making code undoable, which may touch anything in a folder."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec import structs

from assistant.core.turn import Turn
from assistant.phrases import say
from assistant.system.undo import journal
from assistant.system.undo.copies import copies, uncopied
from assistant.system.undo.journal import Change
from assistant.system.undo.recording import listed
from assistant.system.undo.survey import Survey

_CLOCK_SLACK_NS = 20_000_000  # Files are stamped by a coarser clock than ours.


class _Watch:
    """Nothing tells which of several overlapping runs changed a file, so together they make one action."""

    def __init__(self, turn: Turn, survey: Survey) -> None:
        self.labels: list[str] = []
        self.running = 0
        self._turn = turn
        self._survey = survey
        self._open = ExitStack()
        self._old_content: Callable[[bytes], bytes | None] = (
            (lambda path: None) if turn.private else self._open.enter_context(copies(survey))
        )
        self._started = time.time_ns() - _CLOCK_SLACK_NS

    def changes(self) -> list[Change]:
        return journal.compare(self._survey.entries, self._survey.again(), self._old_content)

    def close(self, changes: list[Change]) -> None:
        with self._open:
            if not self._turn.private:
                label, since = ", ".join(dict.fromkeys(self.labels)), self._started if self._survey.unseen else 0
                journal.add(label, self._turn.message_id, changes, self._old_content, strangers_before=since)


_lock = threading.Lock()
_watches: dict[Path, _Watch] = {}
_last_ended: dict[Path, float] = {}


def folder_warnings(turn: Turn, survey: Survey) -> tuple[str, ...]:
    """What an approval must say beforehand about running code in the surveyed folder."""
    if turn.private:
        return (say("undo.private"),)
    gaps = (("undo.no_copy", uncopied(survey)), ("undo.unwatched", survey.unseen))
    return tuple(say(key, names=listed(paths, turn.folder)) for key, paths in gaps if paths)


@contextmanager
def recording_folder(turn: Turn, label: str, survey: Survey) -> Iterator[list[Change]]:
    """What the block does in the folder becomes undoable. The list is filled with its changes when it ends."""
    folder = survey.folder
    with _lock:
        if survey.taken < _last_ended.get(folder, 0):
            survey = structs.replace(survey, entries=survey.again())
        watch = _watches[folder] = _watches.get(folder) or _Watch(turn, survey)
        watch.labels.append(label)
        watch.running += 1
    own: list[Change] = []
    try:
        yield own
    finally:
        with _lock:
            watch.running -= 1
            _last_ended[folder] = time.monotonic()
            if not watch.running:
                del _watches[folder]
            changes = watch.changes()
            own += [each for each in changes if survey.entries.get(each.path) != each.after]
            if not watch.running:
                watch.close(changes)
