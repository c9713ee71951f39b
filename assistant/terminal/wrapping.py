"""Breaking styled text into rows, measured in terminal cells."""

import re
from itertools import accumulate

from rich.cells import cell_len, chop_cells
from rich.text import Text

_UNSPACED = "\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef"
_OPENING, _CLOSING = "（《「『【“", "，。、；：？！）》」』】”…"
# Rich breaks only at spaces. Chinese may break after any character, so long as punctuation stays with its word.
_WORD = re.compile(f"[{_OPENING}]*(?:[{_UNSPACED}]|[^ {_UNSPACED}]+)[{_CLOSING}]* *| +")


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
