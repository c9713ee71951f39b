"""Tables whose columns line up in terminal cells, and which need not end before their first rows are shown."""

import re
from itertools import zip_longest

from msgspec import Struct, structs
from rich.text import Text

from assistant.terminal.markdown.inline import inline
from assistant.terminal.wrapping import hanging, wrap

_MEASURED_ROWS = 30
_GAP = "  "
_NARROWEST_COLUMN = 6
_BAR = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r":?-+:?")
_BREAK = re.compile(r"<br ?/?>")

Row = tuple[Text, ...]


class TableBlock(Struct, frozen=True):
    """An open table. Its first rows are held to measure the columns; later ones are final as they come."""

    heading: Row
    rules: tuple[str, ...]
    held: tuple[Row, ...] = ()
    widths: tuple[int, ...] | None = None
    """Empty where the window has no room for columns."""

    @classmethod
    def opened_by(cls, heading: str, line: str) -> "TableBlock | None":
        rules = _split(line)
        if "|" not in line or len(rules) != len(_split(heading)) or not all(map(_RULE.fullmatch, rules)):
            return None
        return cls(tuple(Text.assemble(cell, style="bold") for cell in _row(heading, len(rules))), tuple(rules))

    def add(self, line: str, width: int) -> tuple["TableBlock", list[Text]]:
        row = _row(line, len(self.rules))
        if self.widths is not None and sum(self.widths) + len(_GAP) * (len(self.widths) - 1) <= width:
            return self, self._lines(row, width)
        grown = structs.replace(self, held=(*self.held, row), widths=None)
        if len(grown.held) < _MEASURED_ROWS:
            return grown, []
        measured = grown._measured(width, spare=4)
        return structs.replace(measured, held=()), measured._all_lines(width)

    def close(self, width: int) -> list[Text]:
        return self._measured(width, spare=0)._all_lines(width) if self.widths is None else []

    def _measured(self, width: int, spare: int) -> "TableBlock":
        """The widest columns give way first. `spare` cells, where they fit, allow for rows still to come."""
        wanted = [max(2, *(cell.cell_len for cell in column)) for column in zip(self.heading, *self.held, strict=True)]
        room = width - len(_GAP) * (len(wanted) - 1)
        for limit in range(width, _NARROWEST_COLUMN - 1, -1):
            widths = [min(each, limit) for each in wanted]
            if sum(widths) <= room:
                extra = min(spare, (room - sum(widths)) // len(widths))
                return structs.replace(self, widths=tuple(each + extra for each in widths))
        return structs.replace(self, widths=())

    def _all_lines(self, width: int) -> list[Text]:
        body = [line for row in self.held for line in self._lines(row, width)]
        if not self.widths:
            return body or wrap(Text(" · ").join(self.heading), width)
        return [*self._lines(self.heading, width), Text(_GAP.join("─" * each for each in self.widths), "dim"), *body]

    def _lines(self, row: Row, width: int) -> list[Text]:
        if not self.widths:
            fields = (Text.assemble(name, ": ", cell) for name, cell in zip(self.heading, row, strict=True))
            return hanging(Text("• "), Text(" · ").join(fields), width)
        columns = [
            [cell] if cell.cell_len <= room else wrap(cell, room) for cell, room in zip(row, self.widths, strict=True)
        ]
        return [self._line(cells, self.widths) for cells in zip_longest(*columns, fillvalue=Text())]

    def _line(self, cells: Row, widths: tuple[int, ...]) -> Text:
        line = Text()
        for cell, room, rule in zip(cells, widths, self.rules, strict=True):
            slack = room - cell.cell_len
            before = (slack // 2 if rule[0] == ":" else slack) if rule[-1] == ":" else 0
            line.append(" " * before).append_text(cell).append(" " * (slack - before) + _GAP)
        line.rstrip()
        return line


def _split(line: str) -> list[str]:
    cells = [cell.strip() for cell in _BAR.split(line.strip().removeprefix("|"))]
    return cells if cells[-1] else cells[:-1]


def _row(line: str, columns: int) -> Row:
    """Surplus cells join the last one, so that nothing is lost."""
    cells = [_BREAK.sub(" ", cell).replace("\\|", "|") for cell in _split(line)]
    cells += [""] * (columns - len(cells))
    return tuple(map(inline, [*cells[: columns - 1], " | ".join(cells[columns - 1 :])]))
