"""A presentation. Each section gets the layout that suits it, and further slides if it needs them."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

from pptx.enum.shapes import MSO_SHAPE

from assistant.features.authoring.canvas import (
    ACCENT,
    BODY,
    COVER,
    DARK,
    HEIGHT,
    HIGHLIGHT,
    LIGHT,
    MARGIN,
    TITLE_AND_TEXT,
    WHITE,
    WIDTH,
    Box,
    Canvas,
    column_widths,
    fitting_size,
    height_of,
    themed_presentation,
)
from assistant.features.authoring.content import Block, Picture, Piece, Section, Table, Text, saved

_FULL = WIDTH - 2 * MARGIN
_TITLE: Box = (MARGIN, 0.5, _FULL, 1.0)
_PAGE_NUMBER: Box = (WIDTH - MARGIN - 1, 6.95, 1, 0.3)
_TOP, _ROOM, _BESIDE, _ABOVE = 1.7, 5.1, 4.2, 1.3
_BOLD = 0.88  # How much of a line's usual text fits it in bold.
_SMALLEST_PROSE, _TABLE_TEXT = 18, 15
_MOST_ON_CARDS = 420  # Bytes, since a Chinese character takes the room of two letters or more.
_MOST_CARDS, _MOST_NUMBERED, _LONGEST_LINE = 4, 27, 260


class _Point(NamedTuple):
    label: str
    text: str


class _Points(NamedTuple):
    heading: str
    message: str
    points: list[_Point]


def build_slides(piece: Piece) -> tuple[bytes, int]:
    """The file, and how many slides it has."""
    deck, layouts = themed_presentation(), cycle((_cards, _panel, _steps))
    opening, *sections = piece.sections

    def page(notes: str, *, dark: bool = False) -> Canvas:
        canvas = Canvas(deck, TITLE_AND_TEXT)
        canvas.page_number(len(deck.slides), _PAGE_NUMBER, WHITE if dark else BODY)
        canvas.notes(notes)
        return canvas

    if piece.title:
        subtitle = "".join(_lines(opening.blocks[:1], "paragraph"))
        _cover(cover := Canvas(deck, COVER), piece.title, subtitle)
        cover.notes(opening.notes)
        opening = Section(piece.title, opening.blocks[bool(subtitle) :])
    for section in [opening] * bool(opening.blocks or opening.notes) + sections:
        lines = _lines(section.blocks, "numbered")
        if points := _as_points(section):
            wordy = len(points.points) * max(len(each.text.encode()) for each in points.points) > _MOST_ON_CARDS
            next(each for each in layouts if not (wordy and each is _cards))(page(section.notes), points)
        elif 1 < len(lines) <= _MOST_NUMBERED and sum(map(len, lines)) < 4 * _LONGEST_LINE:
            dark = len(sections) > 1 and section is sections[-1]
            _numbered(page(section.notes, dark=dark), section.heading, lines, dark=dark)
        else:
            for at, (texts, visual) in enumerate(_pages(section.blocks)):
                _plain(page("" if at else section.notes), section.heading, texts, visual)
    for slide in deck.slides:  # An empty placeholder would show "Click to add text".
        for empty in [each.element for each in slide.placeholders if not each.text]:
            empty.getparent().remove(empty)
    return saved(deck, piece.title), len(deck.slides)


def _lines(blocks: Sequence[Block], style: str) -> list[str]:
    """The blocks as short lines of text, if they all have that style and nothing that a bare line would lose."""
    texts = [each for each in blocks if isinstance(each, Text) and each.style == style and not each.level]
    plain = not any(span.link or span.struck for each in texts for span in each.spans)
    in_order = style != "numbered" or all(each.number == at for at, each in enumerate(texts, 1))
    fit = len(texts) == len(blocks) and all(len(each.plain) <= _LONGEST_LINE for each in texts)
    return [each.plain for each in texts] if plain and in_order and fit else []


def _as_points(section: Section) -> _Points | None:
    """A sentence and a few bullets that each open with a label in bold."""
    message = "".join(_lines(section.blocks[:1], "paragraph"))
    items = section.blocks[bool(message) :]
    labels = [each.spans[0].text for each in items if isinstance(each, Text) and each.spans[0].bold]
    if not 1 < len(labels) == len(lines := _lines(items, "bullet")) <= _MOST_CARDS:
        return None
    points = [_Point(a.rstrip(":："), b.removeprefix(a).lstrip(" :：–—")) for a, b in zip(labels, lines, strict=True)]
    return _Points(section.heading, message, points)


def _height(texts: Sequence[Text], width: float, size: int) -> float:
    return sum(height_of(each.plain, width - 0.5 - each.level / 2, size) + size / 144 for each in texts)


def _pages(blocks: Sequence[Block]) -> Iterator[tuple[list[Text], Table | Picture | None]]:
    """Text goes with the first table, chart or picture if there is room for both."""
    pages: list[list[Text]] = [[]]
    for text in (each for each in blocks if isinstance(each, Text)):
        if pages[-1] and _height([*pages[-1], text], _FULL, _SMALLEST_PROSE) > _ROOM:
            pages.append([])
        pages[-1].append(text)
    visuals = [part for each in blocks if not isinstance(each, Text) for part in _parts(each)]
    width, room = (_FULL, _ABOVE) if visuals and _is_grid(visuals[0]) else (_BESIDE, _ROOM)
    shared = visuals.pop(0) if visuals and _height(pages[-1], width, _SMALLEST_PROSE) <= room else None
    yield from ((texts, shared if texts is pages[-1] else None) for texts in pages)
    yield from (([], each) for each in visuals)


def _is_grid(visual: Table | Picture) -> bool:
    return isinstance(visual, Table) and not visual.chart


def _parts(visual: Table | Picture) -> Iterator[Table | Picture]:
    """A long table in parts that each fit a slide, under the same header."""
    if not isinstance(visual, Table) or visual.chart:
        yield visual
        return
    widths = column_widths(visual.rows, _FULL)
    heights = [
        max(0.45, *(height_of(c, max(0.2, w - 0.2), _TABLE_TEXT) + 0.1 for c, w in zip(row, widths, strict=True)))
        for row in visual.rows
    ]
    start = 1
    for end in range(2, len(heights)):
        if heights[0] + sum(heights[start : end + 1]) > _ROOM - _ABOVE + 0.3:
            yield Table([visual.rows[0], *visual.rows[start:end]])
            start = end
    yield Table([visual.rows[0], *visual.rows[start:]])


def _plain(canvas: Canvas, heading: str, texts: list[Text], visual: Table | Picture | None) -> None:
    _heading(canvas, heading)
    box = rest = (MARGIN, _TOP, _FULL, _ROOM)
    if texts and visual and _is_grid(visual):
        used = min(_ABOVE, _height(texts, _FULL, 24) + 0.1)
        box, rest = (MARGIN, _TOP, _FULL, used), (MARGIN, _TOP + used, _FULL, _ROOM - used)
    elif texts and visual:
        box, rest = (MARGIN, _TOP, _BESIDE, _ROOM), (MARGIN + _BESIDE + 0.3, _TOP, _FULL - _BESIDE - 0.3, _ROOM)
    canvas.prose(texts, box, next((size for size in range(24, 8, -1) if _height(texts, box[2], size) <= box[3]), 8))
    if isinstance(visual, Picture):
        canvas.picture(visual, rest)
    elif visual and visual.chart:
        canvas.chart(visual, rest)
    elif visual:
        roomy = len(visual.rows) <= 6 and sum(map(len, max(visual.rows, key=lambda row: len("".join(row))))) < 60
        canvas.table(visual, rest, 20 if roomy else _TABLE_TEXT)


def _cover(canvas: Canvas, title: str, subtitle: str) -> None:
    canvas.background(DARK)
    canvas.shape((10.2, 0, WIDTH - 10.2, HEIGHT), ACCENT)
    canvas.shape((9.0, 3.9, 2.4, 2.4), HIGHLIGHT, MSO_SHAPE.OVAL)
    canvas.shape((11.3, 1.2, 1.1, 1.1), WHITE, MSO_SHAPE.DONUT)
    canvas.text(title, (MARGIN, 1.5, 8.2, 2.4), 48, WHITE, into=canvas.title, bold=True, middle=True)
    canvas.shape((MARGIN, 4.25, 1.4, 0.08), HIGHLIGHT)
    canvas.text(subtitle, (MARGIN, 4.6, 7.6, 1.5), 24, LIGHT, into=canvas.body)


def _heading(canvas: Canvas, heading: str, message: str = "") -> None:
    canvas.shape((0, 0.68, 0.3, 0.64), HIGHLIGHT)
    canvas.text(heading, _TITLE, 34, DARK, into=canvas.title, bold=True, middle=True)
    if message:
        canvas.text(message, (MARGIN, 1.5, _FULL, 0.85), 22, ACCENT, into=canvas.body)


def _numbered(canvas: Canvas, heading: str, lines: Sequence[str], *, dark: bool) -> None:
    if dark:
        canvas.background(DARK)
        canvas.text(heading, _TITLE, 34, WHITE, into=canvas.title, bold=True, middle=True)
    else:
        _heading(canvas, heading)
    columns = 1 if len(lines) <= 5 else 2 if len(lines) <= 16 else 3
    rows = math.ceil(len(lines) / columns)
    width, height = _FULL / columns, min(1.2, 4.9 / rows)
    badge = min(0.62, height * 0.75)
    size = fitting_size(lines, (0, 0, width - 1.1, height * 0.85), 24)
    for position, line in enumerate(lines):
        left, top = MARGIN + position // rows * width, 1.8 + position % rows * height
        canvas.badge(position + 1, left, top + (height - badge) / 2, badge, HIGHLIGHT if dark else ACCENT)
        canvas.text(line, (left + 0.85, top, width - 1.1, height), size, WHITE if dark else BODY, middle=True)


def _cards(canvas: Canvas, section: _Points) -> None:
    _heading(canvas, section.heading, section.message)
    step = (_FULL + 0.35) / len(section.points)
    label_size, text_size = _sizes(section.points, step - 0.95, 0.9, 2.6)
    for position, point in enumerate(section.points):
        left = MARGIN + position * step
        canvas.shape((left, 2.55, step - 0.35, 4.2), LIGHT)
        canvas.shape((left, 2.55, step - 0.35, 0.1), ACCENT)
        canvas.text(point.label, (left + 0.3, 2.9, step - 0.95, 0.9), label_size, DARK, bold=True, middle=True)
        canvas.text(point.text, (left + 0.3, 3.95, step - 0.95, 2.6), text_size, BODY)


def _panel(canvas: Canvas, section: _Points) -> None:
    canvas.shape((0, 0, 5.2, HEIGHT), DARK)
    canvas.text(section.heading, (MARGIN, 1.0, 3.9, 2.2), 34, WHITE, into=canvas.title, bold=True, middle=True)
    canvas.shape((MARGIN, 3.4, 1.1, 0.07), HIGHLIGHT)
    canvas.text(section.message, (MARGIN, 3.75, 3.9, 2.8), 22, LIGHT, into=canvas.body)
    step = 6.3 / max(3.2, len(section.points))
    label_size, text_size = _sizes(section.points, 6.3, step * 0.26, step * 0.52)
    for position, point in enumerate(section.points):
        top = (HEIGHT - step * (len(section.points) - 0.2)) / 2 + position * step
        canvas.shape((5.9, top, 0.07, step * 0.75), ACCENT)
        canvas.text(point.label, (6.2, top, 6.3, step * 0.26), label_size, DARK, bold=True)
        canvas.text(point.text, (6.2, top + step * 0.27, 6.3, step * 0.52), text_size, BODY)


def _steps(canvas: Canvas, section: _Points) -> None:
    _heading(canvas, section.heading, section.message)
    step = 4.2 / max(2.4, len(section.points))
    height = step - 0.2
    label_size = fitting_size([point.label for point in section.points], (0, 0, 2.9 * _BOLD, height - 0.15), 22)
    text_size = fitting_size([point.text for point in section.points], (0, 0, _FULL - 4.1, height - 0.15), 20)
    for position, point in enumerate(section.points):
        top = 2.55 + position * step
        canvas.shape((MARGIN, top, _FULL, height), LIGHT)
        canvas.shape((MARGIN, top, 3.5, height), ACCENT)
        canvas.text(point.label, (MARGIN + 0.3, top, 2.9, height), label_size, WHITE, bold=True, middle=True)
        canvas.text(point.text, (MARGIN + 3.85, top, _FULL - 4.1, height), text_size, BODY, middle=True)


def _sizes(points: Sequence[_Point], width: float, label_height: float, text_height: float) -> tuple[int, int]:
    """One size for all the labels of a slide, and one for all their texts."""
    labels = fitting_size([point.label for point in points], (0, 0, width * _BOLD, label_height), 24)
    return labels, fitting_size([point.text for point in points], (0, 0, width, text_height), min(labels, 20))
