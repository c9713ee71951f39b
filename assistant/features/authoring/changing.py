"""`change_file`: the model names the passages to change, and code changes those alone."""

import os
from collections.abc import Callable, Iterator
from typing import Annotated, Literal

from msgspec import Meta, Struct

from assistant.core.approval import Action
from assistant.core.budget import tokens
from assistant.core.events import Progress
from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Failure
from assistant.features.authoring.asking import ask, with_material
from assistant.features.authoring.editable import Deck, Editable, Passage, WordDocument
from assistant.features.authoring.making import save
from assistant.features.files.access import readable
from assistant.features.files.writing import write_action
from assistant.phrases import say
from assistant.text.documents.reading import read_bytes
from assistant.text.markdown import escaped, fenced

_KINDS: dict[str, Callable[[bytes], Editable]] = {".pptx": Deck, ".docx": WordDocument}
_MOST_LINES_TOLD = 30


class _Edit(Struct):
    action: Literal["rewrite", "add_after", "delete", "move_after", "add_note", "replace_everywhere"]
    at: Annotated[str, Meta(min_length=1, max_length=200)]
    text: Annotated[str, Meta(max_length=4000)]


class _Edits(Struct):
    edits: Annotated[list[_Edit], Meta(max_length=60)]


class _Parts(Struct):
    parts: Annotated[list[int], Meta(max_length=30)]


def change_in(turn: Turn, path: str, change: str) -> Result:
    target = readable(turn, "change_file", path)
    if not (opened := _KINDS.get(suffix := target.real.suffix.lower())):
        raise BadArguments(say("authoring.cannot_change", path=target.shown))
    if not os.access(target.real, os.W_OK):
        raise Failure(say("authoring.read_only", path=target.shown))
    before = read_bytes(target.real)
    try:
        file = opened(before)
    except Exception as error:  # Each library has its own errors for a damaged file.
        raise Failure(say("documents.damaged", name=target.shown, reason=type(error).__name__)) from error
    turn.emit(Progress(say("authoring.writing")))
    try:
        question = with_material(change, target.shown, _listing(turn, file, target.shown, change))
        # Edits are tried on a copy, so that a wrong one can be sent back.
        edits = ask(
            turn,
            _Edits,
            f"edits_{suffix[1:]}",
            question,
            max_tokens=1500,
            check=lambda each: _apply(opened(before), each),
        )
    finally:
        turn.emit(Progress(""))
    if not (lines := _apply(file, edits)):
        raise BadArguments(say("authoring.nothing_changed", path=target.shown))
    action = Action("change_file", say("authoring.change", path=target.shown), "\n".join(lines), "diff")
    turn.gate.approve(write_action(turn, target, action))
    if read_bytes(target.real) != before:
        raise Failure(say("authoring.changed_meanwhile", path=target.shown))
    save(turn, "change_file", target, file.saved())
    done = say("authoring.changed", path=target.shown)
    diff = "\n".join(lines[:_MOST_LINES_TOLD] + ["…"] * (len(lines) > _MOST_LINES_TOLD))
    return Result(f"{done}\n{diff}", f"{escaped(done)}\n\n{fenced(diff, 'diff')}", final=True, outside=True)


def _listing(turn: Turn, file: Editable, name: str, change: str) -> str:
    """All the passages if there is room. Else the model picks slides or sections by their first lines."""
    room = turn.model.profile.room
    texts = ["\n".join(map(str, part)) for part in file.parts]
    if tokens(whole := "\n".join(texts)) <= room:
        return whole
    width = min(80, 3 * room // len(texts))
    firsts = (next((each.text for each in part if each.text), "")[:width] for part in file.parts)
    outline = "\n".join(f"{number}. {first}" for number, first in enumerate(firsts, 1))
    if width >= 12:
        chosen = ask(turn, _Parts, "parts", with_material(change, name, outline), max_tokens=100).parts
        if tokens(some := "\n".join(text for at, text in enumerate(texts, 1) if at in chosen)) <= 2 * room:
            return some or texts[0]
    raise BadArguments(say("authoring.too_much_to_change", path=name))


def _apply(file: Editable, edits: _Edits) -> list[str]:
    """Make the edits, and give them as the lines of a diff. One that cannot be made raises ValueError."""
    passages = {passage.address: passage for part in file.parts for passage in part}
    # What is deleted can still be a place to add after.
    ordered = sorted(edits.edits, key=lambda edit: edit.action == "delete")
    return [line for edit in ordered for line in _edited(file, passages, edit)]


def _edited(file: Editable, passages: dict[str, Passage], edit: _Edit) -> Iterator[str]:
    def found(address: str) -> Passage:
        if not (passage := passages.get(address.strip("[] "))):
            raise ValueError(f"there is no [{address}]; use an address from the list")
        return passage

    if edit.action == "replace_everywhere":
        if not (holding := [each for each in passages.values() if edit.at in each.text]):
            raise ValueError(f'"{edit.at}" is nowhere in the file')
        for each in holding:
            yield from _rewritten(file, each, each.text.replace(edit.at, edit.text))
        return
    passage = found(edit.at)
    if edit.action != "delete" and not edit.text.strip():
        raise ValueError(f"{edit.action} needs text")
    added = [f"+ {line}" for line in edit.text.splitlines() if line.strip()]
    if edit.action == "rewrite":
        if passage.role in ("slide", "table"):
            raise ValueError(f"[{edit.at}] is a whole {passage.role}; rewrite one of the lines under it")
        yield from _rewritten(file, passage, edit.text)
    elif edit.action == "add_after":
        file.add_after(passage, edit.text)
        yield from (say("authoring.after", place=passage), *added)
    elif edit.action == "move_after":
        file.move_after(passage, other := found(edit.text))
        yield say("authoring.moved", what=passage, place=other)
    elif edit.action == "delete":
        inside = [each for address, each in passages.items() if address.startswith(f"{passage.address}.")]
        yield from (f"- {each}" for each in (passage, *inside))
        file.delete(passages.pop(passage.address))
    elif isinstance(file, Deck):
        file.add_note(slide := found(passage.address.partition(".")[0]), edit.text)
        yield from (say("authoring.note_on", slide=slide.address), *added)
    else:
        raise ValueError("only slides have notes")


def _rewritten(file: Editable, passage: Passage, text: str) -> Iterator[str]:
    if text != passage.text:
        yield from (f"- {passage}", f"+ [{passage.address}] {passage.role}: {text}")
        file.rewrite(passage, text)
