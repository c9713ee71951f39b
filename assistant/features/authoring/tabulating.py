"""Getting the table behind a spreadsheet or a chart: from the user's file, or else from the model."""

import csv
import io
import re
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from assistant.core.events import Progress
from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.authoring.content import Table, storable
from assistant.features.authoring.figures import figures_of
from assistant.features.authoring.listed import listed_rows
from assistant.features.authoring.writing import Short, ask_small
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.text.documents.document import Document

_MOST_COLUMNS, _MOST_ROWS = 10, 12
_ENOUGH_TO_NAME = 500
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")

Cell = Annotated[str, Meta(max_length=50)]


def table_in(document: Document) -> Table | None:
    """The document's first table, with its cells as they are."""
    if not (part := next((each for each in document.parts if each.header), None)):
        return None
    rows = [[storable(cell) for cell in row] for row in csv.reader(io.StringIO(part.text))]
    header = [storable(cell) for cell in next(csv.reader(io.StringIO(part.header)))]
    start = rows.index(header)
    return _squared(Table(rows[0][0] if start else document.name.rpartition(".")[0], header, rows[start + 1 :]))


def write_table(turn: Turn, brief: str, *, for_chart: bool) -> Table:
    turn.emit(Progress(say("authoring.writing")))
    if turn.model.profile.small:
        rows = listed_rows(brief)
        if rows and (not for_chart or figures_of([row[1] for row in rows[1:]])):
            table = _with_headings(turn, brief, rows)
        else:
            table = _small_chart(turn, brief) if for_chart else _small_sheet(turn, brief)
    else:
        table = structured(turn, Table, prompt("authoring.table"), brief, purpose="making", check=_check)
    rows = [[storable(cell) for cell in row] for row in table.rows]
    return _squared(Table(storable(table.title), [storable(each) for each in table.columns], rows))


def invented(table: Table, brief: str) -> bool:
    """Whether it holds a figure that the brief does not."""
    stated = {float(each.replace(",", "")) for each in (*_NUMBER.findall(brief), *re.findall(r"\d+(?:\.\d+)?", brief))}
    columns = filter(None, map(figures_of, list(zip(*table.rows, strict=True))[1:]))
    return any(abs(value) not in stated for column in columns for value in column.values if value is not None)


def _check(table: Table) -> None:
    if not table.columns or any(len(row) > len(table.columns) for row in table.rows):
        raise ValueError("every row needs one cell for each column")


def _with_headings(turn: Turn, brief: str, rows: list[list[str]]) -> Table:
    """A first row of words above figures is the user's own heading."""
    head = _head(turn, brief[:_ENOUGH_TO_NAME], len(rows[0]), len(rows[0]))
    if any(figures_of(column[1:]) and not figures_of(column) for column in zip(*rows, strict=True)):
        return Table(head.title, rows[0], rows[1:])
    return Table(head.title, head.columns, rows)


def _head(turn: Turn, brief: str, fewest: int, most: int) -> Any:
    shape = msgspec.defstruct("Head", [("title", Short), ("columns", _list_of(Cell, fewest, most))])
    return ask_small(turn, shape, "columns", brief, max_tokens=60 + 20 * most)


def _small_chart(turn: Turn, brief: str) -> Table:
    """A chart of made-up figures would pass for fact, so each must come from the request."""
    if not (numbers := _NUMBER.findall(brief)):
        raise BadArguments(say("authoring.no_figures"))
    item = msgspec.defstruct("Item", [("label", Cell), ("value", float)])
    fields = [("title", Short), ("measure", Short), ("items", _list_of(item, 1, len(numbers)))]
    chart = ask_small(turn, msgspec.defstruct("Chart", fields), "chart", brief, max_tokens=80 + 30 * len(numbers))
    pairs = dict.fromkeys((each.label, f"{each.value:.15g}") for each in chart.items)
    table = Table(chart.title, ["", chart.measure], [list(pair) for pair in pairs])
    if invented(table, brief):
        raise BadArguments(say("authoring.no_figures"))
    return table


def _small_sheet(turn: Turn, brief: str) -> Table:
    """The columns come first, so that a grammar can then hold every row to their number."""
    head = _head(turn, brief, 1, _MOST_COLUMNS)
    columns = list(dict.fromkeys(head.columns))
    most = max(_MOST_ROWS, len(re.findall(r"[,;，；、\n]", brief)) + 1)
    shape = msgspec.defstruct("Rows", [("rows", _list_of(_list_of(Cell, len(columns), len(columns)), 1, most))])
    body = ask_small(turn, shape, "rows", f"{brief}\nColumns: {', '.join(columns)}", max_tokens=1200)
    return Table(head.title, columns, [list(row) for row in dict.fromkeys(map(tuple, body.rows))])


def _list_of(item: Any, fewest: int, most: int) -> Any:
    return Annotated[list[item], Meta(min_length=fewest, max_length=most)]


def _squared(table: Table) -> Table:
    width = max(len(row) for row in (table.columns, *table.rows))
    columns, *rows = (row + [""] * (width - len(row)) for row in (table.columns, *table.rows))
    return Table(table.title, columns, rows)
