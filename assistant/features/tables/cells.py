"""Numbers and dates as people write them. A whole column decides what 1,234 or 03/04/2026 means."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from datetime import date, time, timedelta
from functools import cache
from typing import NamedTuple

BLANKS = frozenset({"", "-", "--", "–", "—", "−", "?", "n/a", "N/A", "NA", "nan", "NaN", "null", "NULL"})

_ENOUGH = 0.7  # Of the filled cells. The others are such as "pending".
_SAMPLE = 300
_MOST_DIGITS = 15  # Spreadsheets round beyond this, and such a "number" is an account or a card.
_CURRENCY = (
    r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫฿₱₦₴元円]|kr\.?|zł|Kč|Rs\.?|Fr\.|RMB"
    r"|USD|EUR|GBP|JPY|CNY|CHF|CAD|AUD|NZD|HKD|SGD|TWD|INR|KRW|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|AED|TRY|THB|RUB)"
)
_FIGURE = (
    r"(?P<sign>[-−–+(]?) ?(?P<before>{currency})? ?(?P<inner>[-−(]?) ?"
    r"(?P<number>(?P<whole>\d+|9\d{{0,2}}(?:(?:,\d\d)*{group}\d{{3}})+|(?={point}\d))"
    r"(?:{point}(?P<fraction>\d+))?(?P<power>[eE][-+]\d\d?)?)(?:,-)?(?P<behind>-?)\)?"
    r"(?: ?(?P<after>{currency}|%|°[CF]?|[k]?[gm]|[万亿个件人天岁])| (?P<word>[A-Za-z/]{{1,5}}))?\)?"
)
_FIGURES = {
    comma: re.compile(_FIGURE.format(currency=_CURRENCY, group=group, point=point))
    for comma, group, point in ((False, "[,' ]", r"\."), (True, "[.' ]", ","))
}
_TO_SHAPE = bytes.maketrans(b"12345678", b"9" * 8)
_TO_PYTHON = {False: bytes.maketrans(b",' ", b"___"), True: bytes.maketrans(b".' ,", b"___.")}

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)[日号]?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)")
_NAMED_MONTH = re.compile(
    r"(?:[a-z]{3,9},? )??(?:(\d\d?)(?:st|nd|rd|th|\.)?[- ]([a-z]{3,9})\.?|([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?)"
    r"(?:,? |-)(\d{4}|\d\d)",
    re.IGNORECASE,
)
_TIMED = re.compile(r"(.+?)(?:T|,? +)(\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?)(?:\.\d+)? ?(?:Z|UTC|[-+]\d\d:?\d\d)?")


class Figures(NamedTuple):
    values: list[float | None]
    """None for a cell that is blank or no number."""
    unit: str
    units: list[str | None]
    """Of each cell, where they differ; else empty."""
    decimals: int
    comma: bool | None
    """Whether the column shows that its comma is the decimal mark. None where it does not tell."""
    doubtful: str
    """A cell that the other mark would make another number, where the column does not tell."""


class Dates(NamedTuple):
    values: list[str | None]
    """ISO 8601, with the time of day if the cell has one."""
    day_first: bool | None
    doubtful: str


class _Shape(NamedTuple):
    """How to read every cell that differs from this one in its digits alone."""

    digits: slice
    sign: int
    unit: str
    decimals: int
    code: bool
    """A postcode, telephone or account number, which would not survive as a number."""


def read_columns(columns: Sequence[Sequence[str]], *, exact: bool = False) -> list[Figures | Dates | None]:
    """Where a column could be read in two ways, the others decide. If they cannot, it stays `doubtful`.

    `exact` tells that the numbers were stored as numbers, so that a point is a decimal point.
    """
    read = [figures_of(cells) or dates_of(cells) for cells in columns]
    marks = {False} if exact else {each.comma for each in read if isinstance(each, Figures)} - {None}
    orders = {each.day_first for each in read if isinstance(each, Dates)} - {None}
    units = {each.unit for each in read if isinstance(each, Figures)}
    comma = marks == {True} or (not marks and any(isinstance(each, Dates) and "." in each.doubtful for each in read))
    american = "$" in units or (os.environ.get("LANG", "").startswith("en_US") and not units & {"£", "€"})
    day_first = True in orders if orders else comma or not american
    for at, found in enumerate(read):
        if isinstance(found, Figures) and found.doubtful:
            found = (figures_of(columns[at], comma=True) if comma else None) or found
            read[at] = found._replace(doubtful="") if len(marks) == 1 else found
        elif isinstance(found, Dates) and found.doubtful:
            found = (None if day_first else dates_of(columns[at], day_first=False)) or found
            read[at] = found._replace(doubtful="") if len(orders) == 1 else found
    return read


def figures_of(cells: Sequence[str], *, comma: bool = False) -> Figures | None:
    """None unless most cells are numbers. `comma` settles what the cells leave open.

    Only each distinct shape, such as $9,999.09, is parsed: a million cells have a few hundred.
    """
    if len(cells) > _SAMPLE and (sample := _sample(cells)) and not any(map(is_figure, sample)):
        return None
    text = _plain("\0".join(cells))
    shapes = text.translate(_TO_SHAPE).decode().split("\0")
    counts = {shape: count for shape, count in Counter(shapes).items() if shape not in BLANKS}
    readings = {mark: {shape: read for shape in counts if (read := _shape(shape, mark))} for mark in (comma, not comma)}
    understood = {mark: sum(map(counts.__getitem__, read)) for mark, read in readings.items()}
    chosen = max(understood, key=understood.__getitem__)
    known = readings[chosen]
    if not known or understood[chosen] < _ENOUGH * sum(counts.values()) or any(each.code for each in known.values()):
        return None
    units = {each.unit for each in known.values()}
    if all(map(is_currency, units - {""})):
        units -= {""}  # People write the sign on the first row alone.
    elif len(units) > 3:  # These are labels, such as "3 May" and "4 June".
        return None
    reads = list(map(known.get, shapes))
    plain = text.translate(_TO_PYTHON[chosen]).decode().split("\0")
    values = [float(cell[read[0]]) * read[1] if read else None for cell, read in zip(plain, reads, strict=True)]
    told = understood[chosen] > understood[not chosen]
    twofold = [] if told else [shape for shape, read in known.items() if read != readings[not chosen].get(shape)]
    return Figures(
        values,
        "".join(units) if len(units) == 1 else "",
        [read.unit if read else None for read in reads] if len(units) > 1 else [],
        max(each.decimals for each in known.values()),
        chosen if told else None,
        cells[shapes.index(twofold[0])] if twofold else "",
    )


def dates_of(cells: Sequence[str], *, day_first: bool = True) -> Dates | None:
    """None unless most cells are dates. `day_first` settles what the cells leave open."""
    if not any(map(is_date, _sample(cells))):
        return None
    parts = {cell: _day_and_time(cell) for cell in dict.fromkeys(cells) if cell not in BLANKS}
    days = {day for day, _ in parts.values()}
    readings = {order: {day: iso for day in days if (iso := _day(day, order))} for order in (day_first, not day_first)}
    chosen = max(readings, key=lambda order: len(readings[order]))
    known, other = readings[chosen], readings[not chosen]
    read = {cell: known[day] + hour for cell, (day, hour) in parts.items() if day in known}
    values = list(map(read.get, cells))
    if len(read) < len(parts) and sum(map(bool, values)) < _ENOUGH * sum(map(parts.__contains__, cells)):
        return None
    told = len(known) > len(other)
    doubtful = "" if told else next((cell for cell, (day, _) in parts.items() if known.get(day) != other.get(day)), "")
    return Dates(values, chosen if told else None, doubtful)


def serial_dates(cells: Sequence[str], figures: Figures) -> Dates | None:
    """Dates that lost their format, and show as the number of days that a spreadsheet counts."""
    if not all(20_000 < value < 80_000 for value in figures.values if value is not None):
        return None
    days = [None if each is None else str(date(1899, 12, 30) + timedelta(int(each))) for each in figures.values]
    return Dates(days, None, next(cell for cell, day in zip(cells, days, strict=True) if day))


def is_figure(cell: str) -> bool:
    shape = _plain(cell).translate(_TO_SHAPE).decode()
    return bool(_shape(shape, False) or _shape(shape, True))


def is_date(cell: str) -> bool:
    day, _ = _day_and_time(cell)
    return bool(_day(day, True) or _day(day, False))


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(_CURRENCY, unit))


def _plain(text: str) -> bytes:
    """As bytes, which translate many times faster than text that is not ASCII."""
    return unicodedata.normalize("NFKC", text).replace("’", "'").encode(errors="replace")


def _sample(cells: Sequence[str]) -> list[str]:
    spread = [cell for cell in cells[:: len(cells) // _SAMPLE + 1] if cell not in BLANKS]
    return spread or list(set(cells) - BLANKS)[:_SAMPLE]


def _shape(shape: str, comma: bool) -> _Shape | None:
    if len(shape) > 40 or not (found := _FIGURES[comma].fullmatch(shape)) or shape.count("(") != shape.count(")"):
        return None
    whole, fraction = found["whole"], found["fraction"] or ""
    negative = bool(found["sign"].strip("+") or found["inner"] or found["behind"])
    longest = 7 if found["sign"] == "+" else _MOST_DIGITS
    code = whole.isdigit() and not fraction and (len(whole) > longest or (len(whole) > 1 and whole[0] == "0"))
    unit = found["before"] or found["after"] or found["word"] or ""
    return _Shape(slice(*found.span("number")), -1 if negative else 1, unit, len(fraction), code)


def _day_and_time(cell: str) -> tuple[str, str]:
    if len(cell) < 60 and ":" in cell and (found := _TIMED.fullmatch(cell)) and (hour := _time(found[2])):
        return found[1], hour
    return cell, ""


@cache  # A day has only so many seconds.
def _time(text: str) -> str:
    hour, *rest = map(int, re.findall(r"\d+", text))
    if text[-1] in "mM":
        hour = hour % 12 + 12 * (text[-2] in "pP")
    try:
        return f" {time(hour, rest[0], sum(rest[1:]))}"
    except ValueError:
        return ""


def _day(text: str, day_first: bool) -> str:
    if found := _YEAR_FIRST.fullmatch(text):
        year, month, day = found.groups()
    elif found := _YEAR_LAST.fullmatch(text):
        day, month, year = found.group(1, 3, 4) if day_first else found.group(3, 1, 4)
    elif found := _NAMED_MONTH.fullmatch(text):
        name = (found[2] or found[3]).lower()
        month = next((str(at) for at, each in enumerate(_MONTHS, 1) if each.startswith(name)), "0")
        day, year = found[1] or found[4], found[5]
    else:
        return ""
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900  # As POSIX has it.
    try:
        return date(century + int(year), int(month), int(day)).isoformat()
    except ValueError:
        return ""
