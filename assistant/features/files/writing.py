"""`write_file`."""

import difflib
import os
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from assistant.core.approval import Action
from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Failure
from assistant.features.files.access import Target, target_of
from assistant.phrases import say
from assistant.system.atomic import write_atomically
from assistant.system.typed_paths import spelled_path
from assistant.system.undo.recording import recording, undo_warnings
from assistant.text.documents.reading import read_bytes
from assistant.text.documents.text import decoded, encoding_of
from assistant.text.markdown import escaped

_NOT_TEXT = (".pdf", ".doc", ".docx", ".ppt", ".pptx", ".xls", ".xlsx", ".png", ".jpg", ".jpeg", ".gif", ".zip")
_LONGEST_NAME = 255
_MOST_COMPARED_LINES = 5000


def written_result(turn: Turn, typed: str, content: str) -> Result:
    target = _target(turn, typed.strip())
    before = _contents(target.real)
    data = _encoded(content, before)
    # Saying that a guarded file already holds this would let a model test its guesses at it.
    if data == before and not target.guarded:
        return _result("files.unchanged", target)
    turn.gate.approve(_action(turn, target, before, content))
    if _contents(target.real) != before:
        raise Failure(say("files.changed_meanwhile", path=target.shown))
    try:
        with recording(turn, "write_file", [target.real]):
            write_atomically(target.real, data)
    except OSError as error:
        raise Failure(say("files.unwritable", path=target.shown, reason=error.strerror)) from None
    return _result("files.created" if before is None else "files.updated", target)


def write_action(turn: Turn, target: Target, action: Action) -> Action:
    """The action with the warnings, and the kind of approval, that writing to the target calls for."""
    # Git runs what is written in its hooks and settings, outside any sandbox.
    in_git = ".git" in (part.lower() for part in target.real.parts)
    warnings = (*target.warnings, *undo_warnings(turn, [target.real]), *[say("files.inside_git")] * in_git)
    return structs.replace(
        action,
        warnings=(*warnings, *action.warnings),
        keyboard_only=target.guarded or in_git,
        scope=str(target.real) if target.outside or target.secret else "",
    )


def _target(turn: Turn, typed: str) -> Target:
    too_long = any(len(os.fsencode(part)) > _LONGEST_NAME for part in Path(typed).parts)
    if not typed or typed.endswith(("/", os.sep)) or "\0" in typed or too_long:
        raise BadArguments(say("files.needs_name"))
    target = target_of(turn, spelled_path(typed, turn.folder))
    if (suffix := target.real.suffix.lower()) in _NOT_TEXT:
        raise BadArguments(say("files.text_only", suffix=suffix))
    if os.path.lexists(target.real) and not os.access(target.real, os.W_OK):
        raise Failure(say("files.read_only", path=target.shown))
    return target


def _contents(path: Path) -> bytes | None:
    return read_bytes(path) if os.path.lexists(path) else None


def _encoded(content: str, before: bytes | None) -> bytes:
    """A file keeps its line endings and its encoding, where that can hold the new text."""
    if before and (encoding := encoding_of(before)):
        if "\r\n" in before.decode(encoding, errors="replace"):
            content = content.replace("\r\n", "\n").replace("\n", "\r\n")
        with suppress(UnicodeEncodeError):
            if not before.isascii():
                return content.encode(encoding)
    return content.encode(errors="replace")


def _action(turn: Turn, target: Target, before: bytes | None, content: str) -> Action:
    try:
        old, warnings = decoded(target.shown, before) if before else "", []
    except Failure:
        old, warnings = "", [say("files.replaces_binary")]
    summary = say("files.create" if before is None else "files.change", path=target.shown)
    diff = _diff(old, content.replace("\r\n", "\n"), target.shown)
    return write_action(turn, target, Action("write_file", summary, diff, "diff", tuple(warnings)))


def _diff(old: str, new: str, name: str) -> str:
    before, after = old.splitlines(), new.splitlines()
    if min(len(before), len(after)) > _MOST_COMPARED_LINES:  # Comparing takes quadratic time at worst.
        return "\n".join((*(f"-{line}" for line in before), *(f"+{line}" for line in after)))
    return "\n".join(difflib.unified_diff(before, after, name, name, lineterm=""))


def _result(key: str, target: Target) -> Result:
    return Result(say(key, path=target.shown), say(key, path=escaped(target.shown)), final=True)
