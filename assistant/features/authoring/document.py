"""A document, for Word or as text."""

import io
import re
from datetime import UTC, datetime

from docx import Document
from docx.shared import Inches, Pt, RGBColor

from assistant.features.authoring.content import GREY, INK, NAVY, TEAL, Piece

_STYLES = {"Normal": (11, INK), "Title": (28, NAVY), "Subtitle": (13, GREY), "Heading 1": (16, TEAL)}


def build_document(piece: Piece, suffix: str) -> bytes:
    return _word(piece) if suffix == ".docx" else _text(piece, marked=suffix == ".md").encode()


def _word(piece: Piece) -> bytes:
    document = Document()
    document.sections[0].left_margin = document.sections[0].right_margin = Inches(1.1)
    for name, (size, colour) in _STYLES.items():
        font = document.styles[name].font
        font.name, font.size, font.italic, font.color.rgb = "Calibri", Pt(size), False, RGBColor.from_string(colour)
    document.styles["Heading 1"].paragraph_format.space_after = Pt(6)
    document.add_paragraph(piece.title, "Title")
    if piece.subtitle:
        document.add_paragraph(piece.subtitle, "Subtitle")
    for section in piece.sections:
        if section.heading:
            document.add_heading(section.heading)
        for paragraph in filter(None, re.split(r"\n\s*\n", section.message)):
            document.add_paragraph(paragraph)
        for point in section.points:
            item = document.add_paragraph(style="List Bullet")
            item.add_run(point.label and f"{point.label}: ").bold = True
            item.add_run(point.text)
    about = document.core_properties
    about.title, about.author, about.comments = piece.title[:255], "", ""
    about.created = about.modified = datetime.now(UTC)
    document.save(saved := io.BytesIO())
    return saved.getvalue()


def _text(piece: Piece, *, marked: bool) -> str:
    title, heading = ("# ", "## ") if marked else ("", "")
    blocks = [title + piece.title, piece.subtitle]
    for section in piece.sections:
        points = "\n".join(f"- {point.label and point.label + ': '}{point.text}" for point in section.points)
        blocks += [section.heading and heading + section.heading, section.message, points]
    return "\n\n".join(filter(None, blocks)) + "\n"
