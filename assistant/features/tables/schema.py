"""A grid of text becomes typed columns with plain names."""

import re
import sqlite3
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Literal

from msgspec import Struct

from assistant.features.tables.cells import BLANKS, Dates, Figures, read_columns, serial_dates
from assistant.features.tables.layout import Grid

_MOST_VALUES = 24
_FEW_ROWS = 20_000
_DATE_HEADING = re.compile(r"(^|_)(date|datum)(_|$)|日期")

Cells = Sequence[str | float | None]


class Note(Struct, frozen=True):
    """A phrase and its values. It is worded when it is shown, in the language of that moment."""

    key: str
    values: dict[str, str | int]


class Column(Struct, frozen=True):
    name: str
    """As SQL knows it."""
    heading: str
    """As the file has it."""
    kind: Literal["number", "date", "text"]
    values: list[str]
    """The commonest values of text; the least and the greatest of numbers and dates."""
    distinct: int = 0
    empty: int = 0
    unit: str = ""
    decimals: int = 0
    units_in: str = ""
    """The column that has each row's unit, where they differ."""
    derived: bool = False
    """It is not in the file, but holds what would not fit the type of the column before it."""
    accented: bool = False
    """Comparing it without regard to case takes more than SQLite's own rule, which knows only ASCII."""
    notes: tuple[Note, ...] = ()
    """What whoever uses the column must be told."""


class Table(Struct, frozen=True):
    name: str
    title: str
    rows: int
    columns: list[Column]
    left_out: list[str]
    notes: tuple[Note, ...] = ()


def typed_columns(grid: Grid, *, exact: bool = False) -> list[tuple[Column, Cells]]:
    read = read_columns(grid.columns, exact=exact)
    taken: set[str] = set()
    names = [_unused(plain_name(each) or f"column_{at}", taken) for at, each in enumerate(grid.header, 1)]
    columns: list[tuple[Column, Cells]] = []
    for name, heading, cells, found in zip(names, grid.header, grid.columns, read, strict=True):
        if isinstance(found, Figures) and _DATE_HEADING.search(name):
            found = serial_dates(cells, found) or found
        if isinstance(found, Figures):
            columns += _numbers(name, heading, cells, found, taken)
        elif found:
            columns += _dates(name, heading, cells, found, taken)
        else:
            columns.append(_text(name, heading, cells))
    return columns


def plain_name(heading: str) -> str:
    """A name that needs no quotes."""
    letters = folded(heading).replace("%", " percent ").replace("#", " number ")
    name = "_".join(re.findall(r"[^\W_]+", letters))[:40].rstrip("_")
    if name[:1].isdigit():
        return f"c_{name}"
    return f"{name}_" if name and _is_reserved(name) else name


def folded(text: str) -> str:
    """What texts have in common that differ only in case, width or the kind of space."""
    return unicodedata.normalize("NFKC", text).casefold()


def _is_reserved(name: str) -> bool:
    try:
        with closing(sqlite3.connect(":memory:")) as connection:
            return bool(connection.execute(f"SELECT {name} FROM (SELECT 'it' AS `{name}`)").fetchone() != ("it",))
    except sqlite3.Error:
        return True


def _unused(name: str, taken: set[str]) -> str:
    free = next(each for at in range(1, len(taken) + 2) if (each := f"{name}_{at}" if at > 1 else name) not in taken)
    taken.add(free)
    return free


def _numbers(
    name: str, heading: str, cells: list[str], figures: Figures, taken: set[str]
) -> Iterator[tuple[Column, Cells]]:
    values = figures.values
    notes, written = _misfits(name, heading, cells, values, taken, "tables.not_numbers")
    if figures.doubtful:
        notes.append(_doubt(heading or name, figures.doubtful, f"{values[cells.index(figures.doubtful)]:.15g}"))
    units_in = _unused(f"{name}_unit", taken) if figures.units else ""
    if units_in:
        units = ", ".join(sorted(filter(None, set(figures.units))))
        notes.append(Note("tables.mixed_units", {"column": heading or name, "units": units}))
    present = [value for value in values if value is not None]
    span = [f"{min(present):.15g}", f"{max(present):.15g}"]
    empty = len(values) - len(present)
    column = Column(name, heading, "number", span, 0, empty, figures.unit, figures.decimals, units_in, notes=(*notes,))
    yield column, values
    if units_in:
        yield _text(units_in, "", figures.units, derived=True)
    yield from written


def _dates(name: str, heading: str, cells: list[str], dates: Dates, taken: set[str]) -> Iterator[tuple[Column, Cells]]:
    """The time of day goes in a column of its own, or "up to 31 March" would miss nearly all of that day."""
    notes, written = _misfits(name, heading, cells, dates.values, taken, "tables.not_dates")
    if dates.doubtful:
        notes.append(_doubt(heading or name, dates.doubtful, str(dates.values[cells.index(dates.doubtful)])))
    present = set(filter(None, dates.values))
    span, empty, timed = [min(present), max(present)], dates.values.count(None), max(map(len, present)) > 10
    days = [value and value[:10] for value in dates.values] if timed else dates.values
    yield Column(name, heading, "date", [each[:10] for each in span], empty=empty, notes=(*notes,)), days
    if timed:
        yield Column(_unused(f"{name}_time", taken), "", "date", span, derived=True, notes=(*notes,)), dates.values
    yield from written


def _text(name: str, heading: str, cells: Sequence[str | None], *, derived: bool = False) -> tuple[Column, Cells]:
    counts = Counter(cells)
    empty = counts.pop("", 0) + counts.pop(None, 0)
    accented = False
    if not all(map(str.isascii, distinct := [str(each) for each in counts])):
        # Our own rule is slow, so a long column gets it only where it makes a difference.
        by_ascii = {each.encode(errors="replace").lower() for each in distinct}
        accented = len(cells) <= _FEW_ROWS or len(set(map(folded, distinct))) < len(by_ascii)
    values = [str(value) for value, _ in counts.most_common(_MOST_VALUES)]
    column = Column(name, heading, "text", values, len(counts), empty, derived=derived, accented=accented)
    return column, [cell or None for cell in cells] if empty else cells


def _misfits(
    name: str, heading: str, cells: list[str], values: Cells, taken: set[str], key: str
) -> tuple[list[Note], list[tuple[Column, Cells]]]:
    """Cells such as "pending" among numbers count as empty. That is said, and a further column keeps them."""
    if None not in values:
        return [], []
    odd = [cell if value is None and cell not in BLANKS else "" for cell, value in zip(cells, values, strict=True)]
    if not (count := len(odd) - odd.count("")):
        return [], []
    note = Note(key, {"column": heading or name, "count": count, "cell": next(filter(None, odd))[:40]})
    return [note], [_text(_unused(f"{name}_text", taken), "", odd, derived=True)]


def _doubt(column: str, cell: str, value: str) -> Note:
    return Note("tables.read_as", {"column": column, "cell": cell, "value": value})
