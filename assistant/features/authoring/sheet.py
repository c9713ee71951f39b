"""A spreadsheet. The only formulas in it are the totals that are written here."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from datetime import date
from typing import Any

from openpyxl import Workbook
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter

from assistant.features.authoring.content import NAVY, Table
from assistant.features.authoring.figures import TOTAL, Figures, figures_of
from assistant.phrases import say

_WANTS_TOTAL = re.compile(r"\b(totals?|sum)\b|合计|总计|求和", re.IGNORECASE)
_NOT_SUMMED = re.compile(r"\b(year|id|no|number|age|rate|price|code|phone)\b|年|号|单价", re.IGNORECASE)
_NARROWEST, _WIDEST = 10, 50


def build_sheet(table: Table, suffix: str, request: str, *, own_data: bool) -> bytes:
    """A model's arithmetic is not trusted: its row of totals gives way to formulas. The user's own stays as it is."""
    if suffix == ".csv":
        return _csv(table)
    has_total = bool(table.rows and TOTAL.fullmatch(table.rows[-1][0]))
    totalled = (has_total and not own_data) or (bool(_WANTS_TOTAL.search(request)) and not has_total)
    rows = table.rows[:-1] if has_total and totalled else table.rows
    book = Workbook()
    book.properties.creator, book.properties.title = "", table.title
    sheet = book.worksheets[0]
    sheet.title = re.sub(r"[\\/*?:\[\]']", " ", table.title)[:31].strip() or sheet.title
    for number, name in enumerate(table.columns, 1):
        texts = [row[number - 1] for row in rows]
        figures = _write_column(sheet, number, name, texts)
        if totalled and rows:
            summed = figures and figures.unit != "%" and not _NOT_SUMMED.search(name)
            _write_total(sheet, number, len(rows) + 1, summed=bool(summed))
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(table.columns))}{len(rows) + 1}"
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def _write_column(sheet: Any, number: int, name: str, texts: Sequence[str]) -> Figures | None:
    figures = figures_of(texts)
    values: Sequence[object] = [_date_or_text(text) for text in texts]
    if figures:
        values = [each if each is None or figures.unit != "%" else each / 100 for each in figures.values]
    for row, value in enumerate((name, *values), 1):
        cell = sheet.cell(row, number, value)
        if isinstance(value, str):
            cell.data_type = "s"  # Otherwise a leading "=" makes a formula of it.
            if len(value) > _WIDEST:
                cell.alignment = Alignment(wrap_text=True, vertical="top")
        elif figures:
            cell.number_format = _number_format(figures)
    heading = sheet.cell(1, number)
    heading.font, heading.fill = Font(name="Calibri", bold=True, color="FFFFFF"), PatternFill("solid", start_color=NAVY)
    widest = max(_width(text) for text in (name, *texts[:200]))
    sheet.column_dimensions[get_column_letter(number)].width = min(_WIDEST, max(_NARROWEST, widest + 5))
    return figures


def _write_total(sheet: Any, number: int, last_row: int, *, summed: bool) -> None:
    letter = get_column_letter(number)
    label = say("authoring.total") if number == 1 else None
    cell = sheet.cell(last_row + 1, number, f"=SUM({letter}2:{letter}{last_row})" if summed else label)
    cell.font, cell.border = Font(name="Calibri", bold=True), Border(top=Side("thin"))
    cell.number_format = sheet.cell(last_row, number).number_format


def _number_format(figures: Figures) -> str:
    fraction = "." + "0" * figures.decimals if figures.decimals else ""
    if figures.unit in ("", "%"):  # No separator, since these may be years.
        return f"0{fraction}{figures.unit}"
    return f'"{figures.unit}"#,##0{fraction}'


def _date_or_text(text: str) -> date | str | None:
    try:
        return date.fromisoformat(text) if re.fullmatch(r"(19|2\d)\d\d-\d\d-\d\d", text) else text or None
    except ValueError:
        return text


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _csv(table: Table) -> bytes:
    """The mark at the start tells Excel that it is UTF-8, and an apostrophe that a cell is no formula."""
    written = io.StringIO()
    for row in (table.columns, *table.rows):
        cells = (f"'{cell}" if re.match(r"\s*[-=+@].", cell, re.S) and not figures_of([cell]) else cell for cell in row)
        csv.writer(written).writerow(cells)
    return written.getvalue().encode("utf-8-sig")
