"""Making an action undoable. Nothing may change until it has been written down, and its contents kept."""

import os
from collections.abc import Iterable, Iterator, Set
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.phrases import say
from assistant.system.undo import journal
from assistant.system.undo.entries import Change, Entry, entry_at, listed, walk
from assistant.system.undo.journal import Action, Record
from assistant.system.undo.log import Begun, Log, Seen, Watched, entries_in

MOST_ENTRIES = 100_000
MOST_COPIED_BYTES = 2**30


class Survey:
    """A whole folder, for an action that will not announce what it changes."""

    def __init__(self, folder: Path, skipped: Set[Path] = frozenset()) -> None:
        self.watched = Watched(os.fsencode(folder), set(map(os.fsencode, skipped)), set())
        self.entries = entries_in(self.watched.folder, self.watched.skipped, self.watched.closed, MOST_ENTRIES)
        self.unentered = [path for path, entry in self.entries.items() if entry.node in self.watched.closed]
        self.uncopied: set[bytes] = set()
        room = MOST_COPIED_BYTES
        # Small files come first in the allowance, as they are mostly what people wrote.
        for path, entry in sorted(self.entries.items(), key=lambda each: each[1].size):
            if not (entry.is_folder or entry.is_link):
                room -= entry.size
                self.uncopied.update([path] if room < 0 or not os.access(path, os.R_OK) else [])

    def warnings(self, folder: Path) -> tuple[str, ...]:
        gaps = (("journal.no_copy", sorted(self.uncopied)), ("journal.unwatched", self.unentered))
        return tuple(say(key, names=listed(paths, folder)) for key, paths in gaps if paths)


class Recording:
    """Within the block, call a `before_...` method ahead of each change. If it raises, the change must not be made."""

    def __init__(self, turn: Turn, label: str) -> None:
        self.changes: list[Change] = []
        self.lost: list[bytes] = []
        """These two are known once the block has ended."""
        self.action: Action | None = None
        self.failure: Failure | None = None
        self._begun, self._private = Begun(label, turn.message_id), turn.private
        self._log: Log | None = None
        self._open = ExitStack()

    def __enter__(self) -> Recording:
        return self

    def __exit__(self, *_: object) -> None:
        """If the disk is too full to settle the action, its log stays, and is settled later."""
        with suppress(OSError):
            with self._open:
                self.changes = self._log.changes() if self._log else []
                if self.action and self._log and self.changes and not self._private:
                    self.lost = self.action.settle(self._begun, self.changes, self._log.put).lost
            if self.action and self.changes:
                self.action.drop_drafts()
            elif self.action:
                self.action.delete()
                self.action = None

    @property
    def undoable(self) -> bool:
        """All that it changed can be taken back."""
        return not self.changes or bool(self.action and self.action.settled and not (self._private or self.lost))

    def before_touching(self, path: bytes) -> None:
        """For making something, or changing its mode or time."""
        with self._noting() as log:
            _see(log, path)

    def before_writing(self, path: bytes) -> None:
        with self._noting() as log:
            if (entry := _original(log, path)) and (entry.node not in log.kept or log.kept[entry.node].linked):
                log.copy(path, entry)

    def before_removing(self, path: bytes) -> None:
        with self._noting() as log:
            entry = _original(log, path)
            # A file with other names could still be written to by those.
            if entry and entry.node not in log.kept and not (os.lstat(path).st_nlink == 1 and log.link(path, entry)):
                log.copy(path, entry)

    def before_moving(self, source: bytes, target: bytes) -> None:
        self.before_removing(target)
        with self._noting() as log:
            _see(log, source)
            for child in walk(source) if not os.path.islink(source) else ():
                _see(log, child.path)
                _see(log, target + child.path.removeprefix(source))

    def before_anything(self, survey: Survey) -> None:
        with self._noting() as log:
            for path, entry in survey.entries.items():
                log.add(Seen(path, entry))
                if path in survey.uncopied:
                    if not log.clone(path, entry):
                        log.link(path, entry)
                elif not entry.is_folder:
                    with suppress(FileNotFoundError):  # Someone else has removed it meanwhile.
                        log.copy(path, entry)
            log.add(survey.watched)  # Last, or what a kill had kept from being seen would pass for new.
        self.sync()

    def sync(self) -> None:
        with self._noting() as log:
            log.sync()

    @contextmanager
    def _noting(self) -> Iterator[Log]:
        """After one failure the log may end in half a note, so nothing more is allowed."""
        if self.failure:
            raise self.failure
        try:
            self._log = self._log or self._begin()
            yield self._log
        except OSError as error:
            self.failure = Failure(say("journal.cannot_keep", folder=journal.journal_folder(), reason=error.strerror))
            raise self.failure from None

    def _begin(self) -> Log:
        with suppress(OSError):
            journal.tidy()
        if self._private:
            if journal.actions():
                self.action = Action.begin()
                self.action.save(Record(private=True))
            return Log(Path(), None)
        self.action = Action.begin()
        log = self._open.enter_context(self.action.open_log())
        log.add(self._begun)
        return log


def undo_warnings(turn: Turn) -> tuple[str, ...]:
    """What an approval must say beforehand about a write."""
    return (say("journal.private"),) if turn.private else ()


@contextmanager
def recording(turn: Turn, label: str, paths: Iterable[Path]) -> Iterator[None]:
    """What the block does to these files, and the folders that it makes for them, becomes one undoable action."""
    with Recording(turn, label) as action:
        for file in ((turn.folder / path).resolve() for path in paths):
            action.before_writing(os.fsencode(file))
            for folder in file.parents:
                if not folder.exists():
                    action.before_touching(os.fsencode(folder))
        action.sync()
        yield


def _see(log: Log, path: bytes) -> Entry | None:
    """What is at the path now."""
    entry = entry_at(path)
    if path not in log.seen:
        log.add(Seen(path, entry))
    return entry


def _original(log: Log, path: bytes) -> Entry | None:
    """The file at the path, unless the action itself made it."""
    entry = _see(log, path)
    return entry if entry and not entry.is_folder and entry.node in log.originals else None
