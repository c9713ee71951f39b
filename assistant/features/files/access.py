"""Finding files, and which paths need the user's approval, judged by where they really lead."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice, takewhile
from pathlib import Path, PurePath

from msgspec import Struct

from assistant.core.approval import Action
from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.phrases import say
from assistant.system.paths import find_path, is_secret, real_path, short_path, spelled_path
from assistant.text.markdown import fenced

GENERATED = frozenset(("node_modules", "__pycache__", "venv", "site-packages"))

_NAMES_TO_COMPARE = 3000
MOST_SEARCHED = 200_000
MOST_SHOWN = 100

_WILDCARD = re.compile(r"[*?\[{]")
_GLOB_PIECE = re.compile(r"\*\*/?|\[!?[^\]\[\\]+\]|\{[^{}]*\}|.", re.DOTALL)
_MOST_STARS = 6


class Target(Struct, frozen=True):
    real: Path
    shown: str
    outside: bool
    secret: bool
    named: bool
    """The user named it, and no link makes it something other than it seemed."""

    @property
    def warnings(self) -> tuple[str, ...]:
        return (say("files.outside"),) * self.outside + (say("files.secret"),) * self.secret

    @property
    def guarded(self) -> bool:
        return (self.outside or self.secret) and not self.named


def readable(turn: Turn, tool: str, typed: str, *, attached: bool = False) -> Target:
    """The existing path that the text stands for, once it may be read. A failure suggests a similar name."""
    if path := find_path(typed, turn.folder):
        target = target_of(turn, path, attached=attached)
        approve_reading(turn, tool, target)
        return target
    names = {PurePath(each).name.lower(): each for each in islice(files_under(turn.folder), _NAMES_TO_COMPARE)}
    if close := get_close_matches(PurePath(typed).name.lower()[:255], names, n=1):
        raise BadArguments(say("files.not_found_near", path=typed[:300], near=names[close[0]]))
    raise BadArguments(say("files.not_found", path=typed[:300]))


def target_of(turn: Turn, path: Path, *, attached: bool = False) -> Target:
    folder, real, seeming = real_path(turn.folder), real_path(path), Path(os.path.normpath(path))
    outside, secret = not real.is_relative_to(folder), is_secret(real, folder)
    seems_secret = is_secret(seeming, turn.folder)
    escapes = outside and seeming.is_relative_to(turn.folder) and not attached
    disguised = escapes or (secret and not seems_secret)
    named = str(real) in turn.sources.attached or _typed(turn, real)
    named = named or (not disguised and (attached or _typed(turn, path)))
    return Target(real, short_path(real, turn.folder), outside, secret or seems_secret, named)


def approve_reading(turn: Turn, tool: str, target: Target) -> None:
    if target.guarded:
        # "For this conversation" covers one folder, but only one file of secrets.
        scope = target.real if target.secret or target.real.is_dir() else target.real.parent
        steered = target.secret and turn.sources.tainted
        summary = say("files.read", path=target.shown)
        turn.gate.approve(Action(tool, summary, warnings=target.warnings, keyboard_only=steered, scope=str(scope)))


def files_under(root: Path, *, hidden: bool = False) -> Iterator[str]:
    """Relative paths, shallow ones first. Links to folders are not followed."""
    waiting = deque([""])
    while waiting:
        folder = waiting.popleft()
        with suppress(OSError, ValueError), os.scandir(root / folder) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name.lower()):
                if not entry.is_dir(follow_symlinks=False):
                    yield from [folder + entry.name] * (hidden or not entry.name.startswith("."))
                elif not (entry.name.startswith(".") or entry.name in GENERATED):
                    waiting.append(f"{folder}{entry.name}/")


def printable(name: str) -> str:
    """A name may hold a newline, or bytes that are not text."""
    return os.fsencode(name).decode(errors="replace").replace("\n", "\\n")


def _typed(turn: Turn, path: Path) -> bool:
    """Some spelling of the whole path stands in the user's own words."""
    spellings = {str(path)}
    for root, prefixes in ((turn.folder, ("", "./")), (Path.home(), ("~/",))):
        if path.is_relative_to(root):
            spellings.update(prefix + str(path.relative_to(root)) for prefix in prefixes)
    whole = re.compile(rf"(?<![\w./~\\-])({'|'.join(map(re.escape, spellings))})/?(?![\w/\\-]|\.\w)", re.ASCII)
    return any(whole.search(text.replace("\\ ", " ")) for text in turn.sources.typed)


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
