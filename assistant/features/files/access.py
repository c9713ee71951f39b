"""Finding the path that was meant, and which paths need the user's approval, judged by where they really lead."""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice
from pathlib import Path, PurePath

from msgspec import Struct

from assistant.core.approval import Action
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.phrases import say
from assistant.system.secret_files import is_secret
from assistant.system.typed_paths import find_path, real_path, short_path

GENERATED = frozenset(("node_modules", "__pycache__", "venv", "site-packages"))

_NAMES_TO_COMPARE = 3000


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
