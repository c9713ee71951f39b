"""A file as the passages that the index holds."""

from collections.abc import Iterator
from pathlib import Path

from assistant.config.keys import redact
from assistant.core.budget import tokens
from assistant.core.turn import Turn
from assistant.errors import Cancelled, Failure
from assistant.features.files.passages import Passage, lines_place, split
from assistant.features.files.reading import with_scans_read
from assistant.phrases import say
from assistant.text.documents.document import Document, NotADocument
from assistant.text.documents.reading import read_bytes, read_document
from assistant.text.formats import is_document

_LONGEST = 180  # Tokens. The embedder reads no further.
_ENOUGH_FOR_A_PARAGRAPH = 40


def passages_of(path: Path, with_ocr: Turn | None = None) -> tuple[list[tuple[str, str]], str]:
    """Each passage's place and text, and why not all was read, if so. What is no document is found by its name."""
    by_name = [(say("search.by_name"), "")]
    try:
        if not is_document(read_bytes(path, first=32)):
            return by_name, ""
        document = with_scans_read(with_ocr, read_document(path)) if with_ocr else read_document(path)
    except NotADocument:
        return by_name, ""
    except Cancelled:
        raise
    except Failure:
        return by_name, "failed"
    read = Document(document.name, tuple(part for part in document.parts if not part.omission))
    passages = [_joined(run) for run in _runs(split(read))] or by_name
    if any(part.scan for part in document.parts):
        return passages, "failed" if with_ocr else "scans"
    return passages, ""


def _runs(sentences: list[Passage]) -> Iterator[list[Passage]]:
    run: list[Passage] = []
    size = 0
    for each in sentences:
        ended = run and size > _ENOUGH_FOR_A_PARAGRAPH and run[-1].text.endswith("\n\n")
        if run and (ended or each.part is not run[0].part or size + tokens(each.text) > _LONGEST):
            yield run
            run, size = [], 0
        run.append(each)
        size += tokens(each.text)
    if run:
        yield run


def _joined(run: list[Passage]) -> tuple[str, str]:
    part, text = run[0].part, "".join(each.text for each in run).strip()
    if part.header not in text:
        text = f"{part.header[:200]}\n{text}"
    return part.place or lines_place(run[0].first_line, run[-1].last_line), redact(text)
