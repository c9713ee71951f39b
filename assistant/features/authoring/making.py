"""`make_file`: settle what is wanted, get the content, build the file and save it."""

import io
import os
import re
from itertools import count
from pathlib import Path, PurePath
from typing import Annotated
from urllib.parse import unquote

from msgspec import Meta, Struct, structs

from assistant.core.approval import Action
from assistant.core.events import Progress
from assistant.core.messages import Result
from assistant.core.questions import ask
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Failure
from assistant.features.authoring import writing
from assistant.features.authoring.chart import build_chart, series_of
from assistant.features.authoring.content import Piece, Section, Table, parse
from assistant.features.authoring.tools import Kind
from assistant.features.files.access import Target, readable, target_of
from assistant.features.files.reading import file_contents
from assistant.features.files.writing import write_action
from assistant.phrases import say
from assistant.system.paths import short_path, spelled_path, write_atomically
from assistant.system.requirements import require
from assistant.system.undo.recording import recording
from assistant.text.documents.document import Document, Part
from assistant.text.documents.reading import read_bytes
from assistant.text.markdown import escaped

_TEXTS, _PICTURES = (".docx", ".md", ".txt"), (".png", ".svg", ".jpg", ".jpeg")
_SUFFIXES: dict[Kind, tuple[str, ...]] = {
    "slides": (".pptx",),
    "document": _TEXTS,
    "letter": _TEXTS,
    "sheet": (".xlsx", ".csv"),
    "bar chart": _PICTURES,
    "line chart": _PICTURES,
    "pie chart": _PICTURES,
}
_LONGEST_NAME = 240

_Name = Annotated[str, Meta(max_length=300)]


class Order(Struct, frozen=True):
    request: str
    kind: Kind | None
    path: str
    length: int
    source: str
    query: str
    content: str
    totals: tuple[str, ...]
    replace: bool


class _Reading(Struct):
    names: Annotated[list[_Name], Meta(max_length=6)]
    """Listing them first keeps a small model from overlooking one."""
    kind: Kind
    length: Annotated[int, Meta(ge=0, le=999)]
    source: _Name
    path: _Name


def make(turn: Turn, order: Order) -> Result:
    try:
        kind, order = _settled(turn, order)
        target, suffix = _target(turn, kind, order)
        before = read_bytes(target.real) if target.real.is_file() else None
        if kind.endswith("chart"):
            require("charts")
        if not order.content:
            writing.check_length(kind, order.length)
        _approve(turn, target, suffix, order, replaces=before is not None)
        piece, markdown, notes = _content(turn, kind, order)
        built, what = _built(kind, piece, markdown, suffix, notes)
    finally:
        turn.emit(Progress(""))
    if target.real.is_dir():
        name = "-".join(re.findall(r"\w+", (piece.title or kind).lower())[:5])[:50] or kind
        target = target_of(turn, _free(target.real / f"{name}{suffix}"))
    elif (read_bytes(target.real) if target.real.exists() else None) != before:  # It was saved while the model wrote.
        target = target_of(turn, _free(target.real))
    save(turn, "make_file", target, built)
    text = " ".join((say("authoring.saved", path=target.shown, what=what), *dict.fromkeys(notes)))
    return Result(text, escaped(text), final=True, outside=bool(order.source))


def save(turn: Turn, tool: str, target: Target, built: bytes) -> None:
    try:
        with recording(turn, tool, [target.real]):
            write_atomically(target.real, built)
    except OSError as error:
        raise Failure(say("authoring.unwritable", path=target.shown, reason=error.strerror)) from None


def _settled(turn: Turn, order: Order) -> tuple[Kind, Order]:
    """A caller that names no kind has left the request to be read, which a model does."""
    suffix = PurePath(order.path).suffix.lower()
    fitting = [kind for kind, suffixes in _SUFFIXES.items() if suffix in suffixes]
    if not fitting and re.fullmatch(r"\.[a-z]{2,5}", suffix):
        known = " ".join(dict.fromkeys(each for suffixes in _SUFFIXES.values() for each in suffixes))
        raise BadArguments(say("authoring.unknown_suffix", suffix=suffix, known=known))
    if not (order.request.strip() or order.content.strip() or order.query):
        raise BadArguments(say("authoring.what"))
    kind = order.kind or (fitting[0] if fitting and order.content else None)
    if not kind:
        attached = [short_path(Path(each), turn.folder) for each in sorted(turn.sources.attached) if "://" not in each]
        question = f"Attached: {', '.join(attached)}\n" * bool(attached) + order.request
        read = ask(turn, _Reading, "authoring.order", question, max_tokens=120)
        # A name that was never given is no name.
        source = order.source or (read.source if read.source in question and read.source != order.path else "")
        path = order.path or (read.path if read.path in order.request and read.path != source else "")
        order = structs.replace(order, path=path, source=source, length=order.length or read.length)
        return _settled(turn, structs.replace(order, kind=read.kind))
    if fitting and kind not in fitting:  # The file has to be what its name says.
        kind = fitting[0]
    return kind, order


def _target(turn: Turn, kind: Kind, order: Order) -> tuple[Target, str]:
    """The file and its suffix. Where it has no name yet, its folder."""
    if "\0" in order.path or any(len(os.fsencode(part)) > _LONGEST_NAME for part in PurePath(order.path).parts):
        raise BadArguments(say("authoring.bad_name"))
    path, suffix = spelled_path(order.path, turn.folder), _SUFFIXES[kind][0]
    if path.is_dir():
        return target_of(turn, path), suffix
    if order.path.endswith(("/", os.sep)):
        path /= kind
    if path.suffix.lower() not in _SUFFIXES[kind]:
        path = path.with_name(path.name + suffix)
    target = target_of(turn, path)
    if os.path.lexists(target.real) and not (order.replace and target.real.is_file()):
        raise BadArguments(say("authoring.exists", path=target.shown, free=_free(target.real).name))
    return target, path.suffix.lower()


def _free(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def _approve(turn: Turn, target: Target, suffix: str, order: Order, *, replaces: bool) -> None:
    """Before the model sets to work, which can take minutes."""
    if target.real.is_dir():
        target = target_of(turn, _free(target.real / f"…{suffix}"))
    detail = "\n\n".join(filter(None, (order.request, order.query, order.content)))
    warnings = (say("authoring.replaces"),) * replaces
    action = Action("make_file", say("authoring.write", path=target.shown), detail, warnings=warnings)
    turn.gate.approve(write_action(turn, target, action))


def _content(turn: Turn, kind: Kind, order: Order) -> tuple[Piece, str, list[str]]:
    """The piece, the Markdown that it came from, and what the user must be told about it."""
    tabular = kind == "sheet" or kind.endswith("chart")
    found, material = writing.Data([], order.totals, []), None
    if order.query and not order.source:
        raise BadArguments(say("authoring.query_needs_source"))
    if order.query or (order.source and not order.content and writing.is_table(order.source)):
        found = writing.from_file(turn, kind, order.request, order.source, order.query, order.totals)
        material = Document(order.source, (Part(writing.as_markdown(found.tables[0])),)) if not tabular else None
    elif order.source and not order.content:
        target = readable(turn, "make_file", order.source)
        held = file_contents(turn, target.real, target.shown, order.request)
        material = held if isinstance(held, Document) else Document(held.name, (Part(held.text),))
        if not material.text.strip():
            raise BadArguments(say("documents.empty", name=target.shown))
    markdown = order.content
    if tabular and not (markdown or found.tables):
        found = writing.from_words(turn, order.request, material, order.totals, for_chart=kind != "sheet")
    elif not (tabular or markdown):
        length = order.length - (kind == "slides" and order.length > 2 and bool(found.tables))
        markdown, remarks = writing.write(turn, kind, order.request, length, material)
        found.notes.extend(remarks)
    if not tabular:
        markdown += "".join(f"\n\n## {each.title}\n\n{writing.as_markdown(each)}" for each in found.tables)
    piece = parse(markdown, lambda name: _picture(turn, name))
    if tabular and found.tables:
        piece.sections[0].heading = piece.title or found.tables[0].title
        piece.sections.extend(Section(each.title, [each]) for each in found.tables)
    return structs.replace(piece, totals=found.totals), markdown, found.notes


def _picture(turn: Turn, name: str) -> bytes:
    from PIL import Image, ImageOps

    stored = read_bytes(readable(turn, "make_file", unquote(name)).real)
    try:
        opened = Image.open(io.BytesIO(stored))
        form = "JPEG" if opened.format == "JPEG" else "PNG"
        ImageOps.exif_transpose(opened).save(upright := io.BytesIO(), form, quality=92)
    except OSError, Image.DecompressionBombError:
        raise BadArguments(say("authoring.not_a_picture", name=name)) from None
    return upright.getvalue()


def _built(kind: Kind, piece: Piece, markdown: str, suffix: str, notes: list[str]) -> tuple[bytes, str]:
    """The file, and what it is in a few words. A builder adds to `notes` what it could not do."""
    if kind == "slides":
        from assistant.features.authoring.slides import build_slides

        built, slides = build_slides(piece)
        return built, say("authoring.slides", count=slides, title=piece.title or piece.sections[-1].heading)
    if kind in ("document", "letter"):
        from assistant.features.authoring.document import build_document

        what = say(f"authoring.{kind}", title=piece.title) if piece.title else say("authoring.untitled")
        return build_document(piece, markdown, suffix, notes, letter=kind == "letter"), what
    tables = [block for block in piece.blocks if isinstance(block, Table)]
    if not tables:
        raise BadArguments(say("authoring.needs_table"))
    if suffix != ".xlsx" and len(piece.blocks) > 1:
        notes.append(say("authoring.first_table_only", suffix=suffix))
    if kind == "sheet":
        from assistant.features.authoring.sheet import build_sheet

        rows = sum(len(each.rows) for each in (tables if suffix == ".xlsx" else tables[:1]))
        return build_sheet(piece, suffix, notes), say("authoring.sheet", count=rows)
    title = tables[0].title or piece.title or piece.sections[-1].heading
    series = series_of(structs.replace(tables[0], title=title, chart=tables[0].chart or kind.removesuffix(" chart")))
    labels = ", ".join(series.labels[:8]) + " …" * (len(series.labels) > 8)
    return build_chart(series, suffix, notes), say("authoring.chart", columns=", ".join(series.values), labels=labels)
