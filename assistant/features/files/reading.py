"""What a file holds, whatever its kind, and `read_file`."""

import io
import re
from functools import lru_cache
from pathlib import Path
from types import ModuleType
from typing import cast

from msgspec import structs

from assistant.core.budget import clip, tokens
from assistant.core.events import Notice, Progress
from assistant.core.messages import Attachment, Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments, MissingSetup
from assistant.feature_table import parts
from assistant.features.files.access import Target, listing, readable
from assistant.features.files.passages import fitted, lines_place, room_for
from assistant.phrases import say
from assistant.text.documents.document import Document, Part, Scan, gathered
from assistant.text.documents.reading import (
    MAIL_SUFFIXES,
    is_audio,
    is_document,
    is_picture,
    parse_document,
    read_bytes,
)
from assistant.text.documents.text import as_shown

Contents = Document | Attachment
"""A picture, or a file that another feature describes, comes as a finished attachment."""

_MOST_SCANS = 40  # Each takes a second or more.
_RANGE = re.compile(r"\s*(\d{1,9})\s*(?:([-–:,])\s*(\d{1,9})?)?\s*")


class Transcript(Document, frozen=True):
    """The words of a recording."""


def file_result(turn: Turn, typed: str, question: str, lines: str) -> Result:
    target = readable(turn, "read_file", typed)
    if target.real.is_dir():
        return listing(turn, target.real, "*")
    if lines and is_document(read_bytes(target.real, first=32)):
        return Result(_asked_part(turn, target, lines), outside=True)
    description = described(turn, target.real, target.shown)
    held = description or file_contents(turn, target.real, target.shown, question)
    result = contents_result(turn, held, question)
    was_cut = type(held) is Document and result.outside and result.text != held.text
    if (description or was_cut) and not target.guarded:
        turn.sources.attached.add(str(target.real))  # Follow-up questions then reach it too.
    if was_cut and not question:
        return structs.replace(result, text=f"{say('files.ask_for_part')}\n{result.text}")
    return result


def contents_result(turn: Turn, held: Contents, question: str) -> Result:
    if isinstance(held, Attachment):
        return Result(held.text or held.name, images=(held,) if held.image else (), outside=True)
    if not held.parts:
        return Result(say("documents.empty", name=held.name), final=True)
    name_omissions(turn, held)
    return Result(fitted(held, question, room_for(turn.model)), outside=True)


def describer(path: Path) -> ModuleType | None:
    """The part of a feature that has more to offer for this kind of file than its text."""
    return next((module for module in parts("describing") if path.suffix.lower() in module.SUFFIXES), None)


def described(turn: Turn, path: Path, name: str) -> Attachment | None:
    if (module := describer(path)) and path.is_file() and (text := module.describe(turn, path, name)):
        return Attachment(name, text, source=str(path), kind=module.KIND)
    return None


def piped_contents(turn: Turn, piped: Attachment) -> Contents:
    for module in parts("describing"):
        if hasattr(module, "describe_piped") and (found := module.describe_piped(turn, piped.name, piped.text)):
            return cast(Attachment, found)
    return Document(piped.name, (Part(as_shown(piped.text)),))


def file_contents(turn: Turn, path: Path, name: str, question: str = "") -> Contents:
    if is_audio(read_bytes(path, first=32)):  # Recordings stream, so no limit of size applies.
        from assistant.features.voice.listening import transcribe_file

        return Transcript(name, (Part(transcribe_file(turn, path)),))
    return contents(turn, name, read_bytes(path), question, path.suffix.lower())


def contents(turn: Turn, name: str, data: bytes, question: str, suffix: str, charset: str = "") -> Contents:
    if is_picture(data):
        from assistant.features.pictures.attaching import attach_picture

        return attach_picture(turn, name, data, question)
    if is_audio(data):
        from assistant.features.voice.listening import passages

        return Transcript(name, (Part("\n".join(passages(turn, io.BytesIO(data), name))),))
    return with_scans_read(turn, parse_document(name, data, suffix, charset))


def with_scans_read(turn: Turn, document: Document) -> Document:
    if not (scanned := [at for at, part in enumerate(document.parts) if part.scan][:_MOST_SCANS]):
        return document
    read = list(document.parts)
    try:
        for done, at in enumerate(scanned):
            turn.cancel.check()
            turn.emit(Progress(say("documents.reading_scan", name=document.name), done, len(scanned)))
            text = _text_of(read[at].scan)
            read[at] = structs.replace(read[at], text=text or read[at].text, scan=None, omission=not text)
    except MissingSetup as no_ocr:  # The typed pages are still of use.
        turn.emit(Notice(str(no_ocr), warning=True))
    finally:
        turn.emit(Progress(""))
    return gathered(document.name, read)


def name_omissions(turn: Turn, document: Document) -> None:
    """The user is told too, since extracts may not hold these lines, nor an answer repeat them."""
    if document.omissions:
        turn.emit(Notice(f"{document.name}: {' '.join(document.omissions)}"))


@lru_cache(maxsize=_MOST_SCANS)  # Each follow-up question reads a long document again.
def _text_of(scan: Scan) -> str:
    from assistant.features.pictures.ocr import text_in
    from assistant.text.documents.pdf import picture_of

    return text_in(picture_of(scan))


def _asked_part(turn: Turn, target: Target, asked: str) -> str:
    """Those pages or slides, or else those lines, as far as the room goes. Text comes as it is written, to edit."""
    if not (found := _RANGE.fullmatch(asked)):
        raise BadArguments(say("files.bad_range", asked=asked[:50]))
    suffix = target.real.suffix.lower() if target.real.suffix.lower() in MAIL_SUFFIXES else ".txt"
    document, room = parse_document(target.shown, read_bytes(target.real), suffix), room_for(turn.model)
    paged = max((part.number for part in document.parts), default=0)
    lines = [] if paged else document.text.removesuffix("\n").split("\n")
    end = paged or len(lines)
    first = int(found[1])
    last = int(found[3] or end) if found[2] else first
    pages = Document(document.name, tuple(part for part in document.parts if paged and first <= part.number <= last))
    units = [(part.number, part.labelled) for part in with_scans_read(turn, pages).places] or enumerate(lines, 1)
    if not (wanted := [(number, text) for number, text in units if first <= number <= last]):
        raise BadArguments(say("files.past_the_end", asked=asked, name=document.name, last=end))
    texts: list[str] = []
    for _, text in wanted:
        if texts and tokens(text) > room:
            break
        texts.append(clip(text, room))
        room -= tokens(text) + 1
    label = [] if paged else [f"[{lines_place(wanted[0][0], wanted[len(texts) - 1][0])}]"]
    rest = [say("files.read_on", first=number, last=wanted[-1][0]) for number, _ in wanted[len(texts) :][:1]]
    return "\n".join((*label, *texts, *rest))
