"""Columns, notes and figures in words."""

from assistant.features.tables.cells import is_currency
from assistant.features.tables.schema import Column, Note, plain_name
from assistant.phrases import say

_FEW_VALUES, _SAMPLES = 300, 3
_LONGEST_SAMPLE = 60


def worded(note: Note) -> str:
    return say(note.key, **note.values)


def column_line(column: Column, *, brief: bool = False) -> str:
    """For a model: all that it needs to write a filter on the column."""
    lost = column.heading if set(column.heading) & set("$€£¥/+") or not plain_name(column.heading) else ""
    facts = ", ".join(filter(None, (column.kind, column.unit, lost and f'"{lost}"', "some NULL" * bool(column.empty))))
    if column.kind != "text":
        return f"{column.name} ({facts}): {' to '.join(column.values)}"
    whole = not brief and column.distinct == len(column.values) and sum(map(len, column.values)) <= _FEW_VALUES
    values = column.values if whole else column.values[:_SAMPLES]
    quoted = ", ".join("'" + " ".join(each[:_LONGEST_SAMPLE].split()).replace("'", "''") + "'" for each in values)
    return f"{column.name} ({facts}): {quoted}{', …' if len(values) < column.distinct else ''}"


def decimals_for(value: float, like: Column | None) -> int:
    """As many as the file has. A quotient gets two, or four significant digits if it is small."""
    known = min(like.decimals, 10) if like else 0
    digits, _, power = f"{value:.14e}".partition("e")
    exact = len(digits.rstrip("0").partition(".")[2]) - int(power or 0)
    if exact <= max(known, 4):
        return max(known, exact, 0)
    return max(known, 2, min(3 - int(power), 12) if abs(value) < 1 else 0)


def shown(value: str | float | None, like: Column | None) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    unit, decimals = like.unit if like else "", decimals_for(value, like)
    # A bare whole number may be a year or an order's number.
    figure = f"{abs(value):{',' if unit or decimals else ''}.{decimals}f}"
    sign = "-" if round(value, decimals) < 0 else ""
    if is_currency(unit) and not unit[-1].isalpha():
        return f"{sign}{unit}{figure}"
    return f"{sign}{figure}{' ' if unit.isascii() and unit.isalpha() else ''}{unit}"
