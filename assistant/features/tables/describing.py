"""A table reaches the model as its columns, so that figures come from a query and not from the eye."""

import csv
import re
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.core.budget import tokens
from assistant.core.messages import Attachment
from assistant.core.turn import Turn
from assistant.errors import Failure

if TYPE_CHECKING:
    from assistant.features.tables.loading import Database, Table

KIND = "table"
SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")

_TINY = 0.15  # Of the model's room.
_MOST_TINY_ROWS = 60
_LINES_TO_JUDGE_BY = 30


def describe(turn: Turn, path: Path, name: str) -> str:
    from assistant.features.tables.loading import load

    try:
        return description(turn, load(turn, path), name)
    except Failure:  # It may still be read as text, and a query will name the cause.
        return ""


def describe_piped(turn: Turn, name: str, text: str) -> Attachment | None:
    """Under the name that `query_table` knows it by. None unless it plainly is a table: prose and logs have commas."""
    from assistant.features.tables.cells import read_columns
    from assistant.features.tables.loading import load_piped
    from assistant.text.documents.text import csv_rows

    try:
        rows = list(islice(filter(any, csv_rows(text[:200_000])), _LINES_TO_JUDGE_BY))
        if len(rows) < 3 or len(rows[0]) < 2 or any(len(row) != len(rows[0]) for row in rows):
            return None
        typed = sum(map(bool, read_columns(list(zip(*rows[1:], strict=True)))))
        named = all(re.fullmatch(r"[^\W\d][\w ./%$€£-]{0,40}(\(.*\))?|", cell.strip()) for cell in rows[0])
        if typed < 2 and not (named and (typed or len(rows) >= 10)):
            return None
        database = load_piped(turn, text)
    except csv.Error:
        return None
    return Attachment(database.source, description(turn, database, database.source), kind=KIND)


def description(turn: Turn, database: Database, name: str) -> str:
    if not database.tables:
        return ""
    room = turn.model.profile.room
    for brief in (False, True):
        text = "\n\n".join(_table(database, table, name, 0 if brief else room, brief) for table in database.tables)
        if tokens(text) <= room:
            return text
    names = (f"{each.name} ({each.title}): {', '.join(c.name for c in each.columns)}" for each in database.tables)
    return f"Tables in {name}, for query_table:\n" + "\n".join(names)[: room * 3]


def _table(database: Database, table: Table, name: str, room: int, brief: bool) -> str:
    title = f" ({table.title[:100]})" if table.title else ""
    lines = [f"Table {table.name}{title} in {name}: {table.rows} rows. Get figures with query_table. Columns:"]
    lines += [f"- {column.line(brief=brief)}" for column in table.columns]
    lines += map(str, (*table.notes, *(note for column in table.columns for note in column.notes)))
    if table.left_out:
        lines.append("Not among the rows: " + "; ".join(line[:200] for line in table.left_out[: 2 if brief else 12]))
    if 0 < table.rows <= _MOST_TINY_ROWS:
        with closing(database.connect()) as connection:
            stored = connection.execute(f"SELECT * FROM {table.name}").fetchall()
        rows = "\n".join(" | ".join("" if cell is None else str(cell) for cell in row) for row in stored)
        if tokens(rows) <= room * _TINY:
            lines += ["Rows:", rows]
    return "\n".join(dict.fromkeys(lines))
