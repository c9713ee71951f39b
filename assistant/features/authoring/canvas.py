"""A themed deck, and drawing on one slide. Text is sized here, since viewers shrink it only once it is edited."""

import io
import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE, XL_LABEL_POSITION, XL_LEGEND_POSITION
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml.xmlchemy import OxmlElement
from pptx.util import Inches, Length, Pt

from assistant.features.authoring.chart import series_of
from assistant.features.authoring.content import INK, MIST, NAVY, SERIES_COLOURS, Picture, Span, Table, Text

WIDTH, HEIGHT, MARGIN = 13.333, 7.5, 0.8
COVER, TITLE_AND_TEXT = 0, 1

Box = tuple[float, float, float, float]
"""Left, top, width and height, in inches."""

_COLOURS = {"dk1": INK, "dk2": NAVY, "lt2": MIST} | {f"accent{n}": each for n, each in enumerate(SERIES_COLOURS, 1)}

DARK, LIGHT, WHITE = MSO_THEME_COLOR.TEXT_2, MSO_THEME_COLOR.BACKGROUND_2, MSO_THEME_COLOR.BACKGROUND_1
BODY, ACCENT, HIGHLIGHT = MSO_THEME_COLOR.TEXT_1, MSO_THEME_COLOR.ACCENT_1, MSO_THEME_COLOR.ACCENT_2

_CHARTS = {"bar": XL_CHART_TYPE.COLUMN_CLUSTERED, "line": XL_CHART_TYPE.LINE_MARKERS, "pie": XL_CHART_TYPE.PIE}
_UNBROKEN = re.compile(r"[!-\u2fff]+ ?|.")
_SMALLEST = 10
_LETTER_WIDTH, _LINE_HEIGHT = 0.56, 1.2  # In ems.
_WIDEST_LETTER = 0.68  # In bold, in the fonts that viewers fall back on. A word that overruns is cut in two.


def themed_presentation() -> Any:
    """Empty and 16:9. Its colours and placeholders live in the theme, so that slides added later match."""
    deck: Any = Presentation()
    stretch = Inches(WIDTH) / deck.slide_width
    deck.slide_width, deck.slide_height = Inches(WIDTH), Inches(HEIGHT)
    deck.element.sldSz.attrib.pop("type", None)
    for page in (*deck.slide_layouts, deck.slide_master):
        for shape in (each for each in page.placeholders if each.element.xpath("p:spPr/a:xfrm")):
            left, top, width, height = shape.left, shape.top, shape.width, shape.height
            shape.left, shape.top, shape.width, shape.height = int(left * stretch), top, int(width * stretch), height
    master = deck.slide_master
    place(master.placeholders[0], (MARGIN, 0.5, WIDTH - 2 * MARGIN, 1.0))
    (style,) = master.element.xpath("//p:titleStyle/a:lvl1pPr")
    style.set("algn", "l")
    style.find("{*}defRPr").attrib.update({"sz": "3400", "b": "1"})
    style.find(".//{*}schemeClr").set("val", "tx2")
    theme = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    xml = theme.blob.decode()
    for name, colour in _COLOURS.items():
        xml = re.sub(f"<a:{name}>.*?</a:{name}>", f'<a:{name}><a:srgbClr val="{colour}"/></a:{name}>', xml, flags=re.S)
    flat = "<a:effectStyle><a:effectLst/></a:effectStyle>"
    theme.blob = re.sub("<a:effectStyle>.*?</a:effectStyle>", flat, xml, flags=re.S).encode()
    return deck


def place(shape: Any, box: Box) -> None:
    shape.left, shape.top, shape.width, shape.height = lengths(box)


def lengths(box: Box) -> list[Length]:
    return [Inches(each) for each in box]


def fitting_size(texts: Sequence[str], box: Box, largest: int) -> int:
    """The largest size in points at which each of the texts fits a box like this."""
    words = [word for text in texts for word in text.split() if word.isascii()]
    unbroken = int(box[2] * 72 / (max(map(len, words), default=1) * _WIDEST_LETTER))
    for size in range(min(largest, unbroken), _SMALLEST, -1):
        if max(height_of(text, box[2], size) for text in texts) <= box[3]:
            return size
    return _SMALLEST


def height_of(text: str, width: float, size: int) -> float:
    """In inches, as the width is."""
    room, lines = width * 72 / size, 0
    for line in text.split("\n"):
        left = 0.0
        for word in _UNBROKEN.findall(line) or [" "]:
            ems = _ems(word)
            if _ems(word.rstrip()) > left or not left:
                lines, left = lines + math.ceil(ems / room), room
            left -= ems % room
    return lines * size * _LINE_HEIGHT / 72


def column_widths(rows: list[list[str]], width: float) -> list[float]:
    needs = [min(40, max(map(_ems, column))) ** 0.7 + 1.5 for column in zip(*rows, strict=True)]
    return [width * need / sum(needs) for need in needs]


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
            _unbulleted(paragraph)
            for run in paragraph.runs:
                run.font.size, run.font.bold = Pt(fitting_size([text], box, size)), bold
                run.font.color.theme_color = colour

    def prose(self, texts: Sequence[Text], box: Box, size: int) -> None:
        """Paragraphs and lists, in the slide's own placeholder."""
        place(self.body, box)
        frame = self.body.text_frame
        frame.word_wrap, frame.auto_size, frame.margin_left = True, MSO_AUTO_SIZE.NONE, 0
        last: dict[int, tuple[int, int]] = {}  # For each level, the latest number and the one that its list began with.
        for at, text in enumerate(texts):
            paragraph = frame.add_paragraph() if at else frame.paragraphs[0]
            paragraph.level, paragraph.space_before = min(text.level, 4), Pt(size * 0.5 if at else 0)
            if text.style == "numbered":
                paragraph._pPr.attrib.update({"marL": str(Inches(0.5 + text.level / 2)), "indent": str(-Inches(0.5))})
                paragraph._pPr.append(numbering := OxmlElement("a:buAutoNum"))
                if text.number != last.get(text.level, (0, 0))[0] + 1 or text.level not in last:
                    last[text.level] = (0, text.number)
                last[text.level] = (text.number, start := last[text.level][1])
                numbering.set("type", "arabicPeriod")
                if start > 1:
                    numbering.set("startAt", str(start))
            elif text.style != "bullet":
                _unbulleted(paragraph)
            for span in text.spans:
                _add_span(paragraph, span, text.style, size)

    def table(self, table: Table, box: Box, size: int) -> None:
        (left, top, width, _), rows, figures = box, table.rows, table.figure_columns()
        extent = lengths((left, top, width, size * 0.03 * len(rows)))
        grid = self._slide.shapes.add_table(len(rows), len(rows[0]), *extent).table
        for column, share in zip(grid.columns, column_widths(rows, width), strict=True):
            column.width = Inches(share)
        for row, texts in zip(grid.rows, rows, strict=True):
            for at, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
                cell.text, cell.vertical_anchor = text, MSO_ANCHOR.MIDDLE
                for paragraph in cell.text_frame.paragraphs:
                    paragraph.alignment = PP_ALIGN.RIGHT if at in figures else PP_ALIGN.LEFT
                    for font in (paragraph.font, *(run.font for run in paragraph.runs)):
                        font.size = Pt(size)

    def chart(self, table: Table, box: Box) -> None:
        """PowerPoint's own kind, whose figures can be edited."""
        series = series_of(table)
        figures: Any = CategoryChartData()  # type: ignore[no-untyped-call]
        # Its workbook would take a leading "=" for a formula.
        figures.categories = [f" {label}" if label.startswith(("=", "{=")) else label for label in series.labels]
        for name, values in series.values.items():
            figures.add_series(name.lstrip("{="), [None if math.isnan(each) else each for each in values])
        chart = self._slide.shapes.add_chart(_CHARTS[series.style], *lengths(box), figures).chart
        chart.font.size = Pt(14)
        chart.has_title = bool(title := series.title or (next(iter(series.values)) if len(series.values) == 1 else ""))
        if title:
            chart.chart_title.text_frame.text = title
        chart.has_legend = series.style == "pie" or len(series.values) > 1
        if chart.has_legend:
            chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.BOTTOM, False
        plot = chart.plots[0]
        plot.vary_by_categories = series.style == "pie"
        if series.style != "pie":
            chart.value_axis.major_gridlines.format.line.color.theme_color = LIGHT
        else:
            plot.has_data_labels = plot.data_labels.show_percentage = True
            plot.data_labels.show_value, plot.data_labels.position = False, XL_LABEL_POSITION.OUTSIDE_END
        if series.style == "bar" and len(series.labels) * len(series.values) <= 16:
            plot.has_data_labels = plot.data_labels.show_value = True

    def picture(self, picture: Picture, box: Box) -> None:
        left, top, width, height = lengths(box)
        shape = self._slide.shapes.add_picture(io.BytesIO(picture.data), left, top)
        scale = min(width / shape.width, height / shape.height)
        shape.width, shape.height = int(shape.width * scale), int(shape.height * scale)
        shape.left += (width - shape.width) // 2
        shape.element.nvPicPr.cNvPr.set("descr", picture.caption)

    def notes(self, text: str) -> None:
        if text:
            self._slide.notes_slide.notes_text_frame.text = text

    def page_number(self, number: int, box: Box, colour: MSO_THEME_COLOR) -> None:
        """A field, so that it stays right when slides are moved."""
        self.text(str(number), box, 12, colour, align=PP_ALIGN.RIGHT)
        (run,) = self._slide.shapes[-1].element.xpath(".//a:r")
        run.tag = run.tag.removesuffix("r") + "fld"
        run.attrib.update({"id": "{B6F15528-21DE-4FAA-801E-634DDDAF4B2B}", "type": "slidenum"})


def _unbulleted(paragraph: Any) -> None:
    paragraph._pPr.attrib.update({"marL": "0", "indent": "0"})
    paragraph._pPr.append(OxmlElement("a:buNone"))


def _add_span(paragraph: Any, span: Span, style: str, size: int) -> None:
    for at, line in enumerate(span.text.split("\n")):
        if at:
            paragraph.add_line_break()
        run = paragraph.add_run()
        run.text, run.font.size = line, Pt(size)
        run.font.bold, run.font.italic = span.bold or style == "heading", span.italic or style == "quote"
        if span.struck:
            run.font._element.set("strike", "sngStrike")
        if style == "code":
            run.font.name = "Consolas"
        if span.link:
            run.hyperlink.address = span.link
