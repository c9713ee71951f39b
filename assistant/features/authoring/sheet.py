"""A spreadsheet. The only formulas in it are the totals that are written here."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from openpyxl import Workbook
from openpyxl.chart import BarChart, LineChart, PieChart, Reference
from openpyxl.drawing.image import Image
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter

from assistant.errors import BadArguments
from assistant.features.authoring.content import NAVY, Picture, Piece, Table, Text
from assistant.features.tables.cells import Dates, Figures, is_currency, is_date, is_figure, read_columns
from assistant.phrases import say

_NARROWEST, _WIDEST = 10, 50
_LONGEST_CELL, _MOST_ROWS = 32_767, 1_048_575
_CHARTS = {"bar": BarChart, "line": LineChart, "pie": PieChart}


def build_sheet(piece: Piece, suffix: str, notes: list[str]) -> bytes:
    """A sheet for each table, and one for any text."""
    tables = [(s.heading, block) for s in piece.sections for block in s.blocks if isinstance(block, Table)]
    totals = {each.casefold() for each in piece.totals}
    if suffix == ".csv":
        notes += [say("authoring.no_total", column=each) for each in piece.totals]
        return _csv(tables[0][1])
    book = Workbook()
    book.properties.creator, book.properties.title = "", piece.title
    book.remove(book.worksheets[0])
    summed: set[str] = set()
    for heading, table in tables:
        sheet = book.create_sheet(re.sub(r"[\\/*?:\[\]']", " ", table.title or heading)[:29].strip() or None)
        summed.update(_write_table(sheet, table, totals, notes))
    notes += [say("authoring.no_total", column=each) for each in piece.totals if each.casefold() not in summed]
    texts = [each.plain for each in piece.blocks if isinstance(each, Text)] + [each.notes for each in piece.sections]
    pictures = [each for each in piece.blocks if isinstance(each, Picture)]
    if any(texts) or pictures:
        sheet = book.create_sheet(say("authoring.notes"))
        _write_table(sheet, Table([[sheet.title], *([text] for text in texts if text)]), set(), notes)
        for at, picture in enumerate(pictures):
            sheet.add_image(Image(io.BytesIO(picture.data)), f"C{1 + 30 * at}")
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def _write_table(sheet: Any, table: Table, totals: set[str], notes: list[str]) -> list[str]:
    """Gives the names of the columns that got a total."""
    if len(table.rows) > _MOST_ROWS:
        raise BadArguments(say("authoring.too_many_rows", most=_MOST_ROWS))
    columns, last = list(zip(*table.rows, strict=True)), len(table.rows)
    values = {cell for cell in set().union(*columns) if is_figure(cell.strip()) or is_date(cell.strip())}
    read = read_columns([[cell.strip() * (cell in values) for cell in each] for each in columns], exact=table.exact)
    summed = []
    for number, (texts, found) in enumerate(zip(columns, read, strict=True), 1):
        letter = get_column_letter(number)
        for row, (value, style) in enumerate(_typed(texts, found), 1):
            if isinstance(value, str) and len(value) > _LONGEST_CELL:
                raise BadArguments(say("authoring.long_cell", cell=f"{letter}{row}", most=_LONGEST_CELL))
            cell = sheet.cell(row, number, value)
            cell.number_format = style
            if isinstance(value, str):
                cell.data_type = "s"  # Otherwise a leading "=" makes a formula of it.
                if len(value) > _WIDEST or "\n" in value:
                    cell.alignment = Alignment(wrap_text=True, vertical="top")
        if found and found.doubtful:
            value = found.values[[text.strip() for text in texts].index(found.doubtful)]
            notes.append(say("tables.read_as", column=texts[0] or letter, cell=found.doubtful, value=value))
        heading = sheet.cell(1, number)
        heading.font = Font(name="Calibri", bold=True, color="FFFFFF")
        heading.fill = PatternFill("solid", start_color=NAVY)
        sheet.column_dimensions[letter].width = min(_WIDEST, max(_NARROWEST, *(_width(t) + 5 for t in texts[:200])))
        if texts[0].casefold() in totals and isinstance(found, Figures) and not found.units:
            summed.append(texts[0].casefold())
            sheet.cell(last + 1, number, f"=SUM({letter}2:{letter}{last})").number_format = style
    if summed:
        sheet.cell(last + 1, 1).value = sheet.cell(last + 1, 1).value or say("authoring.total")
        for cell in sheet[last + 1]:
            cell.font, cell.border = Font(name="Calibri", bold=True), Border(top=Side("thin"))
    if table.chart:
        chart = _CHARTS[table.chart]()
        chart.add_data(Reference(sheet, 2, 1, max(2, len(columns)), last), titles_from_data=True)
        chart.set_categories(Reference(sheet, 1, 2, 1, last))
        for axis in chart._axes.values():
            axis.delete = False  # Else Excel hides them.
        sheet.add_chart(chart, f"{get_column_letter(len(columns) + 2)}2")
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(columns))}{last}"
    return summed


def _typed(texts: tuple[str, ...], found: Figures | Dates | None) -> Iterator[tuple[object, str]]:
    """Each cell's value and format. It keeps its own unit: 3 below 5% is still 3."""
    for at, text in enumerate(texts):
        value = found.values[at] if found and at else None
        if isinstance(value, str) and value >= "1900-03":  # Excel knows no earlier days.
            yield datetime.fromisoformat(value), "yyyy-mm-dd" + " hh:mm:ss" * (" " in value)
        elif isinstance(value, float) and isinstance(found, Figures):
            unit = (found.units[at] or "") if found.units else found.unit
            digits = "0" + f".{'0' * found.decimals}" * bool(found.decimals)
            if unit == "%":
                yield float(f"{value / 100:.15g}"), f"{digits}%"
            elif unit:
                yield value, f'"{unit}"#,##{digits}' if is_currency(unit) else f'#,##{digits}" {unit}"'
            else:  # No separator, since these may be years.
                yield value, "General" if "e" in text.lower() else digits
        else:
            yield text or None, "General"


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text[:_WIDEST])


def _csv(table: Table) -> bytes:
    """The mark at the start tells Excel that it is UTF-8, and an apostrophe that a cell is no formula."""
    written = io.StringIO()
    csv.writer(written).writerows(
        (f"'{cell}" if re.match(r"\s*[-=+@].", cell, re.S) and not is_figure(cell) else cell for cell in row)
        for row in table.rows
    )
    return written.getvalue().encode("utf-8-sig")
