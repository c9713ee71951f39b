"""Which files of a folder are searched."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from assistant.features.files.access import GENERATED
from assistant.system.secret_files import SECRET_NAME, is_secret

_Rules = tuple[int, Any]
"""A `.gitignore`, after the length of its folder's path."""


def searchable(root: Path) -> Iterator[tuple[str, str]]:
    """Each file's path, and a stamp that changes when it does. Not links, nor what is hidden, ignored or secret."""
    waiting = [(str(root), _inherited(root))]
    while waiting:
        folder, rules = waiting.pop()
        rules = [*rules, *_rules_in(folder)]
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith((".", "~$")) or SECRET_NAME.fullmatch(entry.name):
                    continue
                with suppress(OSError):
                    if entry.is_file(follow_symlinks=False) and not (rules and _is_ignored(entry.path, rules)):
                        status = entry.stat()
                        yield entry.path, f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"
                    elif entry.is_dir(follow_symlinks=False) and _is_entered(entry.path, root, rules):
                        waiting.append((entry.path, rules))


def _is_entered(folder: str, root: Path, rules: Sequence[_Rules]) -> bool:
    return not (Path(folder).name in GENERATED or _is_ignored(f"{folder}/", rules) or is_secret(Path(folder), root))


def _inherited(root: Path) -> list[_Rules]:
    """From above it in its repository. A folder that they ignore was asked for by name, so then none apply."""
    top = next((each for each in (root, *root.parents) if os.path.lexists(each / ".git")), root)
    rules = [each for folder in reversed(root.parents) if folder.is_relative_to(top) for each in _rules_in(str(folder))]
    return [] if _is_ignored(f"{root}/", rules) else rules


def _rules_in(folder: str) -> list[_Rules]:
    with suppress(OSError, ValueError):
        if (file := Path(folder, ".gitignore")).is_file():
            from pathspec import GitIgnoreSpec

            return [(len(folder), GitIgnoreSpec.from_lines(file.read_text("utf-8-sig", "replace").splitlines()))]
    return []


def _is_ignored(path: str, rules: Sequence[_Rules]) -> bool:
    """The nearest file that has a say decides."""
    verdicts = (spec.check_file(path[start:].lstrip(os.sep)).include for start, spec in reversed(rules))
    return bool(next((each for each in verdicts if each is not None), False))
