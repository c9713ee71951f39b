"""A stand-in for a folder that code may not write to. What is new in it afterwards is brought into the real one."""

# With a Path for each entry, a folder of 50,000 files would take seconds.
# ruff: noqa: PTH102, PTH120, PTH211

import os
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from assistant.system.sandbox.rules import Rules
from assistant.system.undo.entries import Entry, as_path, entry_at
from assistant.system.undo.survey import Survey

_MOST_COPIES = 1000
_MOST_COPIED_BYTES = 32 * 2**20
_MOST_ENTRIES = 3000


class Stage:
    def __init__(self, real: Path, rules: Rules) -> None:
        self.path = rules.scratch / "stage"
        self.path.mkdir()
        self.linked = False
        """Some of the folder did not fit, and is there as links."""
        self._root, self._real = os.fsencode(self.path), os.fsencode(real)
        self._home = rules.home
        self._laid: dict[bytes, Entry | None] = {}

    def mirror(self, survey: Survey) -> None:
        """Lay out the folder's contents. Copies behave best, as `find` and `grep` pass over links, but take time."""
        parents = {path: path.rpartition(b"/")[0] for path in (*survey.entries, *survey.repositories)}
        sizes = Counter(parents.values()) + Counter(dict.fromkeys(survey.unseen, _MOST_ENTRIES))
        copies, room, places = _MOST_COPIES, _MOST_COPIED_BYTES, _MOST_ENTRIES - sizes[self._real]
        opened = {self._real}
        for real, parent in parents.items():
            if parent not in opened:
                continue
            staged, entry = self._root + real.removeprefix(self._real), survey.entries.get(real)
            if entry is None or entry.is_link or not (entry.is_folder or entry.has_content):
                os.symlink(real, staged)
            elif entry.is_folder and sizes[real] < places:
                places -= sizes[real]
                os.mkdir(staged)
                opened.add(real)
            elif not entry.is_folder and copies and entry.size <= room and os.access(real, os.R_OK):
                copies, room = copies - 1, room - entry.size
                shutil.copy2(os.fsdecode(real), os.fsdecode(staged))
            else:
                os.symlink(real, staged)
                self.linked = True
            self._laid[staged] = entry_at(staged)

    def bring_in(self) -> list[Path]:
        """Move what is new into the real folder, and give the real paths of all other changes."""
        altered = {path for path, entry in self._laid.items() if entry_at(path) != entry}
        refused = [path for path in self._new(altered) if not self._move_in(as_path(path), self._target(path))]
        return [self._target(path) for path in (*altered, *refused)]

    def _target(self, staged: bytes) -> Path:
        return as_path(self._real + staged.removeprefix(self._root))

    def _new(self, altered: set[bytes]) -> Iterator[bytes]:
        """Only from folders that are still the ones laid out, since a link in one's place could lead anywhere."""
        intact = {self._root}
        for path, entry in self._laid.items():
            if entry and entry.is_folder and path not in altered and os.path.dirname(path) in intact:
                intact.add(path)
        for folder in intact:
            yield from [each.path for each in os.scandir(folder) if each.path not in self._laid]

    def _move_in(self, staged: Path, target: Path) -> bool:
        if os.path.lexists(target):
            return not written_files(staged)  # Mount points leave empty files and folders.
        if target.parent == self._home and target.name.startswith("."):
            return False
        try:
            shutil.move(staged, target)
        except OSError:
            return False
        return True


def written_files(path: Path) -> list[Path]:
    """The files at or below the path that hold anything."""
    found = [path] if path.is_symlink() or not path.is_dir() else path.rglob("*")
    return [each for each in found if not each.is_symlink() and each.is_file() and each.stat().st_size]
