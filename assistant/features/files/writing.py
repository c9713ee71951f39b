"""`write_file` and `edit_file`."""

import difflib
import operator
import os
import re
from itertools import islice, takewhile
from pathlib import Path

from msgspec import structs

from assistant.core.approval import Action
from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Failure
from assistant.features.files.access import Target, approve_reading, target_of
from assistant.phrases import say
from assistant.system.paths import spelled_path, write_atomically
from assistant.system.undo.recording import recording, undo_warnings
from assistant.text.documents.reading import read_bytes
from assistant.text.documents.text import decoded, encoding_of
from assistant.text.markdown import escaped

_NOT_TEXT = (".pdf", ".doc", ".docx", ".ppt", ".pptx", ".xls", ".xlsx", ".png", ".jpg", ".jpeg", ".gif", ".zip")
_LONGEST_NAME = 255
_MOST_COMPARED_LINES = 5000
_CONTEXT_LINES = 3
_LINE_END = re.compile(r"(?:\r\n|\r(?!\n)|\n)")
_MOST_PLACES_NAMED = 10


def written_result(turn: Turn, typed: str, content: str, *, replace: bool) -> Result:
    target = _target(turn, typed.strip())
    before = read_bytes(target.real) if os.path.lexists(target.real) else None
    if before and not replace:
        raise BadArguments(say("files.holds_text", path=target.shown))
    encoding = _encoding(before or b"") or "utf-8"
    if before and "\r\n" in before.decode(encoding, errors="replace"):
        content = _LINE_END.sub("\r\n", content)
    return _save(turn, "write_file", target, before, content, encoding)


def edited_result(turn: Turn, typed: str, old: str, new: str) -> Result:
    """Replace the one occurrence of `old`, or add to the end if it is empty. Every other byte stays as it is."""
    target = _target(turn, typed.strip())
    approve_reading(turn, "read_file", target)  # Whether `old` is found tells what the file holds.
    if not target.real.is_file():
        raise BadArguments(say("files.not_found", path=target.shown))
    before = read_bytes(target.real)
    encoding = _encoding(before)
    text = before.decode(encoding or "utf-8", errors="replace")
    if not encoding or _encoded(text, encoding) != before:
        raise Failure(say("files.not_editable", path=target.shown))
    start, end = _only_place(turn, text, old, target.shown) if old else (len(text), len(text))
    if not old:
        new = "\n" * bool(text and not text.endswith(("\n", "\r"))) + new.removesuffix("\n") + "\n"
    nearest = _LINE_END.search(text, start) or _LINE_END.search(text)
    text = text[:start] + _LINE_END.sub(nearest[0] if nearest else "\n", new) + text[end:]
    return _save(turn, "edit_file", target, before, text, encoding)


def write_action(turn: Turn, target: Target, action: Action) -> Action:
    """The action with the warnings, and the kind of approval, that writing to the target calls for."""
    # Git runs what is written in its hooks and settings, outside any sandbox.
    in_git = ".git" in (part.lower() for part in target.real.parts)
    warnings = (*target.warnings, *undo_warnings(turn), *[say("files.inside_git")] * in_git)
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


def _only_place(turn: Turn, text: str, old: str, name: str) -> tuple[int, int]:
    """Models are shown every line ending as a newline, so any kind matches."""
    pattern = _LINE_END.pattern.join(map(re.escape, _LINE_END.split(old)))
    places = [each.span(1) for each in islice(re.finditer(rf"(?!(?<=\r)\n)(?=({pattern}))", text), _MOST_PLACES_NAMED)]
    if len(places) == 1:
        return places[0]
    if places:
        numbers = dict.fromkeys(str(len(_LINE_END.findall(text, 0, start)) + 1) for start, _ in places)
        raise BadArguments(say("files.old_not_unique", path=name, lines=", ".join(numbers)))
    turn.sources.tainted = True  # The nearest lines are quoted.
    lines, wanted = _LINE_END.split(text), old.strip().split("\n")
    bare = [line.strip()[:200] for line in lines]
    if not (near := difflib.get_close_matches(wanted[0].strip()[:200], set(bare) - {""}, n=1)):
        raise BadArguments(say("files.old_missing", path=name))
    at = bare.index(near[0])
    nearest = "\n".join(line[:200] for line in lines[at : at + min(len(wanted), _MOST_PLACES_NAMED)])
    raise BadArguments(say("files.old_missing_near", path=name, line=at + 1, text=nearest))


def _encoding(data: bytes) -> str | None:
    """None where the bytes are not text. What is added to plain ASCII is written as UTF-8."""
    encoding = encoding_of(data)
    return "utf-8" if encoding and data.isascii() and b"\0" not in data else encoding


def _encoded(text: str, encoding: str) -> bytes:
    """A file keeps its encoding, where that can hold the new text."""
    try:
        return text.encode(encoding)
    except UnicodeEncodeError:
        return text.encode(errors="replace")


def _save(turn: Turn, tool: str, target: Target, before: bytes | None, text: str, encoding: str) -> Result:
    data = _encoded(text, encoding)
    # Saying that a guarded file already holds this would let a model test its guesses at it.
    if data == before and not target.guarded:
        return _result("files.unchanged", target)
    action = _action(turn, tool, target, before, text)
    if not turn.gate.covers(action):  # One "for this conversation" covers both tools.
        turn.gate.approve(structs.replace(action, tool="write_file"))
    if (read_bytes(target.real) if os.path.lexists(target.real) else None) != before:
        raise Failure(say("files.changed_meanwhile", path=target.shown))
    try:
        with recording(turn, tool, [target.real]):
            write_atomically(target.real, data)
    except OSError as error:
        raise Failure(say("files.unwritable", path=target.shown, reason=error.strerror)) from None
    return _result("files.created" if before is None else "files.updated", target)


def _action(turn: Turn, tool: str, target: Target, before: bytes | None, text: str) -> Action:
    try:
        old, warnings = decoded(target.shown, before) if before else "", []
    except Failure:
        old, warnings = "", [say("files.replaces_binary")]
    summary = say("files.create" if before is None else "files.change", path=target.shown)
    diff = _diff(old.splitlines(), text.splitlines(), target.shown)
    return write_action(turn, target, Action(tool, summary, diff, "diff", tuple(warnings)))


def _diff(old: list[str], new: list[str], name: str) -> str:
    """Comparing takes quadratic time at worst, so the lines that begin and end both alike are left out of it."""
    head = max(_lines_alike(old, new) - _CONTEXT_LINES, 0)
    old, new = old[head:], new[head:]
    tail = max(_lines_alike(old[:_CONTEXT_LINES:-1], new[:_CONTEXT_LINES:-1]) - _CONTEXT_LINES, 0)
    old, new = old[: len(old) - tail], new[: len(new) - tail]
    if min(len(old), len(new)) > _MOST_COMPARED_LINES:
        return "\n".join((*(f"-{line}" for line in old), *(f"+{line}" for line in new)))
    return "\n".join(
        re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + head), line) if line.startswith("@@") else line
        for line in difflib.unified_diff(old, new, name, name, lineterm="", n=_CONTEXT_LINES)
    )


def _lines_alike(one: list[str], other: list[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(operator.eq, one, other, strict=False)))


def _result(key: str, target: Target) -> Result:
    return Result(say(key, path=target.shown), say(key, path=escaped(target.shown)), final=True)
