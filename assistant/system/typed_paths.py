"""Paths as people type, paste and drag them into a terminal."""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

_QUOTES = ("''", '""', "``", "“”", "‘’")


def find_path(typed: str, folder: Path) -> Path | None:
    """The existing path that the text stands for: as it is, else without quotes and escapes, else nearly so."""
    paths = [spelled_path(form, folder) for form in _forms(typed) if form]
    # Unlike `Path.exists`, this is simply false for a name that is too long.
    exact = (path for path in paths if os.path.lexists(path))
    return next(exact, None) or next(filter(None, map(_only_lookalike, paths)), None)


def spelled_path(text: str, folder: Path) -> Path:
    """The absolute path, whether or not it exists."""
    return folder / os.path.expanduser(text)  # noqa: PTH111 - `Path` raises for a name such as "~$draft.docx".


def real_path(path: Path) -> Path:
    """Where the path leads. Unlike `Path.resolve`, a loop of links does not raise."""
    return Path(os.path.realpath(path))


def short_path(path: Path, folder: Path) -> str:
    """The path as the user would write it."""
    for root, prefix in ((folder, ""), (real_path(folder), ""), (Path.home(), "~/")):
        if path.is_relative_to(root):
            return prefix + path.relative_to(root).as_posix()
    return str(path)


def _forms(typed: str) -> Iterator[str]:
    yield typed
    text = typed.strip()
    yield text
    text = text.removeprefix("@")
    if len(text) > 2 and text[0] + text[-1] in _QUOTES:
        text = text[1:-1].replace("'\\''", "'")
    yield text
    if text.startswith("file://"):
        with suppress(ValueError):
            yield re.sub(r"^/(?=[A-Za-z]:)", "", unquote(urlsplit(text).path))
    # A backslash before a letter or digit is a Windows separator, not an escape.
    yield re.sub(r"\\(\W)", r"\1", text)


def _only_lookalike(path: Path) -> Path | None:
    """macOS puts a narrow space in the names of screenshots, and nobody types that."""
    with suppress(OSError, ValueError):
        wanted = _folded(path.name)
        matches = [each for each in path.parent.iterdir() if _folded(each.name) == wanted]
        if len(matches) == 1:
            return matches[0]
    return None


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
