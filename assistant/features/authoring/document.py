"""A document or a letter, for Word or as text."""

import io
from typing import Any

from docx import Document
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Inches, Pt, RGBColor

from assistant.features.authoring.chart import build_chart, series_of
from assistant.features.authoring.content import GREY, INK, NAVY, TEAL, Block, Picture, Piece, Span, Table, Text, saved
from assistant.phrases import language, say

_FONTS = {
    "Normal": (11, INK),
    "Title": (28, NAVY),
    "Subtitle": (13, GREY),
    "Heading 1": (16, TEAL),
    "Heading 2": (13, NAVY),
    "Heading 3": (11, NAVY),
}
_STYLES = {"paragraph": "Normal", "quote": "Quote", "code": "macro", "bullet": "List Bullet", "numbered": "List Number"}
_WIDTH, _TALLEST = Inches(6.3), Inches(7)
_LONGEST_SUBTITLE = 140


def build_document(piece: Piece, markdown: str, suffix: str, notes: list[str], *, letter: bool) -> bytes:
    if suffix != ".docx":
        if suffix == ".txt" and any(isinstance(each, Picture) or getattr(each, "chart", "") for each in piece.blocks):
            notes.append(say("authoring.text_only"))
        return (markdown if suffix == ".md" else _as_text(piece)).encode(errors="replace")
    document = Document()
    document.sections[0].left_margin = document.sections[0].right_margin = Inches(1.1)
    for name, (size, colour) in (_FONTS | ({"Title": (15, NAVY)} if letter else {})).items():
        font = document.styles[name].font
        font.name, font.size, font.italic, font.color.rgb = "Calibri", Pt(size), False, RGBColor.from_string(colour)
    if language() == "zh":  # Else a viewer may pick Japanese or traditional forms of the characters.
        document.styles.element.find(f".//{qn('w:lang')}").set(qn("w:eastAsia"), "zh-CN")
    document.styles["Heading 1"].paragraph_format.space_after = Pt(6)
    for at, section in enumerate(piece.sections):
        if section.heading:
            document.add_paragraph(section.heading, "Heading 1" if at else "Title")
        for block in section.blocks:
            _add(document, block, notes)
        alone = not at and piece.title and len(section.blocks) == 1 < len(piece.sections)
        if alone and isinstance(line := section.blocks[0], Text) and len(line.plain) <= _LONGEST_SUBTITLE:
            document.paragraphs[-1].style = "Subtitle"
        if section.notes:
            document.add_paragraph(section.notes, "Quote")
    return saved(document, piece.title)


def _add(document: Any, block: Block, notes: list[str]) -> None:
    if isinstance(block, Text):
        _add_text(document, block)
    elif isinstance(block, Picture):
        shape = document.add_picture(io.BytesIO(block.data))
        scale = min(1, _WIDTH / shape.width, _TALLEST / shape.height)
        shape.width, shape.height = int(shape.width * scale), int(shape.height * scale)
        if block.caption:
            document.add_paragraph(block.caption, "Caption")
    elif block.chart:
        _add(document, Picture(build_chart(series_of(block), ".png", notes), ""), notes)
    else:
        _add_table(document, block)


def _add_text(document: Any, text: Text) -> None:
    depth = min(text.level, 2)
    style = f"Heading {depth + 2}" if text.style == "heading" else _STYLES[text.style] + f" {depth + 1}" * bool(depth)
    earlier = [each for each in document.element.body[-200:] if getattr(each, "style", None) == style.replace(" ", "")]
    paragraph = document.add_paragraph(style=style)
    if text.style == "numbered":
        # Word counts on through all lists of one style unless each has a numbering of its own.
        numbering = paragraph._p.get_or_add_pPr().get_or_add_numPr().get_or_add_numId()
        if text.number > 1 and earlier:
            numbering.val = earlier[-1].pPr.numPr.numId.val
        else:
            known = document.part.numbering_part.element
            own = known.add_num(known.num_having_numId(paragraph.style.element.pPr.numPr.numId.val).abstractNumId.val)
            own.add_lvlOverride(0).add_startOverride(text.number)
            numbering.val = own.numId
    for span in text.spans:
        _add_span(paragraph, span)


def _add_span(paragraph: Any, span: Span) -> None:
    run = paragraph.add_run(span.text)
    run.bold, run.italic, run.font.strike = span.bold or None, span.italic or None, span.struck or None
    if span.link:
        run.underline, run.font.color.rgb = True, RGBColor.from_string(TEAL)
        target = paragraph.part.relate_to(span.link, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
        paragraph._p.append(link := OxmlElement("w:hyperlink", {qn("r:id"): target}))
        link.append(run._r)


def _add_table(document: Any, table: Table) -> None:
    grid = document.add_table(0, len(table.rows[0]), "Light Shading")
    grid._tbl.tblPr.find(qn("w:tblLook")).attrib.update({qn("w:firstColumn"): "0", qn("w:val"): "0420"})
    figures = table.figure_columns()
    for row in table.rows:
        for at, (cell, text) in enumerate(zip(grid.add_row().cells, row, strict=True)):
            cell.paragraphs[0].add_run(text).bold = row is table.rows[0]
            cell.paragraphs[0].paragraph_format.space_before = cell.paragraphs[0].paragraph_format.space_after = Pt(3)
            if at in figures:
                cell.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.RIGHT
    grid.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # It repeats on each page.
    document.add_paragraph()


def _as_text(piece: Piece) -> str:
    parts = (part for each in piece.sections for part in (each.heading, *map(_block_text, each.blocks), each.notes))
    return "\n\n".join(filter(None, parts)) + "\n"


def _block_text(block: Block) -> str:
    if isinstance(block, Picture):
        return block.caption
    if isinstance(block, Table):
        return "\n".join("\t".join(row) for row in block.rows)
    mark = {"bullet": "- ", "numbered": f"{block.number}. "}.get(block.style, "")
    text = "".join(f"{each.text} ({each.link})" if each.link else each.text for each in block.spans)
    return f"{'  ' * block.level}{mark}{text}"
