"""What a file holds, whatever its kind, and `read_file`."""

import io
import re
from pathlib import Path
from types import ModuleType

from msgspec import structs

from assistant.core.budget import clip, tokens
from assistant.core.messages import Attachment, Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.feature_table import parts
from assistant.features.files.access import readable
from assistant.features.files.finding import listing
from assistant.features.files.passages import fitted, lines_place, room_for
from assistant.phrases import say
from assistant.text.documents.document import Document, Part
from assistant.text.documents.reading import parse_document, read_bytes
from assistant.text.formats import is_audio, is_picture

Contents = Document | Attachment
"""A picture, or a file that another feature describes, comes as a finished attachment."""

_RANGE = re.compile(r"\s*(\d{1,9})\s*(?:([-–:,])\s*(\d{1,9})?)?\s*")


class Transcript(Document, frozen=True):
    """The words of a recording."""


def file_result(turn: Turn, typed: str, question: str, lines: str) -> Result:
    target = readable(turn, "read_file", typed)
    if target.real.is_dir():
        return listing(turn, target.real, "*")
    description = None if lines else described(turn, target.real, target.shown)
    held = description or file_contents(turn, target.real, target.shown, question)
    if lines and isinstance(held, Document):
        return Result(_asked_part(held, lines, room_for(turn.model)), outside=True)
    result = contents_result(turn, held, question)
    if (description or (type(held) is Document and result.text != held.text)) and not target.guarded:
        turn.sources.attached.add(str(target.real))  # Follow-up questions then reach it too.
    return result


def contents_result(turn: Turn, held: Contents, question: str) -> Result:
    if isinstance(held, Attachment):
        return Result(held.text or held.name, images=(held,) if held.image else (), outside=True)
    if not held.parts:
        return Result(say("documents.empty", name=held.name), final=True)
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
        if hasattr(module, "describe_piped") and (text := module.describe_piped(turn, piped.name, piped.text)):
            return structs.replace(piped, text=text, kind=module.KIND)
    return Document(piped.name, (Part(piped.text),))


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
    return parse_document(name, data, suffix, charset)


def _asked_part(document: Document, asked: str, room: int) -> str:
    """Those pages or slides, or else those lines, as far as the room goes."""
    if not (found := _RANGE.fullmatch(asked)):
        raise BadArguments(say("files.bad_range", asked=asked[:50]))
    paged = any(part.number for part in document.parts)
    if paged:
        units = [(part.number, part.labelled) for part in document.parts]
    else:
        units = list(enumerate(document.text.removesuffix("\n").split("\n"), 1))
    end = max(number for number, _ in units)
    first = int(found[1])
    last = int(found[3] or end) if found[2] else first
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
