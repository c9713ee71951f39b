"""A file's tables as an SQLite database, with typed columns and plain names. A slow one is kept until it changes."""

import hashlib
import os
import re
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, structs

from assistant.config.keys import redact
from assistant.config.paths import data_folder, private
from assistant.core.events import Progress
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Cancelled, Failure
from assistant.features.files.access import readable
from assistant.features.tables.cells import BLANKS, Dates, Figures, read_columns, serial_dates
from assistant.features.tables.layout import Grid, Note, Sheet, grids_in, sheets_in
from assistant.phrases import say
from assistant.store.erasure import copies_folder
from assistant.system.paths import is_secret, write_atomically
from assistant.text.documents.text import csv_rows
from assistant.text.words import folded

WORTH_KEEPING = 0.25
"""Seconds that loading took."""

_MOST_VALUES, _SAMPLES = 24, 3
_LONGEST_LIST, _LONGEST_SAMPLE = 300, 60
_FEW_ROWS = 20_000
_DATE_HEADING = re.compile(r"(^|_)(date|datum)(_|$)|日期")
_FORMAT = 2
_MOST_KEPT = 8
_MOST_COLUMNS = 1000
_VALUES_AT_ONCE = 2000
_PIPED = "piped-"

Cells = Sequence[str | float | None]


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
    collated: bool = False
    """Comparing it takes more than SQLite's own rule, which knows only the case of ASCII and puts 10:05 before 2:45."""
    notes: tuple[Note, ...] = ()
    """What whoever uses the column must be told."""

    def line(self, *, brief: bool = False) -> str:
        """For a model: all that it needs to write a filter on the column."""
        lost = self.heading if set(self.heading) & set("$€£¥/+") or not plain_name(self.heading) else ""
        facts = ", ".join(filter(None, (self.kind, self.unit, lost and f'"{lost}"', "some NULL" * bool(self.empty))))
        if self.kind != "text":
            return f"{self.name} ({facts}): {' to '.join(self.values)}"
        whole = not brief and self.distinct == len(self.values) and sum(map(len, self.values)) <= _LONGEST_LIST
        values = self.values if whole else self.values[:_SAMPLES]
        quoted = ", ".join("'" + " ".join(each[:_LONGEST_SAMPLE].split()).replace("'", "''") + "'" for each in values)
        return f"{self.name} ({facts}): {quoted}{', …' if len(values) < self.distinct else ''}"


class Table(Struct, frozen=True):
    name: str
    title: str
    rows: int
    columns: list[Column]
    left_out: list[str]
    notes: tuple[Note, ...] = ()


def _typed_columns(grid: Grid, *, exact: bool = False) -> list[tuple[Column, Cells]]:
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
    collated = _needs_collation(list(map(str, counts)), len(cells))
    values = [str(value) for value, _ in counts.most_common(_MOST_VALUES)]
    column = Column(name, heading, "text", values, len(counts), empty, derived=derived, collated=collated)
    return column, [cell or None for cell in cells] if empty else cells


def _needs_collation(distinct: list[str], rows: int) -> bool:
    """Our own rule is slow, so a long column gets it only where it makes more texts equal."""
    if rows <= _FEW_ROWS:
        return any(re.search(r"[^\0-\x7f]|\d", each) for each in distinct)
    if all(map(str.isascii, distinct)):
        return False
    return len(set(map(folded, distinct))) < len({each.encode(errors="replace").lower() for each in distinct})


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


class Database(Struct, frozen=True):
    source: str
    """The file's real path, or the name given to piped text."""
    stamp: list[int]
    tables: list[Table]
    image: bytes

    @property
    def piped(self) -> bool:
        return self.source.startswith(_PIPED)

    def connect(self) -> sqlite3.Connection:
        """To a copy in memory, so that no query can reach a file."""
        connection = _connection()
        connection.deserialize(self.image)
        return connection


_unstored: dict[str, Database] = {}
"""What a private conversation, or a file of secrets, may not leave on disk."""


def open_tables(turn: Turn, tool: str, typed: str) -> tuple[Database, str]:
    """The tables that a tool was pointed at, under the rules for reading files, and the name to call them by."""
    if typed.startswith(_PIPED) and (database := _kept(typed)):
        return database, typed
    target = readable(turn, tool, typed)
    database = load(turn, target.real)
    if not database.tables:
        raise BadArguments(say("tables.no_table", name=target.shown))
    return database, target.shown


def load(turn: Turn, path: Path) -> Database:
    if not path.is_file():
        raise BadArguments(say("documents.not_a_file", name=path))
    if database := _kept(str(path)):
        return database
    started, stamp = time.process_time(), _stamp(str(path))
    turn.emit(Progress(say("documents.reading", name=path.name)))
    try:
        database = _built(turn, str(path), stamp, sheets_in(turn, path))
    except Failure, Cancelled:
        raise
    except Exception as error:  # Each library has its own errors for a damaged file.
        raise Failure(say("documents.damaged", name=path.name, reason=type(error).__name__)) from error
    finally:
        turn.emit(Progress(""))
    if time.process_time() - started >= WORTH_KEEPING:
        _keep(database, on_disk=not (turn.private or is_secret(path, turn.folder)))
    return database


def load_piped(turn: Turn, text: str) -> Database:
    """It is always kept, under a name of its own, since it cannot be read again."""
    name = f"{_PIPED}{_digest(text)[:6]}.csv"
    database = _built(turn, name, _stamp(name), [Sheet("", csv_rows(redact(text).replace("\0", "")))])
    _keep(database, on_disk=not turn.private)
    return database


def _connection() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:")
    key = lru_cache(maxsize=100_000)(_sort_key)
    connection.create_collation("FOLDED", lambda a, b: (key(a) > key(b)) - (key(a) < key(b)))
    return connection


def _sort_key(text: str) -> tuple[str, str]:
    """Whole numbers within it go by their values. 007 and 7 are still two texts."""
    return re.sub(r"(?<![\d.])\d+", lambda number: number[0].zfill(20), folded(text)), folded(text)


def _built(turn: Turn, source: str, stamp: list[int], sheets: Iterable[Sheet]) -> Database:
    tables: list[Table] = []
    grids = [(sheet, grid) for sheet in sheets for grid in grids_in(sheet.rows, sheet.title)]
    grids.sort(key=lambda each: len(each[1].columns) == 1)  # A cover note should not be the one called t.
    with closing(_connection()) as connection:
        for sheet, grid in grids:
            turn.cancel.check()
            if len(grid.columns) > _MOST_COLUMNS:
                raise Failure(say("tables.too_wide", name=Path(source).name, most=_MOST_COLUMNS))
            name = f"t{len(tables) + 1}" if tables else "t"
            typed = _typed_columns(grid, exact=sheet.exact)
            _store(connection, name, typed)
            title = ": ".join(dict.fromkeys(filter(None, (sheet.title, grid.title))))
            notes = sheet.notes if sheet.exact else (*sheet.notes, *_overlong(grid))
            tables.append(Table(name, title, len(grid), [each for each, _ in typed], grid.left_out, notes))
        connection.commit()
        return Database(source, stamp, tables, connection.serialize() if tables else b"")


def _overlong(grid: Grid) -> Iterator[Note]:
    """An unquoted 1,200 is two cells, and would pass for 1."""
    if any(grid.header) and not grid.header[-1] and "" in (last := grid.columns[-1]):
        row = grid.row(next(at for at, cell in enumerate(last) if cell))
        yield Note("tables.overlong", {"count": len(last) - last.count(""), "row": " | ".join(row)[:80]})


def _store(connection: sqlite3.Connection, table: str, typed: list[tuple[Column, Cells]]) -> None:
    text = {False: "TEXT COLLATE NOCASE", True: "TEXT COLLATE FOLDED"}
    declared = (f"{each.name} {'NUMERIC' if each.kind == 'number' else text[each.collated]}" for each, _ in typed)
    connection.execute(f"CREATE TABLE {table} ({', '.join(declared)})")
    values = chain.from_iterable(zip(*(cells for _, cells in typed), strict=True))
    width, row = len(typed), f"({','.join('?' * len(typed))})"
    # Many rows to a statement take half the time of `executemany`.
    while some := tuple(islice(values, width * (_VALUES_AT_ONCE // width + 1))):
        connection.execute(f"INSERT INTO {table} VALUES {','.join([row] * (len(some) // width))}", some)


def _stamp(source: str) -> list[int]:
    if source.startswith(_PIPED):
        return [_FORMAT]
    try:
        status = Path(source).stat()
    except OSError:
        return []
    return [_FORMAT, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]


def _kept(source: str) -> Database | None:
    """Looking also clears away the copies of files that have since changed or gone."""
    found = _unstored.get(source)
    for path in copies_folder().glob("*.table"):
        with suppress(OSError), path.open("rb") as file:
            try:
                head = msgspec.json.decode(file.readline(), type=Database)
            except msgspec.DecodeError:
                head = None
            if not head or head.stamp != _stamp(head.source):
                path.unlink()
            elif head.source == source:
                found = structs.replace(head, image=file.read())
                path.touch()
    return found if found and found.stamp == _stamp(source) else None


def _keep(database: Database, *, on_disk: bool) -> None:
    """A line of JSON comes before the image, so that a stale copy can be told without reading it all."""
    if on_disk:
        with suppress(OSError, UnicodeError):  # A full disk costs only time.
            private(data_folder())
            path = private(copies_folder()) / f"{_digest(database.source)}.table"
            write_atomically(path, msgspec.json.encode(structs.replace(database, image=b"")) + b"\n" + database.image)
            for old in sorted(copies_folder().glob("*.table"), key=lambda each: each.stat().st_mtime)[:-_MOST_KEPT]:
                old.unlink()
            return
    _unstored[database.source] = database
    for oldest in list(_unstored)[:-_MOST_KEPT]:
        del _unstored[oldest]
