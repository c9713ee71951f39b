"""`make_file`."""

import os
import re
from itertools import count
from pathlib import Path

from msgspec import Struct

from assistant.core.approval import Action
from assistant.core.events import Progress
from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.authoring.brief import Brief, brief_for
from assistant.features.authoring.order import SUFFIXES, Kind, count_in, kind_of, name_in, subject_of
from assistant.features.authoring.tabulating import invented, write_table
from assistant.features.authoring.writing import write_piece
from assistant.features.files.access import Target, target_of
from assistant.features.files.writing import write_action
from assistant.phrases import say
from assistant.system.atomic import write_atomically
from assistant.system.typed_paths import spelled_path
from assistant.system.undo.entries import entry_at
from assistant.system.undo.recording import recording
from assistant.text.markdown import escaped

_USUAL_SLIDES = 8
_MOST_LABELS_TOLD = 8


class Made(Struct, frozen=True):
    data: bytes
    what: str
    notes: list[str]


def make(turn: Turn, request: str, path: str) -> Result:
    request = _whole_request(turn, request)
    if not request.strip() or "\0" in path:
        raise BadArguments(say("authoring.which_kind"))
    path = path.strip() or name_in(request)
    kind = kind_of(request, path)
    length = count_in(request) if kind in ("slides", "document") else None
    target = _target(turn, kind, request, path)
    brief = brief_for(turn, request, path)
    before = entry_at(os.fsencode(target.real))
    _approve(turn, target, request)
    suffix = target.real.suffix.lower()
    try:
        match kind:
            case "slides":
                made = _slides(turn, brief, length or _USUAL_SLIDES)
            case "document":
                made = _document(turn, brief, length, suffix)
            case "sheet":
                made = _sheet(turn, brief, suffix)
            case "chart":
                made = _chart(turn, brief, suffix)
    finally:
        turn.emit(Progress(""))
    if entry_at(os.fsencode(target.real)) != before:  # Someone saved it while the model wrote.
        target = target_of(turn, _free(target.real))
    with recording(turn, "make_file", [target.real]):
        write_atomically(target.real, made.data)
    text = " ".join(filter(None, (say("authoring.saved", path=target.shown, what=made.what), *made.notes)))
    return Result(text, escaped(text), final=True, outside=bool(brief.documents))


def _whole_request(turn: Turn, request: str) -> str:
    """A small model shortens what it was told, and drops the count or the figures."""
    if not turn.model.profile.small or not turn.request:
        return request
    words = set(re.findall(r"\w+", request.lower()))
    said = turn.request.lower()
    return turn.request if all(word in said for word in words if len(word) > 3) else f"{turn.request}\n({request})"


def _target(turn: Turn, kind: Kind, request: str, typed: str) -> Target:
    """Only a name that the user gave may replace a file."""
    path = spelled_path(typed, turn.folder)
    if not typed or typed.endswith(("/", os.sep)) or path.is_dir():
        path /= subject_of(request) or kind
    if path.suffix.lower() not in SUFFIXES[kind]:
        path = path.with_name(path.name + SUFFIXES[kind][0])
    target = target_of(turn, path)
    if target.real.suffix.lower() not in SUFFIXES[kind] or not target.named:
        return target_of(turn, _free(path))
    return target


def _free(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _approve(turn: Turn, target: Target, request: str) -> None:
    warnings = (say("authoring.replaces"),) if target.real.exists() else ()
    action = Action("make_file", say("authoring.action", path=target.shown), request, warnings=warnings)
    turn.gate.approve(write_action(turn, target, action))


def _slides(turn: Turn, brief: Brief, slides: int) -> Made:
    from assistant.features.authoring.slides import build_slides, sections_for

    text, notes = brief.for_model(turn)
    piece = write_piece(turn, "slides", text, sections_for(slides))
    notes.insert(0, say("authoring.covers", headings="; ".join(section.heading for section in piece.sections)))
    what = say("authoring.slides", count=slides, title=piece.title)
    return Made(build_slides(piece, slides), what, notes + _caution(turn))


def _document(turn: Turn, brief: Brief, sections: int | None, suffix: str) -> Made:
    from assistant.features.authoring.document import build_document

    text, notes = brief.for_model(turn)
    piece = write_piece(turn, "document", text, sections)
    return Made(build_document(piece, suffix), say("authoring.document", title=piece.title), notes + _caution(turn))


def _sheet(turn: Turn, brief: Brief, suffix: str) -> Made:
    from assistant.features.authoring.sheet import build_sheet

    if table := brief.table:
        notes = [say("authoring.copied")]
    else:
        text, notes = brief.for_model(turn)
        table = write_table(turn, text, for_chart=False)
        notes += [say("authoring.invented")] if invented(table, text) else []
    data = build_sheet(table, suffix, brief.request, own_data=bool(brief.table))
    return Made(data, say("authoring.sheet", count=len(table.rows), columns=", ".join(table.columns)), notes)


def _chart(turn: Turn, brief: Brief, suffix: str) -> Made:
    from assistant.features.authoring.chart import build_chart
    from assistant.features.authoring.series import series_of

    notes: list[str] = []
    if not (table := brief.table):
        text, notes = brief.for_model(turn)
        table = write_table(turn, text, for_chart=True)
        notes += [say("authoring.invented")] if invented(table, text) else []
    series = series_of(table, brief.request if brief.table else "")
    data, legible = build_chart(table.title, series, suffix, brief.request)
    labels = ", ".join(series.labels[:_MOST_LABELS_TOLD]) + (" …" if len(series.labels) > _MOST_LABELS_TOLD else "")
    what = say("authoring.chart", columns=", ".join(series.values), labels=labels)
    return Made(data, what, [*notes, series.note, "" if legible else say("authoring.missing_font")])


def _caution(turn: Turn) -> list[str]:
    return [say("authoring.check_it")] if turn.model.profile.small else []
