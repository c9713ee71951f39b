"""A stand-in for a folder that code may not write to. What is new in it afterwards is brought into the real one."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from assistant.tools.sandbox.rules import Rules
from assistant.tools.undo.entries import Entry, as_path, entry_at
from assistant.tools.undo.survey import Survey

_MOST_COPIES = 1000
_MOST_COPIED_BYTES = 32 * 2**20


class Stage:
    def __init__(self, real: Path, rules: Rules) -> None:
        self.path = rules.scratch / "stage"
        self.path.mkdir()
        self._real = real
        self._rules = rules
        self._laid: dict[Path, Entry | None] = {}
        self.linked = False
        """Some of the folder did not fit, and is there as links."""

    def mirror(self, survey: Survey) -> None:
        """Lay out the folder's contents. Copies behave best, as `find` and `grep` pass over links, but take time."""
        copies, room = _MOST_COPIES, _MOST_COPIED_BYTES
        unseen = set(survey.unseen)
        opened = {os.fsencode(self._real)}
        for name in (*survey.entries, *survey.repositories):
            if os.path.dirname(name) not in opened:  # noqa: PTH120 - a Path for each entry is too slow.
                continue
            real, entry = as_path(name), survey.entries.get(name)
            access = self._rules.paths.get(real, "write")
            staged = self.path / real.relative_to(self._real)
            copies -= 1
            fits = copies > 0 and access == "write" and name not in unseen and os.access(name, os.R_OK)
            if fits and entry and entry.is_folder:
                staged.mkdir()
                opened.add(name)
            elif fits and entry and entry.has_content and not entry.is_link and entry.size <= room:
                room -= entry.size
                shutil.copy2(real, staged)
            else:
                staged.symlink_to(real)
                self.linked |= access == "write" and entry is not None and not entry.is_link
            self._laid[staged] = entry_at(os.fsencode(staged))

    def bring_in(self) -> list[Path]:
        """Move what is new into the real folder, and give the real paths of all other changes."""
        altered = [path for path, entry in self._laid.items() if entry_at(os.fsencode(path)) != entry]
        refused = [path for path in self._new(set(altered)) if not self._move_in(path)]
        return [self._real / path.relative_to(self.path) for path in (*altered, *refused)]

    def _new(self, altered: set[Path]) -> Iterator[Path]:
        intact = {self.path}
        for path, entry in self._laid.items():
            if entry and entry.is_folder and path not in altered and path.parent in intact:
                intact.add(path)
        for folder in intact:
            yield from [path for path in folder.iterdir() if path not in self._laid]

    def _move_in(self, staged: Path) -> bool:
        target = self._real / staged.relative_to(self.path)
        if os.path.lexists(target):
            return not written_files(staged)  # Mount points leave empty files and folders.
        if target.parent == self._rules.home and target.name.startswith("."):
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
