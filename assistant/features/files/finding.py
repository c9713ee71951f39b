"""`find_files`."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path

from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.files.access import approve_reading, target_of
from assistant.phrases import say
from assistant.store.ranking import content_words
from assistant.system.typed_paths import find_path, short_path, spelled_path
from assistant.text.markdown import fenced

MOST_SEARCHED = 200_000
MOST_SHOWN = 100

_WILDCARD = re.compile(r"[*?\[{]")
_GLOB_PIECE = re.compile(r"\*\*/?|\[!?[^\]\[\\]+\]|\{[^{}]*\}|.", re.DOTALL)
_MOST_STARS = 6
_GENERATED = frozenset(("node_modules", "__pycache__", "venv", "site-packages"))
_FILLER = frozenset(
    ("file", "files", "named", "called", "every", "here", "folder", "directory", "current", "文件", "件")
)


def found_result(turn: Turn, pattern: str) -> Result:
    pattern = pattern.strip() or "*"
    if (named := find_path(pattern, turn.folder)) and named.is_dir():
        root, wanted = named, "*"
    else:
        *folders, name = pattern.replace(os.sep, "/").split("/")
        fixed = list(takewhile(lambda each: not _WILDCARD.search(each), folders))
        root = spelled_path("".join(f"{each}/" for each in fixed), turn.folder)
        wanted = "/".join((*folders[len(fixed) :], name))
    target = target_of(turn, root)
    approve_reading(turn, "find_files", target)
    return listing(turn, target.real, wanted, pattern)


def listing(turn: Turn, root: Path, wanted: str, asked: str = "") -> Result:
    """The files at any depth that match a glob or hold some words in their paths, nearest first."""
    matches, searched, found = _matcher(wanted), 0, []
    for path in islice(files_under(root, hidden=wanted.startswith(".") or "/." in wanted), MOST_SEARCHED):
        turn.cancel.check()
        searched += 1
        if matches(path):
            found.append(path)
    notes = [say("files.search_stopped", count=MOST_SEARCHED)] * (searched == MOST_SEARCHED)
    if not found:
        return Result(" ".join((say("files.none_found", pattern=asked or root), *notes)), final=True)
    if len(found) > MOST_SHOWN:
        notes.insert(0, say("files.more_found", count=len(found) - MOST_SHOWN))
    names = "\n".join(_printable(short_path(root / path, turn.folder)) for path in found[:MOST_SHOWN])
    display = "\n".join((fenced(names), *notes))
    return Result("\n".join((names, *notes)), display, final=True, outside=True)


def files_under(root: Path, *, hidden: bool = False) -> Iterator[str]:
    """Relative paths, shallow ones first. Links to folders are not followed."""
    waiting = deque([""])
    while waiting:
        folder = waiting.popleft()
        with suppress(OSError, ValueError), os.scandir(root / folder) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name.lower()):
                if not entry.is_dir(follow_symlinks=False):
                    yield from [folder + entry.name] * (hidden or not entry.name.startswith("."))
                elif not (entry.name.startswith(".") or entry.name in _GENERATED):
                    waiting.append(f"{folder}{entry.name}/")


def _matcher(wanted: str) -> Callable[[str], object]:
    if not _WILDCARD.search(wanted):
        # "PDFs" means ".pdf", and "invoices" finds "invoice-12".
        stems = [re.sub(r"(?<=\w\w[^s])s$", "", word) for word in content_words(wanted) if word not in _FILLER]
        literal = wanted.lower()
        if re.fullmatch(r"\S*\.\w+", wanted):
            return lambda path: literal in path.lower()
        return lambda path: all(stem in path.lower() for stem in stems)
    try:
        if wanted.count("*") > _MOST_STARS:
            raise re.error("too many stars")
        glob = re.compile(f"(?:.*/)?{_as_regex(wanted)}", re.IGNORECASE | re.DOTALL)
    except re.error:
        raise BadArguments(say("files.bad_pattern", pattern=wanted, stars=_MOST_STARS)) from None
    return lambda path: glob.fullmatch(path) or wanted in path


def _as_regex(glob: str) -> str:
    def translated(found: re.Match[str]) -> str:
        piece = found[0]
        if len(piece) > 2 and piece[0] == "[":
            return piece.replace("[!", "[^", 1)
        if len(piece) > 1 and piece[0] == "{":
            return f"(?:{'|'.join(map(_as_regex, piece[1:-1].split(',')))})"
        return {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}.get(piece) or re.escape(piece)

    return _GLOB_PIECE.sub(translated, glob)


def _printable(name: str) -> str:
    """A name may hold a newline, or bytes that are not text."""
    return os.fsencode(name).decode(errors="replace").replace("\n", "\\n")
