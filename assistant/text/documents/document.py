"""A document as text, with its tables and the places that an answer can cite."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from assistant.errors import Failure
from assistant.phrases import say

MOST_CHARACTERS = 20_000_000
ROWS_TO_JUDGE_BY = 50

_MARKDOWN_TABLE = re.compile(r"^(\|.*\|\n\|(?: ?:?-+:? ?\|)+(?:\n\|.*\|)*)$", re.MULTILINE)
_CELL = re.compile(r"((?:\\.|[^|\\])*)\|")
_CELL_MARKUP = re.compile(r"\\([^\w\s]|_)|\*\*|</?u>")


class Scan(Struct, frozen=True):
    """A page that is a picture of text."""

    pdf: bytes
    number: int


class Part(Struct, frozen=True):
    text: str
    place: str = ""
    """Such as "page 3". Plain text has none, and is cited by line."""
    header: str = ""
    """Where the text is a table, as CSV, its column names, which each passage from it needs."""
    number: int = 0
    """Of a page or slide."""
    scan: Scan | None = None
    """What OCR could read in place of the text."""
    omission: bool = False
    """The text names something that was left out."""

    @property
    def labelled(self) -> str:
        return f"[{self.place}]\n{self.text}" if self.place else self.text


class Table(Struct, frozen=True):
    place: str
    rows: list[list[str]]

    @property
    def title(self) -> str:
        """Of its sheet or section."""
        return self.place.partition("“")[2].rpartition("”")[0]


class Document(Struct, frozen=True):
    name: str
    parts: tuple[Part, ...]

    @property
    def places(self) -> list[Part]:
        """The parts, joined where they share a place."""
        groups = groupby(self.parts, lambda part: (part.place, part.number))
        return [Part("\n\n".join(each.text for each in run), place, number=number) for (place, number), run in groups]

    @property
    def text(self) -> str:
        return "\n\n".join(part.labelled for part in self.places)

    @property
    def omissions(self) -> list[str]:
        """A sentence for each kind of thing that was left out, up to three."""
        return list(dict.fromkeys(part.text for part in self.parts if part.omission))[:3]

    @property
    def tables(self) -> tuple[Table, ...]:
        return tuple(Table(part.place, list(csv.reader(io.StringIO(part.text)))) for part in self.parts if part.header)


class NotADocument(Failure):
    def __init__(self, name: str) -> None:
        super().__init__(say("documents.not_text", name=name))


class TooMuchText(Failure):
    def __init__(self, name: str) -> None:
        super().__init__(say("documents.too_much_text", name=name, millions=MOST_CHARACTERS // 10**6))


def gathered(name: str, parts: Iterable[Part]) -> Document:
    """The parts that hold text, unless there is too much of it."""
    kept, length = [], 0
    for part in parts:
        length += len(part.text)
        if length > MOST_CHARACTERS:
            raise TooMuchText(name)
        if part.text.strip():
            kept.append(part)
    return Document(name, tuple(kept))


def sections(markdown: str) -> Iterator[Part]:
    """Text without pages is cited by its headings."""
    texts = re.split(r"\n(?=#{1,6} )", markdown)
    unheaded = say("documents.opening") if len(texts) > 1 else ""
    for text in texts:
        heading = re.match(r"#{1,6} +(.+)", text)
        yield from markdown_parts(text, say("documents.section", title=label(heading[1])) if heading else unheaded)


def markdown_parts(markdown: str, place: str, number: int = 0) -> Iterator[Part]:
    """The prose and the tables of one place, in turn."""
    for at, text in enumerate(_MARKDOWN_TABLE.split(markdown)):
        if at % 2:
            first, _, *rest = text.split("\n")
            yield table(([*map(_plain, _CELL.findall(row, 1))] for row in (first, *rest)), place, number)
        else:
            yield Part(text.strip(), place, number=number)


def table(rows: Iterable[Sequence[str]], place: str = "", number: int = 0) -> Part:
    """The rows that hold anything, as CSV. The header is the first row that is about as full as any."""
    kept = [cells for row in rows if any(cells := [cell.strip() for cell in row])]
    start = min((next(at for at, cell in enumerate(row) if cell) for row in kept), default=0)
    width = max((max(at for at, cell in enumerate(row) if cell) + 1 for row in kept), default=0)
    filled = [sum(map(bool, row)) for row in kept[:ROWS_TO_JUDGE_BY]]
    header = next((row for row, count in zip(kept, filled, strict=False) if count > max(filled) * 0.6), [])
    return Part(_as_csv(row[start:width] for row in kept), place, _as_csv([header[start:width]]), number)


def label(title: str) -> str:
    """A title cut down to what can stand in a bracketed place."""
    return " ".join(re.sub(r"[\[\]*]", " ", _plain(title)).split())[:60]


def _plain(cell: str) -> str:
    return _CELL_MARKUP.sub(r"\1", cell).replace("<br>", " ")


def _as_csv(rows: Iterable[Sequence[str]]) -> str:
    written = io.StringIO()
    csv.writer(written, lineterminator="\n").writerows(rows)
    return written.getvalue().rstrip("\n")
