"""Converting between units, with Pint. It takes most of a second to load, so it stays in the host."""

import operator
import re
import tomllib
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from assistant.errors import BadArguments
from assistant.features.calculator.arithmetic import NotArithmetic, Number, evaluate
from assistant.features.calculator.notation import in_symbols
from assistant.models.host.resident import resident
from assistant.phrases import say

_FILE = Path(__file__).with_name("units.toml")
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_NAME = r"[A-Za-zµμΩ°_]+(?:\^-?\d)?"
_UNIT = re.compile(rf"{_NAME}(?: ?[ /*] ?{_NAME}){{0,4}}")
_LABEL = re.compile(r"(?<=\d) [^\W\d]+(?:(?:/| per )[^\W\d]+)?(?= ?(?:[-+*/)]|$))")
_FORMS = (
    r"(?i)how (?:many|much) (?P<target>.+?) (?:are there in|are in|is in|is|are|in|per|to|make|equals?) (?P<source>.+)",
    r"(?i)(?P<source>.+) (?:is|are|equals?) how many (?P<target>.+)",
    r"(?i)(?P<target>[a-z ]+?) in (?P<source>(?:an? |\d).+)",
    r"(?i)(?P<source>.+)(?: (?:to|in|into|as) |->|→|=\s*\??)(?P<target>[^\d]+[23]?)",
    r"(?P<source>.+?)(?:等于|是|有|合|相当于|换算?[成为]|转换?[成为])?(?:多少|几)个?(?P<target>.+)",
    r"(?P<source>.+?)(?:换算?[成为]?|转换?[成为]?)(?P<target>.+)",
)
_AMOUNT = (
    r"\([^()]*\)|-?(?:\d+ )?[\d.]+(?:e[+-]?\d+)?(?:/\d+)?(?: and a half)?|(?:half|a quarter|a third)(?: of)?(?: an?\b)?"
)
_TERM = re.compile(
    rf"\s*(?:([-+*/])\s*|and )??({_AMOUNT})\s*((?:[^-+*/\d(]|/(?=\s*[^\d\s(])|(?<=[a-z^])[23](?![\d.]|\w))*)"
)
_SIGNIFICANT = 6


class Term(Struct, frozen=True):
    symbol: str
    """How it joins what came before: one of + - * /."""
    amount: str
    unit: str


class Converted(Struct, frozen=True):
    amount: str
    """An exact fraction."""
    unit_names: list[str]
    """Each term's unit as it was understood, and last the target."""


@resident
def convert(terms: list[Term], target: str) -> Converted | None:
    """None if any of the words is not a unit."""
    import pint

    registry = _registry()
    units: list[Any] = [_unit(words) for words in (*(term.unit for term in terms), target)]
    if any(unit is None for unit in units):
        return None
    try:
        if len(terms) == 1 and any(unit.is_compatible_with("liter") for unit in units):
            units = [registry.fluid_ounce if unit == registry.ounce else unit for unit in units]
        total = registry.Quantity(Fraction(terms[0].amount), units[0])
        for term, unit in zip(terms[1:], units[1:], strict=False):
            total = _OPERATIONS[term.symbol](total, registry.Quantity(Fraction(term.amount), unit))
        amount = Fraction(total.to(units[-1]).magnitude)
    except ZeroDivisionError:
        raise BadArguments(say("calculator.division_by_zero")) from None
    except pint.PintError, TypeError:
        source = ", ".join(_name(unit, 2) for unit in units[:-1])
        raise BadArguments(say("calculator.incompatible", source=source, target=_name(units[-1], 2))) from None
    amounts = [*(Fraction(term.amount) for term in terms), amount]
    return Converted(str(amount), [_name(unit, count) for unit, count in zip(units, amounts, strict=True)])


@resident
def without_labels(sum_: str) -> str:
    """The sum without the words after its figures, as in "300 g / 4 people", unless one would change the result."""
    labels = {word for found in _LABEL.findall(sum_) for word in re.split("/| per ", found.strip())}
    units = {unit for unit in map(_unit, labels) if unit is not None}
    scales = any(unit.dimensionless for unit in units) or len({unit.dimensionality for unit in units}) < len(units)
    return sum_ if scales or not re.search("[-+*/] ?[\\d(]", sum_) else _LABEL.sub("", sum_)


def _unit(words: str) -> Any:
    import pint

    if not words:
        return _registry().dimensionless
    for pattern, name in _table()["spellings"].items():
        words = re.sub(rf"(?<![A-Za-z_])(?i:{pattern})(?![A-Za-z_])", f" {name} ", words)
    words = re.sub(r"(?<=[a-z]) ?\^?([23])\b", r"^\1", " ".join(words.split()))
    # Pint would work out any arithmetic in the text, however long that takes.
    if _UNIT.fullmatch(words):
        for spelling in (words, words.lower()):
            try:
                return _registry().parse_units(spelling)
            except pint.PintError, ValueError, TypeError:
                continue
    return None


def _name(unit: Any, count: Fraction | int) -> str:
    powers = list(_registry().Quantity(1, unit).unit_items())
    names = []
    for position, (name, exponent) in enumerate(powers):
        singular, plural = _table()["names"].get(name) or (name, f"{name}s")
        word = plural if position == 0 and not 0 < count <= 1 else singular
        power = {2: "square ", 3: "cubic "}.get(abs(exponent), "")
        tail = f"^{abs(exponent)}" if abs(exponent) > 3 else ""
        names.append(f"{'per ' if exponent < 0 else ''}{power}{word}{tail}".replace("_", " "))
    return " ".join(names)


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads(_FILE.read_text(encoding="utf-8"))


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry(non_int_type=Fraction)
    for definition in _table()["definitions"]:
        registry.define(definition)
    return registry


def sides_of(question: str) -> tuple[str, str] | None:
    """What is to be converted, with an amount, and into what."""
    for form in _FORMS:
        if found := re.fullmatch(form, question):
            source = re.sub(r"(?i)^an? (?!quarter|third)", "", found["source"].strip())
            return source if re.match(_AMOUNT, source) else f"1 {source}", found["target"].strip()
    return None


def converted(source: str, target: str) -> tuple[str, Number] | None:
    """The answer as a sentence and as a number, or None if these are not amounts and units."""
    source = re.sub(r"(\d)['′]\s*(?:([\d.]+)(?:\"|′′|'')?)?", lambda m: f"{m[1]} ft {m[2] or 0} in", source)
    source = re.sub(r"(?i)(\d ?(?:ft|foot|feet) [\d.]+)$", r"\1 in", re.sub(r'(?<=\d)"', " in", source))
    pieces = list(_TERM.finditer(source))
    if "".join(piece[0] for piece in pieces) != source or (not pieces[0][3].strip() and len(pieces) == 1):
        return None
    symbols = [piece[1] or "+" for piece in pieces]
    if len({symbol in "+-" for symbol in symbols[1:]}) > 1:  # They are worked from left to right.
        return None
    if not pieces[0][3].strip() and symbols[1] in "+-":  # A bare number can only scale what follows.
        return None
    try:
        amounts = [evaluate(in_symbols(piece[2].replace(" of", ""))) for piece in pieces]
    except NotArithmetic:
        return None
    terms = [
        Term(symbol, str(amount.value), piece[3].strip())
        for symbol, amount, piece in zip(symbols, amounts, pieces, strict=True)
    ]
    if not (result := convert(terms, target)):
        return None
    typed = [*(term.unit for term in terms), target]
    *names, target_name = (
        name if words.isascii() or "°" in words else words for words, name in zip(typed, result.unit_names, strict=True)
    )
    left = " ".join(
        f"{symbol} {amount} {name}".strip() for symbol, amount, name in zip(symbols, amounts, names, strict=True)
    )
    value = Fraction(result.amount)
    outcome = Number(value, exact=10**8 % value.denominator == 0 and all(amount.exact for amount in amounts))
    return f"{left[2:]} {outcome.sign} {outcome.figures(_SIGNIFICANT)} {target_name}", outcome
