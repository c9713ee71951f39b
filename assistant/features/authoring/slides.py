"""A presentation: a cover, an agenda, content slides in layouts that take turns, and the takeaways."""

import io
import math
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import cycle

from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import MSO_SHAPE

from assistant.features.authoring.canvas import ACCENT, BODY, DARK, HIGHLIGHT, LIGHT, WHITE, Canvas, fitting_size
from assistant.features.authoring.content import Piece, Point, Section
from assistant.features.authoring.theme import COVER, HEIGHT, MARGIN, TITLE_AND_TEXT, WIDTH, Box, themed_presentation
from assistant.phrases import say

_FULL = WIDTH - 2 * MARGIN
_TITLE: Box = (MARGIN, 0.5, _FULL, 1.0)
_PAGE_NUMBER: Box = (WIDTH - MARGIN - 1, 6.95, 1, 0.3)
_FEWEST_WITH_AGENDA = 7
_MOST_TAKEAWAYS = 4
_MOST_CARDS = 4


def sections_for(slides: int) -> int:
    """How many of that many slides hold content."""
    return slides - 3 if slides >= _FEWEST_WITH_AGENDA else max(1, slides - 1)


def build_slides(piece: Piece, slides: int) -> bytes:
    deck = themed_presentation()
    framed = slides >= _FEWEST_WITH_AGENDA

    def page(colour: MSO_THEME_COLOR = BODY) -> Canvas:
        canvas = Canvas(deck, TITLE_AND_TEXT)
        canvas.page_number(len(deck.slides), _PAGE_NUMBER, colour)
        return canvas

    if slides > 1:
        _cover(Canvas(deck, COVER), piece)
    if framed:
        _agenda(page(), [section.heading for section in piece.sections])
    for section, layout in zip(piece.sections, cycle((_cards, _panel, _steps))):
        (layout if 0 < len(section.points) <= _MOST_CARDS else _panel)(page(), section)
    if framed:
        _takeaways(page(WHITE), piece.sections)
    about = deck.core_properties
    about.title, about.author, about.last_modified_by, about.comments = piece.title[:255], "", "", ""
    about.created = about.modified = datetime.now(UTC)
    deck.save(saved := io.BytesIO())
    return saved.getvalue()


def _cover(canvas: Canvas, piece: Piece) -> None:
    canvas.background(DARK)
    canvas.shape((10.2, 0, WIDTH - 10.2, HEIGHT), ACCENT)
    canvas.shape((9.0, 3.9, 2.4, 2.4), HIGHLIGHT, MSO_SHAPE.OVAL)
    canvas.shape((11.3, 1.2, 1.1, 1.1), WHITE, MSO_SHAPE.DONUT)
    canvas.text(piece.title, (MARGIN, 1.5, 8.2, 2.6), 54, WHITE, into=canvas.title, bold=True, middle=True)
    canvas.shape((MARGIN, 4.25, 1.4, 0.08), HIGHLIGHT)
    canvas.text(piece.subtitle or " ", (MARGIN, 4.6, 7.6, 1.5), 24, LIGHT, into=canvas.body)


def _heading(canvas: Canvas, heading: str, message: str = "") -> None:
    canvas.shape((0, 0.68, 0.3, 0.64), HIGHLIGHT)
    canvas.text(heading, _TITLE, 34, DARK, into=canvas.title, bold=True, middle=True)
    if message:
        canvas.text(message, (MARGIN, 1.5, _FULL, 0.85), 22, ACCENT, into=canvas.body)
    else:
        canvas.drop_body()


def _agenda(canvas: Canvas, headings: Sequence[str]) -> None:
    _heading(canvas, say("authoring.agenda"))
    columns = 1 if len(headings) <= 5 else 2 if len(headings) <= 16 else 3
    rows = math.ceil(len(headings) / columns)
    width, height = _FULL / columns, min(1.2, 4.9 / rows)
    badge = min(0.62, height * 0.75)
    size = fitting_size(headings, (0, 0, width - 1.1, height * 0.85), 22)
    for position, heading in enumerate(headings):
        left, top = MARGIN + position // rows * width, 1.8 + position % rows * height
        canvas.badge(position + 1, left, top + (height - badge) / 2, badge)
        canvas.text(heading, (left + 0.85, top, width - 1.1, height), size, BODY, middle=True)


def _cards(canvas: Canvas, section: Section) -> None:
    _heading(canvas, section.heading, section.message)
    step = (_FULL + 0.35) / len(section.points)
    label_size, text_size = _sizes(section.points, step - 0.95, 0.8, 1.7)
    for position, point in enumerate(section.points):
        left = MARGIN + position * step
        canvas.shape((left, 2.65, step - 0.35, 3.9), LIGHT)
        canvas.shape((left, 2.65, step - 0.35, 0.1), ACCENT)
        canvas.badge(position + 1, left + 0.3, 3.0, 0.62)
        canvas.text(point.label, (left + 0.3, 3.8, step - 0.95, 0.8), label_size, DARK, bold=True, middle=True)
        canvas.text(point.text, (left + 0.3, 4.75, step - 0.95, 1.7), text_size, BODY)


def _panel(canvas: Canvas, section: Section) -> None:
    canvas.shape((0, 0, 5.2, HEIGHT), DARK)
    canvas.text(section.heading, (MARGIN, 1.0, 3.9, 2.2), 34, WHITE, into=canvas.title, bold=True, middle=True)
    canvas.shape((MARGIN, 3.4, 1.1, 0.07), HIGHLIGHT)
    canvas.text(section.message or " ", (MARGIN, 3.75, 3.9, 2.8), 22, LIGHT, into=canvas.body)
    step = 5.8 / max(3, len(section.points))
    label_size, text_size = _sizes(section.points, 6.3, step * 0.26, step * 0.52)
    for position, point in enumerate(section.points):
        top = (HEIGHT - step * (len(section.points) - 0.2)) / 2 + position * step
        canvas.shape((5.9, top, 0.07, step * 0.75), ACCENT)
        canvas.text(point.label, (6.2, top, 6.3, step * 0.26), label_size, DARK, bold=True)
        canvas.text(point.text, (6.2, top + step * 0.27, 6.3, step * 0.52), text_size, BODY)


def _steps(canvas: Canvas, section: Section) -> None:
    _heading(canvas, section.heading, section.message)
    step = 4.2 / max(3, len(section.points))
    height = step - 0.2
    label_size = fitting_size([point.label for point in section.points], (0, 0, 2.9, height - 0.15), 22)
    text_size = fitting_size([point.text for point in section.points], (0, 0, _FULL - 4.1, height - 0.15), 20)
    for position, point in enumerate(section.points):
        top = 2.55 + position * step
        canvas.shape((MARGIN, top, _FULL, height), LIGHT)
        canvas.shape((MARGIN, top, 3.5, height), ACCENT)
        canvas.text(point.label, (MARGIN + 0.3, top, 2.9, height), label_size, WHITE, bold=True, middle=True)
        canvas.text(point.text, (MARGIN + 3.85, top, _FULL - 4.1, height), text_size, BODY, middle=True)


def _takeaways(canvas: Canvas, sections: Sequence[Section]) -> None:
    canvas.background(DARK)
    canvas.text(say("authoring.takeaways"), _TITLE, 34, WHITE, into=canvas.title, bold=True, middle=True)
    canvas.drop_body()
    said = [each.message for each in sections if each.message] or [each.heading for each in sections]
    spread = (round(each * (len(said) - 1) / (_MOST_TAKEAWAYS - 1)) for each in range(_MOST_TAKEAWAYS))
    messages = list(dict.fromkeys(said[each] for each in spread))
    size = fitting_size(messages, (0, 0, _FULL - 1, 1.0), 24)
    for position, message in enumerate(messages):
        top = 1.8 + position * 1.2
        canvas.badge(position + 1, MARGIN, top + 0.19, 0.62, HIGHLIGHT)
        canvas.text(message, (MARGIN + 1, top, _FULL - 1, 1.0), size, WHITE, middle=True)


def _sizes(points: Sequence[Point], width: float, label_height: float, text_height: float) -> tuple[int, int]:
    """One size for all the labels of a slide, and one for all their texts."""
    labels = fitting_size([point.label for point in points] or [""], (0, 0, width, label_height), 24)
    return labels, fitting_size([point.text for point in points] or [""], (0, 0, width, text_height), 20)
