"""`query_table`: a result that reads as an answer, with what it rests on before it."""

import csv
import io

from assistant.core.budget import tokens
from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.features.tables.loading import open_tables
from assistant.features.tables.querying import Found, run_query
from assistant.features.tables.wording import shown
from assistant.phrases import say
from assistant.text.markdown import escaped

_MOST_ROWS, _ROWS_ON_SCREEN = 500, 50
_LONGEST_CELL = 1000


def answer(turn: Turn, path: str, sql: str) -> Result:
    database, name = open_tables(turn, "query_table", path)
    found = run_query(database, sql, turn.cancel, _MOST_ROWS)
    basis = basis_of(found, name, several=len(database.tables) > 1)
    labels = [field.label for field in found.fields]
    rows = [[_cut(shown(v, field.like)) for v, field in zip(row, found.fields, strict=True)] for row in found.rows]
    if not any(map(any, rows)):
        text = display = say("tables.no_rows" if found.covered == 0 or not rows else "tables.blank")
    elif len(rows) == 1:
        pairs = [(label[:1].upper() + label[1:], cell) for label, cell in zip(labels, rows[0], strict=True) if cell]
        text = "\n".join(say("tables.pair", label=label, value=cell) for label, cell in pairs)
        display = " · ".join(say("tables.pair", label=escaped(a), value=f"**{_inline(b)}**") for a, b in pairs)
    else:
        count = len(rows)
        while count > 1 and tokens(_csv(rows[:count])) > turn.model.profile.room:
            count = count * 3 // 4
        text = _csv([labels, *rows[:count]]) + _rest(found, count)
        display = _markdown(found, [labels, *rows[:_ROWS_ON_SCREEN]]) + _rest(found, _ROWS_ON_SCREEN)
    return Result(f"{basis}\n{text}", f"{escaped(basis)}\n\n{display}", final=True, outside=True)


def basis_of(found: Found, name: str, *, several: bool) -> str:
    """Which rows a result rests on, and what was assumed in reading them."""
    if several:
        name += f" ({', '.join(table.title or table.name for table in found.tables)})"
    rows = sum(table.rows for table in found.tables)
    if found.covered in (None, rows):
        said = [
            say("tables.over" if found.covered is None or rows == 1 else "tables.all_rows", rows=f"{rows:,}", name=name)
        ]
    else:
        said = [say("tables.some_rows", covered=f"{found.covered:,}", rows=f"{rows:,}", name=name)]
    if left_out := [line for table in found.tables for line in table.left_out]:
        said.append(say("tables.left_out", count=len(left_out), row=left_out[0].partition(" | ")[0][:40]))
    return " ".join((*said, *found.notes))


def _cut(cell: str) -> str:
    return cell if len(cell) <= _LONGEST_CELL else cell[:_LONGEST_CELL] + "…"


def _inline(cell: str) -> str:
    return escaped(" ".join(cell.split()))


def _csv(rows: list[list[str]]) -> str:
    written = io.StringIO()
    csv.writer(written, lineterminator="\n").writerows(rows)
    return written.getvalue().rstrip("\n")


def _markdown(found: Found, rows: list[list[str]]) -> str:
    lines = [" | ".join(map(_inline, row)) for row in rows]
    lines.insert(1, " | ".join("--:" if isinstance(value, int | float) else "---" for value in found.rows[0]))
    return "\n".join(f"| {line} |" for line in lines)


def _rest(found: Found, count: int) -> str:
    if count >= len(found.rows) and not found.more:
        return ""
    return "\n\n" + say("tables.first_rows", count=count, rows=f"{len(found.rows)}{'+' * found.more}")
