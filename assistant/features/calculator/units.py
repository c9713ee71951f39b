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
from assistant.models.host.resident import resident
from assistant.phrases import say

_FILE = Path(__file__).with_name("units.toml")
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_NAME = r"[A-Za-zµμΩ°_]+(?:\^-?\d)?"
_UNIT = re.compile(rf"{_NAME}(?: ?[ /*] ?{_NAME}){{0,4}}")
_LABEL = re.compile(r"(?<=\d) [^\W\d]+(?:(?:/| per )[^\W\d]+)?(?= ?(?:[-+*/)]|$))")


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
    except (pint.PintError, TypeError):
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
            except (pint.PintError, ValueError, TypeError):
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
