"""The rows behind a spreadsheet or a chart: from a query on the user's file, or else from their words."""

import re
from collections.abc import Sequence
from pathlib import PurePath
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from assistant.core.events import Progress
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.authoring.asking import ask, with_material
from assistant.features.authoring.content import Table, squared
from assistant.features.authoring.writing import Short, briefed
from assistant.features.files.access import readable
from assistant.features.tables.answering import basis_of
from assistant.features.tables.cells import figures_of
from assistant.features.tables.describing import SUFFIXES, description
from assistant.features.tables.loading import open_tables
from assistant.features.tables.querying import run_query
from assistant.features.tables.sources import sheets_in
from assistant.features.tables.wording import shown, worded
from assistant.phrases import say
from assistant.text.documents.document import Document
from assistant.text.numerals import with_digits

_MOST_ROWS = {"sheet": 1_048_000, "slides": 40, "document": 200, "letter": 40}
_MOST_CHARTED = 5000
_EVERYTHING = re.compile(r"\s*select\s+\*\s+from\s+t\s*;?\s*", re.IGNORECASE)

_Cell = Annotated[str, Meta(max_length=300)]
_Cells = Annotated[list[_Cell], Meta(max_length=20)]


class Data(NamedTuple):
    tables: list[Table]
    totals: tuple[str, ...]
    notes: list[str]


class _Query(Struct):
    title: Short
    sql: Annotated[str, Meta(max_length=1000)]
    totals: _Cells


class _Written(Struct):
    title: Short
    columns: _Cells
    rows: Annotated[list[_Cells], Meta(max_length=100)]
    totals: _Cells


def is_table(source: str) -> bool:
    return PurePath(source).suffix.lower() in SUFFIXES


def from_file(turn: Turn, kind: str, request: str, source: str, sql: str, totals: tuple[str, ...]) -> Data:
    database, name = open_tables(turn, "make_file", source)
    title, most = PurePath(name).stem, _MOST_ROWS.get(kind, _MOST_CHARTED)

    def check(query: _Query) -> None:
        try:
            if run_query(database, query.sql, turn.cancel, most).more:
                raise ValueError(say("authoring.too_many_rows", most=most))
        except BadArguments as error:
            raise ValueError(str(error)) from None

    if not sql:
        question = with_material(f"For a {kind}: {request}", name, description(turn, database, name))
        query = ask(turn, _Query, "query", question, max_tokens=300, check=check)
        title, sql, totals = query.title, query.sql, totals or tuple(query.totals)
    if kind == "sheet" and _EVERYTHING.fullmatch(sql) and not totals and not database.piped:
        # A plain copy keeps what a query leaves out: titles, totals, remarks and further sheets.
        sheets = list(sheets_in(turn, readable(turn, "make_file", source).real))
        tables = [Table(squared(list(map(list, each.rows))), each.title or title, exact=each.exact) for each in sheets]
        remarks = (worded(note) for each in sheets for note in each.notes)
        return Data([each for each in tables if each.rows], (), [say("authoring.copied", name=name), *remarks])
    found = run_query(database, sql, turn.cancel, most)
    if found.more:
        raise BadArguments(say("authoring.too_many_rows", most=most))
    if not found.rows:
        raise BadArguments(say("tables.no_rows"))
    rows = [[shown(value, field.like) for value, field in zip(row, found.fields, strict=True)] for row in found.rows]
    table = Table(squared([[field.label for field in found.fields], *rows]), title, exact=True)
    # The model knows a column by its name in SQL.
    labels = {field.like.name: field.label for field in found.fields if field.like}
    notes = [basis_of(found, name, several=len(database.tables) > 1), say("authoring.query", sql=sql)]
    return Data([table], tuple(labels.get(each, each) for each in totals), notes)


def from_words(
    turn: Turn, request: str, material: Document | None, totals: tuple[str, ...], *, for_chart: bool
) -> Data:
    def check(written: _Written) -> None:
        if not written.columns or any(len(row) != len(written.columns) for row in written.rows):
            raise ValueError(f"each row needs {len(written.columns) or 'some'} cells, one for each column")

    turn.emit(Progress(say("authoring.writing")))
    brief = briefed(turn, request, material, request)
    written = ask(turn, _Written, "table", brief, max_tokens=2000, check=check)
    invented = _has_invented_figures(written.rows, brief)
    if for_chart and (invented or not written.rows):  # A chart of made-up figures would pass for fact.
        raise BadArguments(say("authoring.no_figures"))
    notes = [say("authoring.invented")] * invented
    if material and material.text not in brief:
        notes.append(say("authoring.excerpted", name=material.name))
    table = Table(squared([written.columns, *written.rows]), written.title)
    return Data([table], totals or tuple(written.totals), notes)


def _has_invented_figures(rows: Sequence[Sequence[str]], brief: str) -> bool:
    numbers = re.findall(r"\d+(?:[.,]\d+)*", f"{brief} {with_digits(brief)}")
    numbers += re.findall(r"\d+(?:\.\d+)?", brief)  # In 12,15,9 the commas part a list.
    stated = {found.values[0] for each in set(numbers) if (found := figures_of([each]))}
    columns = filter(None, map(figures_of, list(zip(*rows, strict=True))[1:]))
    return any(abs(value) not in stated for column in columns for value in column.values if value)
