"""Rows that a request spells out. Code splits them, since a small model drops and garbles cells as it copies."""

import re
from itertools import groupby

from assistant.features.authoring.figures import figures_of
from assistant.features.authoring.order import SAVING

_COMMA = r"(?<!\d),|,(?!\d{3}\b)|[，、]|(?<=[\d%]) and "
_CELL_BORDER = r"(?<!\d),|,(?!\d{3}\b)|[\t|，]"


def listed_rows(request: str) -> list[list[str]]:
    """The rows after a colon or on the lines that follow, if there are several and they all have one shape."""
    _, *data = re.split(r"[:：\n]", request, maxsplit=1)
    text = SAVING.sub("", "".join(data)).strip().rstrip(".。")
    for between_rows, cells in (("\n", _cells), ("[;；]", _cells), ("[\n;；]", _runs), (_COMMA, _runs)):
        rows = [cells(record) for record in re.split(between_rows, text) if record.strip()]
        if len(rows) > 1 and len(set(map(len, rows))) == 1 and len(rows[0]) > 1:
            return rows
    return []


def _cells(record: str) -> list[str]:
    return [cell.strip() for cell in re.split(_CELL_BORDER, record)]


def _runs(record: str) -> list[str]:
    """Each number is a cell, and so are the words between numbers."""
    spaced = re.sub(r"(?<=[\u3400-\u9fff])(?=\d)|(?<!\d)[:：=]", " ", record.strip().removeprefix("and "))
    cells: list[str] = []
    for is_number, run in groupby(spaced.split(), key=lambda word: figures_of([word]) is not None):
        words = list(run)
        cells += words if is_number else [" ".join(words)]
    return cells
