"""Excel."""

import io
import warnings
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

import openpyxl

from assistant.errors import Failure
from assistant.phrases import say
from assistant.text.documents.document import MOST_CHARACTERS, Part, TooMuchText, label
from assistant.text.documents.text import table

MOST_CELLS = 2_000_000

warnings.filterwarnings("ignore", module="openpyxl")  # It warns of styles and extensions, which text does not need.


def sheet_parts(name: str, data: bytes) -> Iterator[Part]:
    cells = characters = 0
    for position, sheet in enumerate(_sheets(data, computed=True)):
        rows = []
        for row in sheet.iter_rows():
            rows.append([_shown(cell) for cell in row])
            cells += len(row) or 1
            characters += sum(len(text or "") for text in rows[-1])
            if cells > MOST_CELLS:
                raise Failure(say("documents.too_many_cells", name=name, millions=MOST_CELLS // 10**6))
            if characters > MOST_CHARACTERS:
                raise TooMuchText(name)
        if any(None in row for row in rows):
            rows = list(map(_with_formulas, rows, _sheets(data, computed=False)[position].values))
        place = say("documents.sheet", title=label(sheet.title))
        yield table(([text or "" for text in row] for row in rows), place)


def _sheets(data: bytes, *, computed: bool) -> list[Any]:
    sheets: list[Any] = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=computed).worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs record a wrong size.
    return sheets


def _with_formulas(texts: list[str | None], formulas: tuple[object, ...]) -> list[str | None]:
    """A file that no spreadsheet has opened yet holds formulas without their results."""
    return [text or (each if isinstance(each, str) else "") for text, each in zip(texts, formulas, strict=True)]


def _shown(cell: Any) -> str | None:
    """The value much as a spreadsheet shows it. None for a cell that is stored but has no value."""
    match value := cell.value:
        case None:
            return "" if cell.number_format is None else None
        case bool():
            return str(value).upper()
        case datetime():
            return f"{value:%Y-%m-%d}" if value.time() == time() else str(value)
        case int() | float() if cell.number_format.endswith("%") and not cell.number_format.endswith("\\%"):
            return f"{value * 100:.15g}%"
        case int() if not cell.number_format.strip("0"):
            return str(value).zfill(len(cell.number_format))
        case float():
            return f"{value:.15g}"
    return str(value)
