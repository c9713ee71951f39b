"""Which columns of a table a chart shows."""

import re
import unicodedata
from collections import defaultdict
from statistics import fmean

from msgspec import Struct

from assistant.errors import BadArguments
from assistant.features.authoring.content import SERIES_COLOURS, Table
from assistant.features.authoring.figures import TOTAL, figures_of, first_odd
from assistant.phrases import say

_AVERAGE = re.compile(r"\b(average|mean)\b|平均", re.IGNORECASE)


class Series(Struct, frozen=True):
    across: str
    labels: list[str]
    values: dict[str, list[float]]
    """By column; NaN where a cell is empty."""
    note: str
    """What was done with rows that share a label."""


def series_of(table: Table, request: str) -> Series:
    """The columns that the request names; failing that, the first as labels and those that hold figures."""
    rows = [row for row in table.rows if not TOTAL.fullmatch(row[0])]
    columns = range(len(table.columns))
    figures = {at: found for at in columns if (found := figures_of([row[at] for row in rows]))}
    words = re.sub(r"\S+\.(csv|tsv|xlsx|png|svg|jpe?g)\b", "", request, flags=re.IGNORECASE)
    named = [at for at in columns if _mentions(words, table.columns[at])]
    grouping = [at for at in named if _mentions(words, table.columns[at], after=r"(?:by|per|over|each|按|每)\s*")]
    across = next(iter(grouping or [at for at in named if at not in figures]), 0)
    for at in named:
        if at != across and at not in figures and not any(each in figures for each in named if each != across):
            odd = first_odd([row[at] for row in rows])[:50]
            raise BadArguments(say("authoring.not_figures", column=table.columns[at], cell=odd or "-"))
    plotted = [at for at in figures if at != across]
    if not (plotted := [at for at in plotted if at in named] or plotted):
        raise BadArguments(say("authoring.no_figures"))
    groups = defaultdict(list)
    for position, row in enumerate(rows):
        if row[across] or any(figures[at].values[position] is not None for at in plotted):
            groups[unicodedata.normalize("NFKC", row[across]).casefold().strip(". ")].append(position)
    averaged = bool(_AVERAGE.search(words))
    values = {}
    for at in plotted[: len(SERIES_COLOURS)]:
        cells = ([each for p in group if (each := figures[at].values[p]) is not None] for group in groups.values())
        name = f"{table.columns[at]} ({figures[at].unit})" if figures[at].unit else table.columns[at]
        values[name] = [(fmean(each) if averaged else sum(each)) if each else float("nan") for each in cells]
    note = (
        say("authoring.averaged" if averaged else "authoring.summed")
        if any(len(group) > 1 for group in groups.values())
        else ""
    )
    return Series(table.columns[across], [rows[group[0]][across] for group in groups.values()], values, note)


def _mentions(request: str, column: str, after: str = "") -> bool:
    name = re.escape(column.replace("_", " ").lower().removesuffix("s"))
    return bool(name and re.search(rf"(?<![a-z]){after}{name}s?(?![a-z])", request.replace("_", " ").lower()))
