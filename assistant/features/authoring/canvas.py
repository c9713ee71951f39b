"""Drawing on one slide. Text is sized here, since viewers shrink it only once it is edited."""

import math
import unicodedata
from collections.abc import Sequence
from typing import Any

from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.oxml.xmlchemy import OxmlElement
from pptx.util import Pt

from assistant.features.authoring.theme import Box, lengths, place

DARK, LIGHT, WHITE = MSO_THEME_COLOR.TEXT_2, MSO_THEME_COLOR.BACKGROUND_2, MSO_THEME_COLOR.BACKGROUND_1
BODY, ACCENT, HIGHLIGHT = MSO_THEME_COLOR.TEXT_1, MSO_THEME_COLOR.ACCENT_1, MSO_THEME_COLOR.ACCENT_2

_SMALLEST = 10
_LETTER_WIDTH, _LINE_HEIGHT = 0.53, 1.2  # In ems, with some room for wrapping between words.
_WIDEST_LETTER = 0.68  # In bold, in the fonts that viewers fall back on. A word that overruns is cut in two.


def fitting_size(texts: Sequence[str], box: Box, largest: int) -> int:
    """The largest size in points at which each of the texts fits a box like this."""
    width, height = box[2] * 72, box[3] * 72
    words = [word for text in texts for word in text.split() if word.isascii()]
    unbroken = int(width / (max(map(len, words), default=1) * _WIDEST_LETTER))
    for size in range(min(largest, unbroken), _SMALLEST, -1):
        lines = max(sum(math.ceil(_ems(line) * size / width) or 1 for line in text.split("\n")) for text in texts)
        if lines * size * _LINE_HEIGHT <= height:
            return size
    return _SMALLEST


def _ems(text: str) -> float:
    return sum(1 if unicodedata.east_asian_width(letter) in "WF" else _LETTER_WIDTH for letter in text)


class Canvas:
    def __init__(self, deck: Any, layout: int) -> None:
        self._slide = deck.slides.add_slide(deck.slide_layouts[layout])
        self.title, self.body = self._slide.placeholders

    def background(self, colour: MSO_THEME_COLOR) -> None:
        self._slide.background.fill.solid()
        self._slide.background.fill.fore_color.theme_color = colour

    def shape(self, box: Box, colour: MSO_THEME_COLOR, form: MSO_SHAPE = MSO_SHAPE.RECTANGLE) -> Any:
        """A plain shape, behind the title."""
        shape = self._slide.shapes.add_shape(form, *lengths(box))
        shape.fill.solid()
        shape.fill.fore_color.theme_color = colour
        shape.line.fill.background()
        self.title.element.addprevious(shape.element)
        return shape

    def badge(self, number: int, left: float, top: float, size: float, colour: MSO_THEME_COLOR = ACCENT) -> None:
        box = (left, top, size, size)
        circle = self.shape(box, colour, MSO_SHAPE.OVAL)
        ink = DARK if colour == HIGHLIGHT else WHITE
        self.text(str(number), box, int(size * 30), ink, into=circle, bold=True, middle=True, align=PP_ALIGN.CENTER)

    def text(
        self,
        text: str,
        box: Box,
        size: int,
        colour: MSO_THEME_COLOR,
        *,
        into: Any = None,
        bold: bool = False,
        middle: bool = False,
        align: PP_ALIGN = PP_ALIGN.LEFT,
    ) -> None:
        """Text of at most that size, in a new box unless it goes `into` a placeholder or a shape."""
        shape = self._slide.shapes.add_textbox(*lengths(box)) if into is None else into
        place(shape, box)
        frame = shape.text_frame
        frame.text, frame.word_wrap, frame.auto_size = text, True, MSO_AUTO_SIZE.NONE
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
        frame.vertical_anchor = MSO_ANCHOR.MIDDLE if middle else MSO_ANCHOR.TOP
        for paragraph in frame.paragraphs:
            paragraph.alignment = align
            paragraph._pPr.attrib.update({"marL": "0", "indent": "0"})
            paragraph._pPr.append(OxmlElement("a:buNone"))
            for run in paragraph.runs:
                run.font.size, run.font.bold = Pt(fitting_size([text], box, size)), bold
                run.font.color.theme_color = colour

    def page_number(self, number: int, box: Box, colour: MSO_THEME_COLOR) -> None:
        """A field, so that it stays right when slides are moved."""
        self.text(str(number), box, 12, colour, align=PP_ALIGN.RIGHT)
        (run,) = self._slide.shapes[-1].element.xpath(".//a:r")
        run.tag = run.tag.removesuffix("r") + "fld"
        run.attrib.update({"id": "{B6F15528-21DE-4FAA-801E-634DDDAF4B2B}", "type": "slidenum"})

    def drop_body(self) -> None:
        """An empty placeholder would show "Click to add text"."""
        self.body.element.getparent().remove(self.body.element)
