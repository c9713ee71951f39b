"""Word, PowerPoint and Excel."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

from assistant.errors import Failure
from assistant.phrases import say
from assistant.text.documents.document import Part
from assistant.text.documents.text import sections, table

LARGEST_UNPACKED = 400_000_000
LARGEST_XML = 100_000_000

_MOST_MEMBERS = 20_000


def office_parts(name: str, data: bytes) -> Iterable[Part]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # `zipfile` never unpacks more than a member declares, so the declared sizes can be trusted.
        sizes = [(member.filename, member.file_size) for member in archive.infolist()]
    markup = sum(size for member, size in sizes if "/media/" not in member)
    if len(sizes) > _MOST_MEMBERS or markup > LARGEST_XML or sum(size for _, size in sizes) > LARGEST_UNPACKED:
        raise Failure(say("documents.unpacks_too_large", name=name))
    folders = {member.partition("/")[0] for member, _ in sizes}
    if "word" in folders:
        return _word(data)
    if "ppt" in folders:
        return _slides(data)
    if "xl" in folders:
        from assistant.text.documents.sheets import sheet_parts

        return sheet_parts(name, data)
    raise Failure(say("documents.not_text", name=name))


def _word(data: bytes) -> Iterable[Part]:
    import docx

    document = docx.Document(io.BytesIO(data))
    styles = {style.style_id: style.name or "" for style in document.styles}
    edges = [
        edge for each in document.sections for edge in (each.header, each.footer) if not edge.is_linked_to_previous
    ]
    margins = dict.fromkeys(line for edge in edges for line in _blocks(edge.part.element, styles))
    return sections("\n".join((*margins, *_blocks(document.element.body, styles))))


def _blocks(container: Any, styles: dict[str, str]) -> Iterator[str]:
    """python-docx's own text leaves out tracked insertions and content controls, so this walks its elements."""
    for block in container:
        match _tag(block):
            case "tbl":
                yield table([" ".join(_blocks(cell, {})) for cell in row.tc_lst] for row in block.tr_lst).text
            case "sdt" | "sdtContent":
                yield from _blocks(block, styles)
            case "p" if text := _paragraph(block):
                style = styles.get(block.style, "")
                listed = style.startswith("List") or block.xpath("./w:pPr/w:numPr")
                yield f"# {text}" if style.startswith(("Heading", "Title")) else f"- {text}" if listed else text


def _paragraph(paragraph: Any) -> str:
    runs = paragraph.xpath(
        ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name()='Fallback'])]"
    )
    return "".join(run.text for run in runs).strip()


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _slides(data: bytes) -> Iterator[Part]:
    import pptx

    for number, slide in enumerate(pptx.Presentation(io.BytesIO(data)).slides, 1):
        lines = list(_shapes(slide.shapes))
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            lines.append(say("documents.notes", text=notes.text))
        yield Part("\n".join(filter(None, lines)).replace("\v", "\n"), say("documents.slide", number=number))


def _shapes(shapes: Iterable[Any]) -> Iterator[str]:
    for shape in shapes:
        if shape.has_text_frame:
            yield shape.text_frame.text.strip()
        elif getattr(shape, "has_table", False):
            yield table([cell.text for cell in row.cells] for row in shape.table.rows).text
        elif getattr(shape, "has_chart", False):
            for plot in shape.chart.plots:
                series = [[each.name, *map(str, each.values)] for each in plot.series]
                yield table([["", *plot.categories], *series]).text
        else:
            yield from _shapes(getattr(shape, "shapes", ()))
