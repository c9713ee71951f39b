"""`query_table`: running one read-only query, and telling a model precisely what was wrong with it."""

import csv
import io
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from difflib import get_close_matches
from itertools import groupby, takewhile

from msgspec import Struct

from assistant.core.budget import tokens
from assistant.core.cancellation import Cancellation
from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.tables.cells import is_currency
from assistant.features.tables.dialect import COMPARISONS, Tokens, add_functions, flat, parsed, word, written
from assistant.features.tables.loading import Column, Database, Table, open_tables
from assistant.phrases import say
from assistant.text.markdown import escaped

_MOST_ROWS, _ROWS_ON_SCREEN = 500, 50
_LONGEST_CELL = 1000
MOST_SECONDS = 20

_LONGEST_VALUE = 1_000_000
_MOST_CHARACTERS = 200_000_000
_VALUES_TO_COMPARE = 3000
_READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_AFTER_FILTER = ("group", "having", "window", "order", "limit")
_SUMMARIES = ("sum", "avg", "min", "max", "median", "count")
_KEEPING_UNITS = {*_SUMMARIES, "round", "abs", "coalesce", "ifnull", "distinct", "+", "-", ",", "."} - {"count"}
_OF_DATES = ("year", "quarter", "month", "day", "extract", "strftime", "date", "julianday")
_ISO = re.compile(r"\d{4}(-\d\d(-\d\d( [\d:]+)?)?)?")

Value = str | int | float | None


class Field(Struct, frozen=True):
    """A column of the result."""

    label: str
    like: Column | None
    """The table's column whose unit and decimals it has."""


class Found(Struct, frozen=True):
    fields: list[Field]
    rows: list[tuple[Value, ...]]
    more: bool
    """There are further rows than were asked for."""
    covered: int | None
    """How many rows passed the filter, where the query is plain enough to tell."""
    tables: list[Table]
    notes: list[str]


def answer(turn: Turn, path: str, sql: str) -> Result:
    """A result that reads as an answer, with what it rests on before it."""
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


def run_query(database: Database, sql: str, cancel: Cancellation, most_rows: int) -> Found:
    tokens = parsed(sql, {column.name for table in database.tables for column in table.columns})
    if not tokens or word(tokens[0]) not in ("select", "with"):
        raise BadArguments(say("tables.select_only"))
    read: set[tuple[str | None, str | None]] = set()

    def authorize(action: int, table: str | None, column: str | None, *_: str | None) -> int:
        read.add((table, column))
        return sqlite3.SQLITE_OK if action in _READING else sqlite3.SQLITE_DENY

    deadline = time.monotonic() + MOST_SECONDS
    with closing(database.connect()) as connection:
        add_functions(connection)
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LONGEST_VALUE)
        connection.set_authorizer(authorize)
        connection.set_progress_handler(lambda: cancel.cancelled or time.monotonic() > deadline, 1000)
        try:
            cursor = connection.execute(written(tokens))
            rows = _fetched(cursor, most_rows + 1)
            tables = [table for table in database.tables if any(name == table.name for name, _ in read)]
            if not tables:  # Else a made-up figure would pass for one that was computed.
                raise sqlite3.Error(say("tables.from_nothing"))
            used = {each.name: (t, each) for t in tables for each in t.columns if (t.name, each.name) in read}
            covered = _covered(connection, tokens)
            nothing = covered == 0 or not rows
            notes = list(_checked_values(connection, tokens, used, nothing=nothing))
        except sqlite3.Error as error:
            cancel.check()
            if time.monotonic() > deadline:
                raise BadArguments(say("tables.too_slow", seconds=MOST_SECONDS)) from None
            if getattr(error, "sqlite_errorname", "") == "SQLITE_INTERRUPT":  # The handler swallowed a Ctrl-C.
                raise KeyboardInterrupt from None
            raise BadArguments(_explained(str(error), database.tables)) from None
    columns = {name: column for name, (_, column) in used.items()}
    _check_arguments(tokens, columns)
    notes += [str(note) for each in (*tables, *columns.values()) for note in each.notes]  # type: ignore[attr-defined]
    fields = _fields([each[0] for each in cursor.description], tokens, columns)
    return Found(fields, rows[:most_rows], len(rows) > most_rows, covered, tables, list(dict.fromkeys(notes)))


def _fetched(cursor: sqlite3.Cursor, most: int) -> list[tuple[Value, ...]]:
    rows: list[tuple[Value, ...]] = []
    characters = 0
    while len(rows) < most and (row := cursor.fetchone()):
        rows.append(tuple(each.hex() if isinstance(each, bytes) else each for each in row))
        if (characters := characters + sum(len(each) for each in rows[-1] if isinstance(each, str))) > _MOST_CHARACTERS:
            raise sqlite3.Error("string or blob too big")
    return rows


def _covered(connection: sqlite3.Connection, tokens: Tokens) -> int | None:
    words = [word(token) for token in tokens]
    if words[0] != "select" or "from" not in words or {"union", "intersect", "except", "join"} & set(words):
        return None
    source = list(takewhile(lambda token: word(token) not in _AFTER_FILTER, tokens[words.index("from") :]))
    if isinstance(source[1], str) and "," not in source:
        with suppress(sqlite3.OperationalError):  # The filter may use a name that the SELECT gave.
            return int(connection.execute(f"SELECT count(*) {written(source)}").fetchone()[0])
    return None


def _comparisons(tokens: Tokens) -> Iterator[tuple[str, str, str]]:
    """Each name that is compared with text, the operator, and that text."""
    for at, token in enumerate(tokens):
        if isinstance(token, list):
            yield from _comparisons(token)
            continue
        following = [each for each in tokens[at + 1 : at + 6] if word(each) != "not"]
        if len(following) > 1 and (operator := word(following[0])) in COMPARISONS:
            operands = following[1:4:2] if operator == "between" else following[1:2]
            if operator == "in" and isinstance(following[1], list):
                operands = [] if "select" in map(word, following[1]) else following[1]
            for each in operands:
                if word(each).startswith("'"):
                    yield word(token), operator, str(each)[1:-1].replace("''", "'")


def _checked_values(
    connection: sqlite3.Connection, tokens: Tokens, used: dict[str, tuple[Table, Column]], *, nothing: bool
) -> Iterator[str]:
    """A filter on a value that is not there gives a wrong figure without any error. This says so, or refuses."""
    real = set()
    for name, operator, text in _comparisons(tokens):
        if name not in used or operator == "like":
            continue
        table, column = used[name]
        if column.kind != "text":
            whole = len(text) >= 10 or operator in ("<", ">=")  # As text, 2026-03-31 is past 2026-03.
            if not (_ISO.fullmatch(text) and whole if column.kind == "date" else re.fullmatch(r"-?[\d.]*", text)):
                raise BadArguments(say("tables.wrong_form", value=text, column=column.line()))
        elif operator in ("=", "==", "in", "!=", "<>") and text:
            if connection.execute(f"SELECT 1 FROM {table.name} WHERE {name} = ?", (text,)).fetchone():
                real.add(text)
            elif nothing or operator in ("!=", "<>"):
                raise BadArguments(_absent(connection, table, column, text))
            else:
                yield say("tables.never", column=column.heading or name, value=text)
    texts = {token[1:-1].replace("''", "'") for token in flat(tokens) if token.startswith("'")}
    if nothing and any(re.search(r"[^\W\d]", re.sub("%[YmdHw](?![a-z])", "", text)) for text in texts - real):
        raise BadArguments(say("tables.nothing_matches", columns="; ".join(c.line() for _, c in used.values())))


def _absent(connection: sqlite3.Connection, table: Table, column: Column, text: str) -> str:
    """Where the text does occur, and what the column holds that is like it."""
    near = []
    for each in sorted(table.columns, key=lambda each: each is not column):
        if each.kind == "text":
            holding = f"SELECT DISTINCT {each.name} FROM {table.name} WHERE instr(lower({each.name}), lower(?)) LIMIT 3"
            near += [(each.name, value) for (value,) in connection.execute(holding, (text,))]
    some = f"SELECT DISTINCT {column.name} FROM {table.name} WHERE {column.name} NOTNULL LIMIT {_VALUES_TO_COMPARE}"
    values = {value.casefold()[:100]: value for (value,) in connection.execute(some)}
    near += [(column.name, values[each]) for each in get_close_matches(text.casefold()[:100], values)]
    hints = "; ".join(f"{name} = '{value[:80]}'" for name, value in list(dict.fromkeys(near))[:6])
    missing = say("tables.never", column=column.name, value=text)
    return f"{missing} {say('tables.near', values=hints) if hints else column.line()}"


def _check_arguments(tokens: Tokens, columns: dict[str, Column]) -> None:
    """SQLite would add pounds to yen, take a date for its year, or find a month in any number, without a word."""
    for at, sign in enumerate(tokens):
        if sign in ("+", "-") and _ends_in_date(tokens[:at], columns):
            raise BadArguments(say("tables.date_arithmetic"))
    for before, token in zip(["", *tokens], tokens, strict=False):
        if isinstance(token, list):
            _check_arguments(token, columns)
            for column in filter(None, map(columns.get, map(word, token))):
                if word(before) in ("sum", "avg", "total") and column.units_in and column.units_in not in columns:
                    raise BadArguments(say("tables.group_units", column=column.name, units=column.units_in))
                if word(before) in _OF_DATES and column.kind != "date" and "||" not in token:
                    raise BadArguments(say("tables.not_a_date", column=column.line()))


def _ends_in_date(tokens: Tokens, columns: dict[str, Column]) -> bool:
    """Whether the last operand is a date: a column or a literal, the least or greatest of one, or a subquery's."""
    before, last = ["", "", *tokens][-2:]
    if isinstance(last, str):
        is_literal = last.startswith("'") and len(last) > 10 and _ISO.fullmatch(last[1:-1])
        return bool(is_literal or (word(last) in columns and columns[word(last)].kind == "date"))
    is_function = word(before).isidentifier() and word(before) not in ("min", "max", "select", "where", "and", "or")
    return not is_function and _ends_in_date(list(takewhile(lambda token: word(token) != "from", last)), columns)


def _explained(error: str, tables: list[Table]) -> str:
    if error.startswith("user-defined"):
        error = say("tables.wrong_type")
    elif error.startswith("no such column"):
        error += say("tables.quotes")
    listed = (f"{table.name}({', '.join(f'{each.name} {each.kind}' for each in table.columns)})" for table in tables)
    return say("tables.bad_query", problem=error, tables="; ".join(listed)[:2000])


def _fields(names: list[str], tokens: Tokens, columns: dict[str, Column]) -> list[Field]:
    start = [word(token) for token in tokens].index("select") + 1
    selected = takewhile(lambda token: word(token) != "from", tokens[start + (word(tokens[start]) == "distinct") :])
    items = [list(item) for comma, item in groupby(selected, lambda token: token == ",") if not comma]
    if len(items) != len(names) or ["*"] in items:
        items = [[name] for name in names]
    return [_field(name, item, columns) for name, item in zip(names, items, strict=True)]


def _field(name: str, item: Tokens, columns: dict[str, Column]) -> Field:
    aliased = len(item) > 2 and word(item[-2]) == "as"
    words = [each.lower() for each in flat(item[:-2] if aliased else item)]
    named = [columns[each] for each in words if each in columns]
    plain = all(each in columns or each in _KEEPING_UNITS or each.isdigit() for each in words)
    like = named[0] if plain and len({(each.kind, each.unit) for each in named}) == 1 else None
    heading = (named[0].heading or named[0].name) if named else ""
    summaries = [each for each in words if each in _SUMMARIES and each not in columns]
    if aliased:
        return Field(name.replace("_", " "), like)
    if words[0] == "count" and len(item) == 2:
        return Field(say("tables.count"), None)
    if like and len(named) == len(summaries) == 1:
        key = {"min": "first", "max": "last"}.get(summaries[0]) if like.kind == "date" else None
        return Field(say(f"tables.{key or summaries[0]}", column=heading), like)
    if len(words) == 2 and words[0] in ("year", "month", "day", "quarter", "monthname", "dayname"):
        return Field(words[0].removesuffix("name"), None)
    return Field(heading if named and (len(words) == 1 or words[0] == "strftime") else say("tables.result"), like)


def _decimals(value: float, like: Column | None) -> int:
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
    unit, decimals = like.unit if like else "", _decimals(value, like)
    # A bare whole number may be a year or an order's number.
    figure = f"{abs(value):{',' if unit or decimals else ''}.{decimals}f}"
    sign = "-" if round(value, decimals) < 0 else ""
    if is_currency(unit) and not unit[-1].isalpha():
        return f"{sign}{unit}{figure}"
    return f"{sign}{figure}{' ' if unit.isascii() and unit.isalpha() else ''}{unit}"
