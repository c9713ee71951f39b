"""Undo and redo. Both only move things: first out of the folder and into the journal, and then the other way."""

import os
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path

from filelock import FileLock
from msgspec import Struct, msgpack, structs

from assistant.config.paths import private
from assistant.errors import Failure, Refused
from assistant.phrases import say
from assistant.system.paths import write_atomically
from assistant.system.undo import journal
from assistant.system.undo.entries import Change, Place, described, digest_of, entry_at, is_direct, listed, move
from assistant.system.undo.journal import Action

_INDEX = os.fsencode(Path(os.sep, ".git", "index"))  # Git rewrites it whenever it looks at the folder.

Steps = Mapping[int, Change]
"""Changes to make, each from `old` to `new`, by their number in the record."""


class Undone(Struct, frozen=True):
    report: str
    message_id: int = 0


class _State(Struct, frozen=True):
    undone_at: int = 0
    """0 for an action that is in force, or is being redone."""
    reverted: frozenset[int] = frozenset()
    under_way: frozenset[int] | None = None
    """The changes being made. Whoever finds them here finishes the job."""
    cleared: bool = False
    """All that had to leave has left."""


def undo_last(folder: Path, *, keep_edits: bool = False, redo: bool = False) -> Undone:
    """Take back the last action, or redo the last one taken back, and say what was done, as seen from the folder.

    If any of its files has been edited since, nothing is touched, unless `keep_edits` says to go on with the others.
    """
    with _journal_held():
        journal.tidy()
        states = {action: _state_of(action) for action in journal.actions() if action.settled}
        for action, state in states.items():
            if state.under_way is not None:
                finished = _finish(action, state, folder)
                if redo != bool(state.undone_at):
                    return finished
                states[action] = _state_of(action)
        fitting = [action for action, state in states.items() if redo == bool(state.undone_at)]
        if not fitting:
            return Undone(say("journal.nothing_to_redo" if redo else "journal.nothing"))
        action = max(fitting, key=lambda each: states[each].undone_at)
        return _start(action, states[action], folder, keep_edits=keep_edits)


def take_back(action: Action, folder: Path) -> None:
    """Undo this action, whichever was the last."""
    with _journal_held():
        _start(action, _state_of(action), folder, keep_edits=False)


@contextmanager
def _journal_held() -> Iterator[None]:
    try:
        with FileLock(private(journal.journal_folder()) / "lock"):
            yield
    except OSError as error:
        path = os.fsdecode(error.filename or journal.journal_folder())
        raise Failure(say("journal.stopped", path=path, reason=error.strerror)) from None


def _start(action: Action, state: _State, folder: Path, *, keep_edits: bool) -> Undone:
    if action.record().private:
        action.delete()
        raise Refused(say("journal.was_private"))
    state = structs.replace(state, undone_at=0 if state.undone_at else time.time_ns())
    steps = _steps(action, state)
    possible = dict(steps)
    while hindered := _Hindrances(possible).numbers():
        possible = {number: step for number, step in possible.items() if number not in hindered}
    if len(possible) < len(steps) and not keep_edits:
        raise Refused(say("journal.edited_since", names=_names(steps, possible, folder)))
    state = _save(action, structs.replace(state, under_way=frozenset(possible)))
    return _finish(action, state, folder)


def _finish(action: Action, state: _State, folder: Path) -> Undone:
    assert state.under_way is not None
    record, undoing, wanted = action.record(), bool(state.undone_at), _steps(action, state)
    steps = {number: wanted[number] for number in state.under_way}
    mover = _Mover(action, steps)
    if not state.cleared:
        mover.take_out()
        _save(action, structs.replace(state, cleared=True))
    displaced = mover.put_in()
    _save(action, _State(state.undone_at, state.reverted ^ state.under_way))
    lines = [say("journal.undone" if undoing else "journal.redone", label=record.label)]
    lines += described([*mover.made_good()], folder, undoing=undoing)
    if displaced:
        lines.append(say("journal.displaced", names=listed(displaced, folder)))
    if len(steps) < len(wanted):
        lines.append(say("journal.left_edited", names=_names(wanted, steps, folder)))
        held = (action.slot(number) for number in wanted.keys() - steps.keys())
        if others := [*filter(os.path.lexists, held)]:
            lines.append(say("journal.other_versions", names=listed(others, folder)))
    if record.lost and undoing:
        lines.append(say("journal.lost", names=listed(record.lost, folder)))
    return Undone("\n".join(lines), record.message_id if undoing else 0)


class _Hindrances:
    """Finds the steps that someone's later work stands in the way of."""

    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self._leaving = {step.old.path: step for step in steps.values() if step.old and _travels(step)}
        self._arriving = {step.new.path: step for step in steps.values() if step.new and _travels(step)}
        self._direct = cache(is_direct)

    def numbers(self) -> set[int]:
        return {number for number, step in self._steps.items() if not (self._can_leave(step) and self._can_come(step))}

    def _can_leave(self, step: Change) -> bool:
        if not step.old:
            return True
        path = step.old.path
        now = entry_at(path) if self._direct(os.path.dirname(path)) else None
        if step.new:
            return bool(now and now.is_folder == step.old.entry.is_folder)
        twin = self._arriving.get(step.twin)
        reverted_by_hand = bool(twin and twin.new and twin.new.entry.is_at(path))
        return not now or path.endswith(_INDEX) or reverted_by_hand or step.old.entry.is_at(path)

    def _can_come(self, step: Change) -> bool:
        if not step.new or not _travels(step):
            return True
        base, spot = self._spot(step.new.path)
        if any(each in self._leaving for each in _lineage(spot) if len(each) > len(base)):
            return True
        if not self._direct(parent := os.path.dirname(spot)) or os.path.isfile(parent):
            return False
        return not os.path.lexists(spot) or (not step.old and step.new.entry.is_at(spot))

    def _spot(self, path: bytes) -> tuple[bytes, bytes]:
        """The moved folder that will hold the path, if any, and where the path's place is until that has moved."""
        for folder in _lineage(os.path.dirname(path)):
            if (step := self._arriving.get(folder)) and step.old:
                return step.old.path, step.old.path + path.removeprefix(folder)
        return b"", path


class _Mover:
    """Either half may be stopped anywhere and run again: a slot is filled exactly while its file is out."""

    def __init__(self, action: Action, steps: Steps) -> None:
        self._action, self._steps = action, steps
        self._leaving = {step.old.path: number for number, step in steps.items() if step.old and _travels(step)}
        self._arriving = {step.new.path: number for number, step in steps.items() if step.new and _travels(step)}

    def take_out(self) -> None:
        for path in sorted(step.old.path for step in self._steps.values() if step.old and step.old.entry.is_folder):
            if (folder := entry_at(path)) and folder.is_folder and ~folder.mode & stat.S_IRWXU:
                os.chmod(path, stat.S_IMODE(folder.mode) | stat.S_IRWXU)
        for path, number in sorted(self._leaving.items(), reverse=True):
            slot, now = self._slot(number), entry_at(path)
            if not now or not is_direct(os.path.dirname(path)):
                continue
            if now.is_folder and not self._steps[number].moved:
                with suppress(OSError):  # It holds something that came later.
                    os.rmdir(path)
            elif not os.path.lexists(slot):
                move(path, slot, slot + b".draft")
            elif _alike(path, slot):
                os.unlink(path)

    def put_in(self) -> list[bytes]:
        """Gives the names of what found its place taken, and was put beside it."""
        displaced = []
        for path, number in sorted(self._arriving.items()):
            slot, step = self._slot(number), self._steps[number]
            if step.new and step.new.entry.is_folder and not step.moved:
                if is_direct(os.path.dirname(path)):
                    with suppress(FileExistsError, NotADirectoryError):
                        os.makedirs(path)
            elif _alike(path, slot):
                os.unlink(slot)
            elif os.path.lexists(slot):
                free = _free_place(path)
                move(slot, free, os.path.join(os.path.dirname(free), self._parked_name(number)))
                displaced += [free] * (free != path)
        for place in sorted(self._places_with_modes(), key=lambda each: each.path, reverse=True):
            if is_direct(place.path) and os.path.isdir(place.path) == place.entry.is_folder:
                with suppress(FileNotFoundError, NotADirectoryError):
                    os.chmod(place.path, stat.S_IMODE(place.entry.mode))
        return displaced

    def made_good(self) -> Iterator[Change]:
        """The steps, but for folders that had to stay."""
        for step in self._steps.values():
            if step.new or not (step.old and step.old.entry.is_folder and os.path.isdir(step.old.path)):
                yield step

    def _places_with_modes(self) -> Iterator[Place]:
        for step in self._steps.values():
            if step.new and (step.new.entry.is_folder or (step.old and step.old.entry.mode != step.new.entry.mode)):
                yield step.new

    def _slot(self, number: int) -> bytes:
        """What only moves waits on its own disk, in the nearest folder that stays where it is."""
        step = self._steps[number]
        if not (step.old and step.moved):
            return self._action.slot(number)
        outermost = [each for each in _lineage(step.old.path) if each in self._leaving][-1]
        return os.path.join(os.path.dirname(outermost), self._parked_name(number))

    def _parked_name(self, number: int) -> bytes:
        return os.fsencode(f".undo-{self._action.folder.name}-{number}")


def _steps(action: Action, state: _State) -> Steps:
    changes = enumerate(action.record().changes)
    if state.undone_at:
        return {number: change.reversed() for number, change in changes if number not in state.reverted}
    return {number: change for number, change in changes if number in state.reverted}


def _travels(step: Change) -> bool:
    """It is more than a change of mode."""
    return step.moved or not (step.old and step.new)


def _lineage(path: bytes) -> Iterator[bytes]:
    """The path, and each folder above it."""
    yield path
    while path != (path := os.path.dirname(path)):
        yield path


def _alike(one: bytes, other: bytes) -> bool:
    """Between two disks a move is a copy and a deletion, and may have been stopped between them."""
    if not (os.path.lexists(one) and os.path.lexists(other)) or os.path.islink(one) != os.path.islink(other):
        return False
    return entry_at(one) is not None and digest_of(one) == digest_of(other) != ""


def _free_place(path: bytes) -> bytes:
    """The path, or else the nearest that takes no one else's place."""
    parent, name = os.path.split(path)
    for folder in filter(is_direct, _lineage(parent)):
        with suppress(FileExistsError, NotADirectoryError):
            os.makedirs(folder, exist_ok=True)
            break
    stem, suffix = os.path.splitext(name)
    names = (b"%s (%d)%s" % (stem[:200], number, suffix[:20]) if number > 1 else name for number in count(1))
    return next(free for each in names if not os.path.lexists(free := os.path.join(folder, each)))


def _names(steps: Steps, but: Steps, folder: Path) -> str:
    places = (step.old or step.new for number, step in steps.items() if number not in but)
    return listed(sorted({place.path for place in places if place}), folder)


def _state_of(action: Action) -> _State:
    file = action.folder / "state"
    return msgpack.decode(file.read_bytes(), type=_State) if file.exists() else _State()


def _save(action: Action, state: _State) -> _State:
    write_atomically(action.folder / "state", msgpack.encode(state))
    return state
