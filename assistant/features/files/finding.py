"""`find_files`."""

import os
import re
from collections.abc import Callable
from itertools import islice, takewhile
from pathlib import Path

from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.files.access import approve_reading, files_under, printable, target_of
from assistant.phrases import say
from assistant.system.typed_paths import find_path, short_path, spelled_path
from assistant.text.markdown import fenced

MOST_SEARCHED = 200_000
MOST_SHOWN = 100

_WILDCARD = re.compile(r"[*?\[{]")
_GLOB_PIECE = re.compile(r"\*\*/?|\[!?[^\]\[\\]+\]|\{[^{}]*\}|.", re.DOTALL)
_MOST_STARS = 6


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
    names = "\n".join(printable(short_path(root / path, turn.folder)) for path in found[:MOST_SHOWN])
    display = "\n".join((fenced(names), *notes))
    return Result("\n".join((names, *notes)), display, final=True, outside=True)


def _matcher(wanted: str) -> Callable[[str], object]:
    if not _WILDCARD.search(wanted):
        pieces = wanted.lower().split()
        return lambda path: all(piece in path.lower() for piece in pieces)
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
