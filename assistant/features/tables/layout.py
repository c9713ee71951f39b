"""Finding the tables in a file, among rows that were laid out for the eye: titles, gaps, footnotes and totals."""

import csv
import io
import math
import re
import statistics
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import chain, compress, groupby, islice, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.files.reading import with_scans_read
from assistant.features.tables.cells import BLANKS, figures_of, is_date, is_figure
from assistant.phrases import say
from assistant.text.documents.reading import read_bytes, read_document
from assistant.text.documents.text import csv_rows, decoded

_SEPARATED = (".csv", ".tsv", ".tab", ".txt", "")
_MOST_CELLS = 20_000_000
_LARGEST_UNPACKED = 1_000_000_000
_UNCOMPUTED = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>')
_FORMAT_UNIT = re.compile(r'\[\$([^\]-]+)|"\s*([^"\s]+)\s*"|\\?([$€£¥￥₹₩])(?!-)')

_ROWS_TO_JUDGE_BY = 30
_ROWS_AT_ONCE, _MOST_POOLED = 200, 20_000
_TOTAL = re.compile(
    r"\b(?:(?:sub-?)?totals?|totale|totaal|^sum|summe|gesamt|zwischensumme|summa)\b|合计|总计|小计|共计|合計|總計"
)
_STATISTICS: dict[str, Callable[[list[float]], float]] = {
    "average|avg|mean|durchschnitt|mittelwert|平均[值分数]?": statistics.fmean,
    "median|中位数": statistics.median,
    "min|minimum|lowest|最[小低][值分]?": min,
    "max|maximum|highest|最[大高][值分]?": max,
    "count|计数": len,
}
_FOOT_ROWS = 7
_YEAR = re.compile(r"(19|20)\d\d")


Row = Sequence[str]


class Note(Struct, frozen=True):
    """A phrase and its values. It is worded when it is shown, in the language of that moment."""

    key: str
    values: dict[str, str | int]

    def __str__(self) -> str:
        return say(self.key, **self.values)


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
    document = with_scans_read(turn, read_document(path))
    notes = tuple(Note("tables.omission", {"text": each}) for each in document.omissions)
    sheets: list[Sheet] = []
    for header, alike in groupby(document.tables, lambda each: each.rows[0]):
        tables = list(alike)
        if path.suffix.lower() == ".pdf":  # One table that runs over several pages.
            sheets.append(Sheet(tables[0].place, [header, *(row for each in tables for row in each.rows[1:])], notes))
        else:
            sheets += (Sheet(each.title or each.place, each.rows, notes) for each in tables)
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


class _Pool(dict[str, str]):
    """One stripped string for all equal cells, which saves most of the memory and time."""

    def __missing__(self, cell: str) -> str:
        return self.setdefault(cell, cell.strip())

    @property
    def full(self) -> bool:
        return len(self) > _MOST_POOLED


class Grid:
    """One table's cells, by column."""

    def __init__(self, title: str, header: Row) -> None:
        self.title = title
        self.header = [" ".join(cell.split()) for cell in header]
        self.columns: list[list[str]] = [[] for _ in header]
        self._pools: defaultdict[int, _Pool] = defaultdict(_Pool)
        self.left_out: list[str] = []
        """Rows that are no data, such as totals and footnotes."""

    def __len__(self) -> int:
        return len(self.columns[0])

    def extend(self, rows: Iterator[Row]) -> None:
        while some := list(islice(rows, _ROWS_AT_ONCE)):
            before, added = len(self), list(zip_longest(*some, fillvalue=""))
            for _ in added[len(self.columns) :]:
                self.header.append("")
                self.columns.append([""] * before)
            added += [("",) * len(some)] * (len(self.columns) - len(added))
            for at, cells in enumerate(added):
                pool = self._pools[at]
                self.columns[at].extend(map(str.strip if pool.full else pool.__getitem__, cells))

    def rows_with(self, find: Callable[[Collection[str]], set[str]]) -> set[int]:
        """The rows that hold any of the cells which `find` picks from a column."""
        rows: set[int] = set()
        for at, column in enumerate(self.columns):
            if found := find(column if self._pools[at].full else self._pools[at].values()):
                rows.update(compress(range(len(self)), map(found.__contains__, column)))
        return rows

    def row(self, at: int) -> list[str]:
        return [column[at] for column in self.columns]

    def remove(self, rows: set[int]) -> None:
        if rows:
            kept = [at not in rows for at in range(len(self))]
            self.columns = [list(compress(column, kept)) for column in self.columns]


def grids_in(rows: Iterable[Row], title: str = "") -> list[Grid]:
    """Each table among the rows. After an empty row, a table may go on, another may start, or notes may follow."""
    grids: list[Grid] = []
    loose: list[Row] = []
    for filled, block in groupby(rows, any):
        if not filled:
            continue
        head = [[cell.strip() for cell in row] for row in islice(block, _ROWS_TO_JUDGE_BY)]
        start = _header_at(head)
        if _are_remarks(head) and (not grids or len(grids[-1].columns) > 1):
            loose += head
            continue
        if not grids or _starts_anew(head[start:], grids[-1]):
            above, *remarks = [_line(row) for row in (*loose, *head[:start])] or [title]
            headed = _is_header(head[start:])
            grids.append(Grid(above, head[start] if headed else [""] * len(head[start])))
            grids[-1].left_out += remarks
            head = head[start + headed :]
            if headed and len(head) > 1 and _is_units(*head[:2]):
                grids[-1].left_out.append(_line(head.pop(0)))
        else:
            head = [*map(list, loose), *head]
        loose = []
        grids[-1].extend(chain(head, block))
    if loose and not grids:
        grids.append(Grid(title, loose[0] if _is_header(loose) else [""]))
        grids[0].extend(iter(loose[_is_header(loose) :]))
    elif loose:
        grids[-1].left_out += map(_line, loose)
    if len(grids) > 1 and _is_preamble(grids[0], grids[1]):
        preamble = grids.pop(0)
        grids[0].left_out += map(_line, [preamble.header, *map(preamble.row, range(len(preamble)))])
    return [grid for grid in map(_tidied, grids) if grid.columns]


def _line(row: Row) -> str:
    return " | ".join(filter(None, row))


def _filled(row: Row) -> int:
    return len(row) - row.count("")


def _is_value(cell: str) -> bool:
    return is_figure(cell) or is_date(cell)


def _are_remarks(rows: Sequence[Row]) -> bool:
    return len(rows) < _ROWS_TO_JUDGE_BY and all(_filled(row) <= 1 and not any(map(_is_value, row)) for row in rows)


def _header_at(rows: Sequence[Row]) -> int:
    """The first row that is about as full as most. Titles, and lines such as "Account: 123", are emptier."""
    counts = list(map(_filled, rows))
    usual = sorted(counts)[len(counts) * 3 // 4]
    start = next(at for at, count in enumerate(counts) if count > usual * 0.6 or count == usual)
    # Column names leave the corner empty: ",Amount" is no title.
    corner = start == 1 and not rows[0][0] and counts[0] == usual - 1 and not _is_header(rows[1:])
    return 0 if corner else start


def _is_header(rows: Sequence[Row]) -> bool:
    """Banks export rows with no names above them. Years may be names, and so may dates above figures."""
    first, second = rows[0], rows[1] if len(rows) > 1 else rows[0]
    pairs = list(zip(first, second, strict=False))
    if any(above and not _is_value(above) and _is_value(below) for above, below in pairs):
        return True
    return not any(
        (is_date(above) and is_date(below)) or (is_figure(above) and is_figure(below) and not _YEAR.fullmatch(above))
        for above, below in pairs
    )


def _is_units(row: Row, below: Row) -> bool:
    """A second line of the header, which has words above the figures and nothing above the words."""
    pairs = [(above, under) for above, under in zip(row, below, strict=False) if above]
    return all(not _is_value(above) and (_is_value(under) or above[0] in "([") for above, under in pairs)


def _starts_anew(rows: Sequence[Row], before: Grid) -> bool:
    if len(rows) < 2 or _filled(rows[0]) < 2 or any(map(_is_value, rows[0])):
        return False
    if list(filter(None, rows[0])) == list(filter(None, before.header)):
        return False
    wider = _filled(rows[0]) > len(before.columns)
    return wider or any(above and _is_value(below) for above, below in zip(rows[0], rows[1], strict=False))


def _is_preamble(grid: Grid, following: Grid) -> bool:
    """A few lines such as "Account, 123" above the real table."""
    pairs = sum(any(column) for column in grid.columns) <= 2
    return not len(grid) or (pairs and len(grid) < 6 and _filled(following.header) > 2)


def _is_footnote(row: Row, first: Row) -> bool:
    """Words alone, where the other rows begin with a date or a number."""
    return _filled(first) > 1 and bool(row[0]) and _are_remarks([row]) and _is_value(first[0])


def _tidied(grid: Grid) -> Grid:
    if len(grid.columns) > 1 and (name := grid.header[0]) and name in grid.columns[0]:  # Printed pages repeat it.
        grid.remove({at for at, cell in enumerate(grid.columns[0]) if cell == name and grid.row(at) == grid.header})
    while len(grid) > 1 and _is_footnote(grid.row(-1), grid.row(0)):
        grid.left_out.insert(0, _line([column.pop() for column in grid.columns]))
    for find in (_statistics, _totals):
        summaries = find(grid)
        grid.left_out[:0] = (_line(grid.row(at)) for at in summaries)
        grid.remove(set(summaries))
    used = [bool(name) or any(column) for name, column in zip(grid.header, grid.columns, strict=True)]
    grid.header, grid.columns = list(compress(grid.header, used)), list(compress(grid.columns, used))
    return grid


def _statistics(grid: Grid) -> list[int]:
    """Rows at the foot such as "Average", if one gives what it says of the rows above: "Average" is also a grade."""
    foot = {}
    for at in reversed(range(2, len(grid))[-_FOOT_ROWS:]):
        label = " ".join(cell for cell in grid.row(at) if cell and not is_figure(cell)).lower().rstrip(":：. ")
        measure = next((each for name, each in _STATISTICS.items() if re.fullmatch(name, label)), None)
        if not (measure or _is_just_total(label)):
            break
        foot[at] = measure
    measures = {at: measure for at, measure in foot.items() if measure}
    for figures in filter(None, map(figures_of, grid.columns if measures else ())):
        above = [value for value in figures.values[: min(foot)] if value is not None]
        for at, measure in measures.items() if len(above) > 1 else ():
            # Max is also a name, and may well tie for the highest score.
            is_telling = len(foot) > 1 or measure not in (min, max, len)
            if is_telling and (value := figures.values[at]) is not None and _rounds_to(measure(above), value):
                return sorted(measures)
    return []


def _rounds_to(exact: float, shown: float) -> bool:
    decimals = len(f"{shown:.6f}".rstrip("0").partition(".")[2])
    return abs(exact - shown) <= 0.5001 / 10.0**decimals


def _totals(grid: Grid) -> list[int]:
    """Rows that sum up others. A label is not enough, since Total also sells petrol."""
    labelled, last = grid.rows_with(_total_labels), len(grid) - 1
    bare = last > 1 and "" in grid.row(last) and all(map(is_figure, filter(None, grid.row(last))))
    if not (candidates := sorted(labelled | ({last} if bare else set()))):
        return []
    figures = {at: found.values for at, cells in enumerate(grid.columns) if (found := figures_of(cells))}
    # What describes an ordinary row: the columns of words and dates that are nearly always filled.
    usual = [cells for at, cells in enumerate(grid.columns) if at not in figures and cells.count("") * 3 <= len(grid)]
    everything = {column: math.fsum(filter(None, values)) for column, values in figures.items()}
    whole, part = dict.fromkeys(figures, 0.0), dict.fromkeys(figures, 0.0)
    if not usual and last not in labelled:  # Among rows of figures alone, 1, 2 and 3 are no sum.
        candidates = sorted(labelled)
    totals, start = [], 0
    for at in candidates if figures else ():
        adds_up = False
        for column, values in figures.items():
            added = math.fsum(filter(None, values[start:at]))
            whole[column] += added
            part[column] += added
            sums = (part[column], whole[column], everything[column] / 2)
            adds_up |= bool(value := values[at] or 0) and any(abs(value - each) < 0.005 for each in sums)
        alone = sum(cells[at] not in BLANKS for cells in usual) <= 1
        # A total that has gone stale is still no purchase.
        stands_apart = alone and (len(usual) > 1 or (at == last and any(map(_is_just_total, grid.row(at)))))
        start = at
        if (adds_up and (alone or at == last > 1)) or (at in labelled and stands_apart):
            totals.append(at)
            part, start = dict.fromkeys(figures, 0.0), at + 1
    return totals


def _total_labels(cells: Collection[str]) -> set[str]:
    text = "\n".join(cells).encode(errors="replace").lower()
    # This is far quicker than the pattern.
    if not any(word.encode() in text for word in ("tota", "sum", "gesamt", "计", "計")):
        return set()
    return {cell for cell in set(cells) if len(cell) < 40 and _TOTAL.search(cell.lower())}


def _is_just_total(label: str) -> bool:
    return bool(_TOTAL.fullmatch(label.lower().removeprefix("grand ").rstrip(":： ")))
