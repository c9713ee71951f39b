"""Styled text as rows and columns, measured in terminal cells, and as what a terminal is sent."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate, zip_longest
from typing import Literal

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.segment import Segment, Segments
from rich.text import Text

_UNSPACED = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_OPENING, _CLOSING = "（《「『【“", "，。、；：？！）》」』】”…"
# Rich breaks only at spaces. Chinese may break after any character, so long as punctuation stays with its word.
_WORD = re.compile(f"[{_OPENING}]*(?:[{_UNSPACED}]|[^ {_UNSPACED}]+)[{_CLOSING}]* *| +")
Alignment = Literal["left", "centre", "right"]
Row = Sequence[Text]

_GAP = "  "
_NARROWEST = 8


def paint(console: Console, lines: Iterable[Text]) -> str:
    """Nothing is wrapped or cropped here: a long line of code is left to the terminal, and so copies as one line."""
    segments: list[Segment] = []
    for line in lines:
        segments += Text.assemble(line).render(console, end="\n")
    with console.capture() as captured:
        console.print(Segments(segments), crop=False)
    return captured.get()


def wrap(text: Text, width: int) -> list[Text]:
    """One line as rows that break between words. A row keeps the spaces that followed it, if it is the last."""
    width = max(width, 2)
    if text.cell_len <= width:
        return [text.copy()]
    breaks, used = [], 0
    for match in _WORD.finditer(text.plain):
        word, start = match[0].rstrip(" "), match.start()
        size = cell_len(word)
        if used and used + size > width:
            breaks.append(start)
            used = 0
        if size > width:
            *full, last = chop_cells(word, width)
            breaks += [start + offset for offset in accumulate(map(len, full))]
            size = cell_len(last)
        used += size + len(match[0]) - len(word)
    rows = list(text.divide(breaks))
    for row in rows[:-1]:
        row.rstrip()
    return rows


def fold(text: Text, width: int) -> list[Text]:
    """One line as full rows, with every space kept."""
    if text.cell_len <= width:
        return [text]
    return list(text.divide(list(accumulate(map(len, chop_cells(text.plain, max(width, 2)))))[:-1]))


def hanging(first: Text, text: Text, width: int) -> list[Text]:
    """Wrapped rows after a marker, with the later ones indented to match."""
    return beside(first, Text(" " * first.cell_len), wrap(text, width - first.cell_len))


def beside(first: Text, later: Text, rows: list[Text]) -> list[Text]:
    """The rows, each after its margin."""
    if not first:
        return rows
    return [Text.assemble(later if position else first, row) for position, row in enumerate(rows)]


class Columns:
    def __init__(
        self, heading: Row, rows: Sequence[Row], width: int, alignments: Sequence[Alignment] = (), spare: int = 0
    ) -> None:
        """Measure the rows. `spare` cells a column, where they fit, allow for rows that are still to come."""
        self.width = width
        self._heading = [Text.assemble(cell, style="bold") for cell in heading]
        self._alignments = alignments or ["left"] * len(heading)
        wanted = [max(2, *(cell.cell_len for cell in column)) for column in zip(heading, *rows, strict=True)]
        self._widths = _shared(wanted, width - len(_GAP) * (len(wanted) - 1), spare)

    def table(self, rows: Sequence[Row]) -> list[Text]:
        body = [line for row in rows for line in self.lines(row)]
        if not self._widths:
            return body or wrap(Text(" · ").join(self._heading), self.width)
        return [*self.lines(self._heading), Text(_GAP.join("─" * each for each in self._widths), "dim"), *body]

    def lines(self, row: Row) -> list[Text]:
        """Where the window has no room for columns, each cell follows its heading."""
        if not self._widths:
            fields = (Text.assemble(name, ": ", cell) for name, cell in zip(self._heading, row, strict=True))
            return hanging(Text("• "), Text(" · ").join(fields), self.width)
        cells = zip(row, self._widths, strict=True)
        wrapped = [[cell] if cell.cell_len <= room else wrap(cell, room) for cell, room in cells]
        return [self._line(pieces) for pieces in zip_longest(*wrapped, fillvalue=Text())]

    def _line(self, cells: Row) -> Text:
        line = Text()
        for cell, room, alignment in zip(cells, self._widths, self._alignments, strict=True):
            slack = room - cell.cell_len
            before = {"left": 0, "centre": slack // 2, "right": slack}[alignment]
            line.append(" " * before).append_text(cell).append(" " * (slack - before) + _GAP)
        line.rstrip()
        return line


def _shared(wanted: list[int], room: int, spare: int) -> list[int]:
    """The widest columns give way first. Empty if even that is not enough."""
    for limit in range(max(room, _NARROWEST), _NARROWEST - 1, -1):
        widths = [min(each, limit) for each in wanted]
        if sum(widths) <= room:
            extra = min(spare, (room - sum(widths)) // len(widths))
            return [each + extra for each in widths]
    return []
