"""Rows in columns that line up in terminal cells. Unlike a Rich table, it lays out one row at a time."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Literal

from rich.text import Text

from assistant.terminal.wrapping import hanging, wrap

Alignment = Literal["left", "centre", "right"]
Row = Sequence[Text]

_GAP = "  "
_NARROWEST = 8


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
