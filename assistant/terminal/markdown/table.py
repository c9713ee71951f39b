"""Tables, which need not end before their first rows are shown."""

import re

from msgspec import Struct, structs
from rich.text import Text

from assistant.terminal.columns import Alignment, Columns, Row
from assistant.terminal.markdown.inline import inline

_MEASURED_ROWS = 30
_SPARE_CELLS = 4
_BAR = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r":?-+:?")
_BREAK = re.compile(r"<br ?/?>")
_ALIGNMENTS: dict[str, Alignment] = {"-:": "right", "::": "centre"}


class TableBlock(Struct, frozen=True):
    """An open table. Its first rows are held to measure the columns; later ones are final as they come."""

    heading: Row
    alignments: tuple[Alignment, ...]
    held: tuple[Row, ...] = ()
    columns: Columns | None = None

    @classmethod
    def opened_by(cls, heading: str, line: str) -> "TableBlock | None":
        rules = _split(line)
        if "|" not in line or not rules or len(rules) != len(_split(heading)) or not all(map(_RULE.fullmatch, rules)):
            return None
        return cls(_row(heading, len(rules)), tuple(_ALIGNMENTS.get(rule[0] + rule[-1], "left") for rule in rules))

    def add(self, line: str, width: int) -> tuple["TableBlock", list[Text]]:
        row = _row(line, len(self.heading))
        if self.columns and self.columns.width <= width:
            return self, self.columns.lines(row)
        held = (*self.held, row)
        if len(held) < _MEASURED_ROWS:
            return structs.replace(self, held=held, columns=None), []
        columns = Columns(self.heading, held, width, self.alignments, _SPARE_CELLS)
        return structs.replace(self, held=(), columns=columns), columns.table(held)

    def close(self, width: int) -> list[Text]:
        return [] if self.columns else Columns(self.heading, self.held, width, self.alignments).table(self.held)


def _split(line: str) -> list[str]:
    cells = [cell.strip() for cell in _BAR.split(line.strip().removeprefix("|"))]
    return cells if cells[-1] else cells[:-1]


def _row(line: str, columns: int) -> Row:
    """Surplus cells join the last one, so that nothing is lost."""
    cells = [_BREAK.sub(" ", cell).replace("\\|", "|") for cell in _split(line)]
    cells += [""] * (columns - len(cells))
    return tuple(map(inline, [*cells[: columns - 1], " | ".join(cells[columns - 1 :])]))
