"""SQL as models write it, in a form that SQLite takes and reads the same way."""

import math
import re
import sqlite3
from collections.abc import Callable, Collection, Iterator
from datetime import date

from assistant.errors import BadArguments
from assistant.features.tables.loading import plain_name
from assistant.phrases import say

type Tokens = "list[str | Tokens]"
"""What stands in brackets is a list of its own."""

COMPARISONS = ("=", "==", "!=", "<>", "<", "<=", ">", ">=", "in", "between", "like", "not")

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?\*/|('(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]"""
    r"|\d{4}-\d\d-\d\d|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\w)|\w+|[<>!=]=|<>|\|\||\S)",
    re.DOTALL,
)
_DATE_PARTS = {"year": "%Y", "month": "%m", "day": "%d", "dayofmonth": "%d", "hour": "%H", "dow": "%w"}
_SYNONYMS = {"ilike": "LIKE", "/": "* 1.0 /"}
_FUNCTIONS = {"len": "length", "char_length": "length", "if": "iif", "greatest": "max", "least": "min"}
_FUNCTIONS |= {"nvl": "ifnull", "isnull": "ifnull", "string_agg": "group_concat"}
_FUNCTIONS |= {"left": "leftstr", "right": "rightstr"}  # SQLite keeps these two words for joins.
_DEEPEST = 50


def parsed(sql: str, columns: Collection[str]) -> Tokens:
    """Quoted names come out as names, since SQLite would take a misspelt one in double quotes for text."""
    stack: list[Tokens] = [[]]
    for token in filter(None, _TOKEN.findall(sql.strip().rstrip("; \n"))):
        if token == "(":
            stack[-1].append(inner := [])  # type: ignore[var-annotated]
            stack.append(inner)
        elif token == ")":
            stack.pop()
        elif re.fullmatch(r"\d{4}-\d\d-\d\d", token):  # Unquoted, it would be a subtraction.
            stack[-1].append(f"'{token}'")
        elif len(token) == 4 and f"c_{token}" in columns and _opens_a_summary(stack):  # SUM(2025)
            stack[-1].append(f"c_{token}")
        elif token[0] in '"`[' and len(token) > 1:
            name = token[1:-1].replace('""', '"')
            stack[-1].append(plain if (plain := plain_name(name)) in columns else f"`{name.replace('`', '``')}`")
        else:
            stack[-1].append(token)
        if not 0 < len(stack) < _DEEPEST:
            break
    if len(stack) != 1:
        raise BadArguments(say("tables.brackets"))
    return stack[0]


def _opens_a_summary(stack: list[Tokens]) -> bool:
    return len(stack) > 1 and not stack[-1] and bool({"sum", "avg", "min", "max"} & {*map(word, stack[-2][-2:])})


def word(token: str | Tokens) -> str:
    return token.lower() if isinstance(token, str) else ""


def flat(tokens: Tokens) -> Iterator[str]:
    for token in tokens:
        yield from [token] if isinstance(token, str) else flat(token)


def written(tokens: Tokens) -> str:
    """The tokens as SQLite's own SQL."""
    if [word(each) for each in tokens[:2]] == ["select", "top"] and len(tokens) > 3:
        tokens = [tokens[0], *tokens[3:], "LIMIT", tokens[2]]
    pieces, at = [], 0
    while at < len(tokens):
        token, following, after = (*tokens[at : at + 3], "", "")[:3]
        if isinstance(token, list):
            pieces.append(f"({written(token)})")
        elif isinstance(following, list) and token.isidentifier():
            pieces.append(_call(token, following, compared=word(after) in COMPARISONS))
            at += 1
        elif not (word(token) == "date" and word(following).startswith("'")):
            pieces.append(_SYNONYMS.get(word(token), token))
        at += 1
        if _holds_for_blanks(tokens, at):
            pieces.append("IS NOT 0")
    return " ".join(pieces)


def _holds_for_blanks(tokens: Tokens, end: int) -> bool:
    """Whether a test ends here that an empty cell should pass. To SQL, it is neither 'Food' nor other than 'Food'."""
    negation, operator, operand = ["", "", *tokens[max(end - 3, 0) : end]][-3:]
    text = word(operand[0] if isinstance(operand, list) and operand else operand)
    if not text.startswith("'") or any(word(each) in ("||", "escape", "collate") for each in tokens[end : end + 1]):
        return False
    if text == "''":
        return operator in ("=", "==")
    return operator in ("!=", "<>") or (word(negation) == "not" and word(operator) in ("in", "like", "ilike"))


def _call(name: str, arguments: Tokens, *, compared: bool) -> str:
    """Parts of dates are cast, which makes them equal to 3, '3' and '03' alike."""
    function, first = name.lower(), word(arguments[0]).strip("'") if arguments else ""
    if function in ("extract", "date_part", "datepart") and first in (*_DATE_PARTS, "quarter"):
        function, arguments = first, arguments[2:]
    inner = written(arguments)
    if function in _DATE_PARTS:
        return f"CAST(strftime('{_DATE_PARTS[function]}', {inner}) AS INTEGER)"
    if function == "quarter":
        return f"CAST((strftime('%m', {inner}) + 2) / 3 AS INTEGER)"
    if function == "strftime" and re.search("%[ab]", first):  # SQLite knows no names of months and days.
        return f"spelled({inner})"
    if function == "strftime" and compared and re.fullmatch("%[ymdhw]", first):
        return f"CAST(strftime({inner}) AS INTEGER)"
    if function == "cast" and arguments and word(arguments[-1]) in ("date", "datetime", "timestamp"):
        return f"{'date' if word(arguments[-1]) == 'date' else 'datetime'}({written(arguments[:-2])})"
    return f"{_FUNCTIONS.get(function, name)}({inner})"


class _Sum(list[float | None]):
    """A sum without the dust of binary fractions, so that payments that cancel out equal 0. Text is an error."""

    step = list.append
    rows = 0

    def inverse(self, value: float | None) -> None:
        if value is not None:
            self.append(-value)
            self.rows -= 2

    def value(self) -> float | None:
        values = [each for each in self if each is not None]
        total = math.fsum(values)
        if largest := max(abs(total), max(values, default=0), -min(values, default=0)):
            total = round(total, 14 - math.floor(math.log10(largest)))
        # A running total asks at every row, so what has been added is folded into one value.
        counted = self.rows + len(values)
        self[:], self.rows = [total], counted - 1
        if not counted:
            return None
        return int(total) if total.is_integer() and abs(total) < 2**53 else total

    finalize = value


class _Average(_Sum):
    def value(self) -> float | None:
        total = super().value()
        return None if total is None else total / (self.rows + 1)

    finalize = value


class _Median(list[float | None]):
    step = list.append

    def finalize(self) -> float | None:
        values = sorted(each for each in self if each is not None)
        return (values[len(values) // 2] + values[~(len(values) // 2)]) / 2 if values else None


def add_functions(connection: sqlite3.Connection) -> None:
    def day(text: str) -> date:
        return date.fromisoformat(text[:10])

    def strict(function: Callable[..., str | int]) -> Callable[..., str | int | None]:
        return lambda *values: None if None in values else function(*values)

    functions: dict[str, Callable[..., str | int]] = {
        "monthname": lambda text: f"{day(text):%B}",
        "dayname": lambda text: f"{day(text):%A}",
        "spelled": lambda style, text: day(text).strftime(style),
        "datediff": lambda end, start: (day(end) - day(start)).days,
        "date_format": lambda text, style: day(text).strftime(style.replace("%M", "%B").replace("%W", "%A")),
        "date_trunc": lambda part, text: {"year": text[:4] + "-01-01", "month": text[:7] + "-01"}[part.lower()],
        "concat": lambda *values: "".join(map(str, values)),
        "leftstr": lambda text, count: str(text)[:count],
        "rightstr": lambda text, count: str(text)[-count:] if count else "",
    }
    for name, function in functions.items():
        connection.create_function(name, -1, strict(function), deterministic=True)
    connection.create_window_function("sum", 1, _Sum)
    connection.create_window_function("avg", 1, _Average)
    connection.create_aggregate("median", 1, _Median)  # type: ignore[arg-type]
