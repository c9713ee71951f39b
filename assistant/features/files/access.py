"""Which paths need the user's approval, judged by where they really lead."""

import os
import re
from pathlib import Path

from msgspec import Struct

from assistant.core.approval import Action
from assistant.core.turn import Turn
from assistant.phrases import say
from assistant.system.secret_files import is_secret
from assistant.system.typed_paths import real_path, short_path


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


def _typed(turn: Turn, path: Path) -> bool:
    """Some spelling of the whole path stands in the user's own words."""
    spellings = {str(path)}
    for root, prefixes in ((turn.folder, ("", "./")), (Path.home(), ("~/",))):
        if path.is_relative_to(root):
            spellings.update(prefix + str(path.relative_to(root)) for prefix in prefixes)
    whole = re.compile(rf"(?<![\w./~\\-])({'|'.join(map(re.escape, spellings))})/?(?![\w/\\-]|\.\w)", re.ASCII)
    return any(whole.search(text.replace("\\ ", " ")) for text in turn.sources.typed)
