"""The rows in a file, whatever its kind."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.files.reading import file_contents
from assistant.features.tables.cells import is_figure
from assistant.features.tables.layout import Row
from assistant.features.tables.schema import Note
from assistant.phrases import say
from assistant.text.documents.document import Document
from assistant.text.documents.reading import read_bytes
from assistant.text.documents.text import csv_rows, decoded

_SEPARATED = (".csv", ".tsv", ".tab", ".txt", "")
_MOST_CELLS = 20_000_000
_LARGEST_UNPACKED = 1_000_000_000
_UNCOMPUTED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')
_FORMAT_UNIT = re.compile(r'\[\$([^\]-]+)|"\s*([^"\s]+)\s*"|\\?([$€£¥￥₹₩])(?!-)')


class Sheet(NamedTuple):
    title: str
    rows: Iterable[Row]
    notes: tuple[Note, ...] = ()
    exact: bool = False
    """Its numbers were stored as numbers, so a point is a decimal point."""


def sheets_in(turn: Turn, path: Path) -> Iterable[Sheet]:
    if zipfile.is_zipfile(path) and (workbook := _workbook(path)):
        return workbook
    if path.suffix.lower() in _SEPARATED:
        return [Sheet("", _separated(path))]
    document = file_contents(turn, path, path.name)
    sheets: list[Sheet] = []
    for header, alike in groupby(document.tables if isinstance(document, Document) else (), lambda each: each.rows[0]):
        tables = list(alike)
        if path.suffix.lower() == ".pdf":  # One table that runs over several pages.
            sheets.append(Sheet(tables[0].place, [header, *(row for each in tables for row in each.rows[1:])]))
        else:
            sheets += (Sheet(each.title or each.place, each.rows) for each in tables)
    return sheets


def _separated(path: Path) -> Iterator[Row]:
    rows = csv_rows(decoded(path.name, read_bytes(path)).replace("\0", ""))  # Some exports pad with it.
    try:
        yield from rows
    except csv.Error as error:
        line = getattr(rows, "line_num", 0)
        raise Failure(say("tables.broken_csv", name=path.name, line=line, problem=error)) from None


def _workbook(path: Path) -> Iterator[Sheet] | None:
    data = read_bytes(path)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return None
        if sum(each.file_size for each in archive.infolist()) > _LARGEST_UNPACKED:
            raise _too_large(path.name)
    return _visible_sheets(path.name, data)


def _visible_sheets(name: str, data: bytes) -> Iterator[Sheet]:
    """Cells are read as they are stored: the sum of figures that were rounded for display is not the sheet's sum."""
    import openpyxl
    from openpyxl.utils import range_boundaries

    warnings.filterwarnings("ignore", module="openpyxl")  # It warns of styles and extensions, which do not matter here.
    sheets = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    for sheet in visible:
        sheet.reset_dimensions()  # Some programs record a wrong size.
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            xml = archive.read(sheet._worksheet_path)  # The streaming reader tells none of these.
        counts = {
            "tables.hidden_sheets": len(sheets) - len(visible),
            "tables.hidden_rows": len(re.findall(rb'<row [^>]*hidden="(?:1|true)"', xml)),
            "tables.uncomputed": len(_UNCOMPUTED.findall(xml)),
        }
        notes = tuple(Note(key, {"count": count}) for key, count in counts.items() if count)
        merged = (range_boundaries(each.decode()) for each in re.findall(rb'<mergeCell ref="([^"]+)"', xml))
        spans = {(top, left): bottom for left, top, right, bottom in merged if left == right}
        yield Sheet(sheet.title, _rows(name, sheet, spans), notes, exact=True)


def _rows(name: str, sheet: Any, spans: dict[tuple[int, int], int]) -> Iterator[Row]:
    """A label that is merged down over several rows belongs to each. A figure does not, or it would count twice."""
    cells = 0
    labels: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(sheet.iter_rows(), 1):
        if (cells := cells + len(row)) > _MOST_CELLS:
            raise _too_large(name)
        texts = [_written(cell) for cell in row]
        for at, text in enumerate(texts if spans else ()):
            if (number, at + 1) in spans and not is_figure(text):
                labels[at] = (text, spans[number, at + 1])
            elif at in labels and number <= labels[at][1]:
                texts[at] = labels[at][0]
        yield texts


def _written(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case datetime():
            return f"{value:%Y-%m-%d}" if value.time() == time() else f"{value:%Y-%m-%d %H:%M:%S}"
        case timedelta():
            return f"{value.total_seconds() / 3600:.15g} h"
        case int() | float():
            return _number(value, cell.number_format.split(";")[0])
    return str(value)


def _number(value: float, style: str) -> str:
    if style and not style.strip("0") and value == int(value):
        return str(int(value)).zfill(len(style))
    percent = "%" in re.sub(r'"[^"]*"|\\.', "", style)
    number = Decimal(f"{value * 100 if percent else value:.15g}")
    places = max(-int(number.as_tuple().exponent), len(found[1]) if (found := re.search(r"\.(0+)", style)) else 0)
    unit = "".join(found.groups("")) if (found := _FORMAT_UNIT.search(style)) else "%" * percent
    return f"{number:.{places}f} {unit if len(unit) <= 5 else ''}".rstrip()


def _too_large(name: str) -> Failure:
    return Failure(say("tables.too_many_cells", name=name, millions=_MOST_CELLS // 10**6))
