"""What a model supplies, as Markdown, and the blocks that the builders lay out."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any, Literal

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from msgspec import Struct, field, structs

from assistant.errors import BadArguments
from assistant.features.tables.cells import is_figure
from assistant.phrases import say

NAVY, TEAL, AMBER, INK, GREY, MIST = "14304F", "0F8B8D", "F2A541", "1F2933", "5F6B7A", "F1F5F8"
SERIES_COLOURS = (TEAL, AMBER, NAVY, "D1495B", "7768AE", "66A182")
CHART_STYLES = ("bar", "line", "pie")

_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_MARKS = {"strong": "bold", "em": "italic", "s": "struck"}


class Span(Struct, frozen=True):
    text: str
    bold: bool = False
    italic: bool = False
    struck: bool = False
    link: str = ""


class Text(Struct, frozen=True):
    spans: list[Span]
    style: Literal["paragraph", "heading", "bullet", "numbered", "quote", "code"] = "paragraph"
    level: int = 0
    """How deep a list item or a heading is."""
    number: int = 0

    @property
    def plain(self) -> str:
        return "".join(span.text for span in self.spans)


class Table(Struct, frozen=True):
    rows: list[list[str]]
    """All of one length. The first holds the columns' names."""
    title: str = ""
    chart: str = ""
    """The style of chart to draw of it, if any."""
    exact: bool = False
    """Code wrote its numbers, so a point is a decimal point."""

    def figure_columns(self) -> set[int]:
        columns = zip(*self.rows[1:], strict=True)
        return {at for at, column in enumerate(columns) if all(map(is_figure, filter(None, column)))}


class Picture(Struct, frozen=True):
    data: bytes
    caption: str


Block = Text | Table | Picture


class Section(Struct):
    """A slide, or a part of a document."""

    heading: str
    blocks: list[Block] = field(default_factory=list)
    notes: str = ""


class Piece(Struct, frozen=True):
    """The first section is the title and whatever stands under it. Either may be empty."""

    sections: list[Section]
    totals: tuple[str, ...] = ()
    """The columns that a spreadsheet sums."""

    @property
    def title(self) -> str:
        return self.sections[0].heading

    @property
    def blocks(self) -> list[Block]:
        return [block for section in self.sections for block in section.blocks]


def storable(text: str) -> str:
    """The text without the characters that Office files cannot hold."""
    return _NOT_IN_XML.sub(" ", text)


def saved(file: Any, title: str) -> bytes:
    """A deck or a document, without the author and dates of its library's template."""
    about = file.core_properties
    about.title, about.author, about.last_modified_by, about.comments = title[:255], "", "", ""
    about.created = about.modified = datetime.now(UTC)
    file.save(data := io.BytesIO())
    return data.getvalue()


def squared(rows: list[list[str]]) -> list[list[str]]:
    width = max(map(len, rows), default=0)
    return [[*map(storable, row), *[""] * (width - len(row))] for row in rows]


def parse(markdown: str, picture: Callable[[str], bytes]) -> Piece:
    """`picture` gets the file that an image names."""
    reader = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    source = storable(markdown.replace("\r\n", "\n"))
    sections = [Section("")]
    for position, node in enumerate(SyntaxTreeNode(reader.parse(source)).children):
        if node.tag == "h1" and position == 0:
            sections[0].heading = _plain(node)
        elif node.tag in ("h1", "h2"):
            sections.append(Section(_plain(node)))
        elif node.type == "fence" and node.info.strip() == "notes":
            sections[-1].notes = f"{sections[-1].notes}\n{node.content}".strip()
        else:
            if node.type == "table" and node.map:
                _check_widths(source.split("\n")[slice(*node.map)])
            sections[-1].blocks += _blocks(node, Text([]))
        images = (each for each in node.walk() if each.type == "image")
        sections[-1].blocks += (Picture(picture(str(each.attrs["src"])), each.content) for each in images)
    return Piece(sections)


def _check_widths(lines: list[str]) -> None:
    """Markdown would drop the cells that have no column."""
    widths = [len(re.split(r"(?<!\\)\|", line.strip().strip("|"))) for line in lines]
    if max(widths) > widths[1]:
        raise BadArguments(say("authoring.ragged", row=lines[widths.index(max(widths))][:100]))


def _blocks(node: SyntaxTreeNode, within: Text) -> Iterator[Block]:
    match node.type:
        case "paragraph":
            if spans := list(_spans(node, Span(""))):
                yield structs.replace(within, spans=spans)
        case "heading":
            yield Text(list(_spans(node, Span(""))), "heading", max(0, int(node.tag[1]) - 3))
        case "fence" if node.info.split()[:1] == ["chart"]:
            _, style, title = (*node.info.split(maxsplit=2), "", "")[:3]
            rows = squared(list(filter(any, csv.reader(node.content.splitlines(), skipinitialspace=True))))
            if (style or "bar") not in CHART_STYLES or len(rows) < 2:
                raise BadArguments(say("authoring.chart_form"))
            yield Table(rows, title, style or "bar")
        case "fence" | "code_block":
            yield Text([Span(node.content.rstrip("\n"))], "code")
        case "table":
            yield Table([list(map(_cell, row.children)) for row in node.walk() if row.type == "tr"])
        case "blockquote":
            for child in node.children:
                yield from _blocks(child, Text([], "quote"))
        case "bullet_list" | "ordered_list":
            level = within.level + (within.style in ("bullet", "numbered"))
            for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                marked = Text([], "bullet" if node.type == "bullet_list" else "numbered", level, number)
                for at, child in enumerate(item.children):
                    yield from _blocks(child, Text([]) if at and child.type == "paragraph" else marked)


def _spans(node: SyntaxTreeNode, style: Span) -> Iterator[Span]:
    if node.type in _MARKS:
        style = structs.replace(style, **{_MARKS[node.type]: True})
    elif node.type == "link":
        style = structs.replace(style, link=str(node.attrs["href"]))
    if node.type in ("softbreak", "hardbreak"):  # In an address or under a signature, a new line is meant.
        yield Span("\n")
    elif node.type in ("text", "code_inline") and node.content:
        yield structs.replace(style, text=storable(node.content))
    elif node.type != "image":
        for child in node.children:
            yield from _spans(child, style)


def _plain(node: SyntaxTreeNode) -> str:
    return "".join(span.text for span in _spans(node, Span("")))


def _cell(node: SyntaxTreeNode) -> str:
    spans = _spans(node, Span(""))
    text = "".join(f"{each.text} ({each.link})" if each.link not in ("", each.text) else each.text for each in spans)
    return re.sub(r"<br ?/?>", "\n", text)
