"""Numbers that stay exact for as long as they can, and know when they have stopped."""

import math
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction
from typing import NamedTuple

from assistant.errors import BadArguments
from assistant.phrases import say

MOST_DIGITS = 4000

_MOST_BITS = MOST_DIGITS * math.log2(10)
_MOST_EXACT_DECIMALS = 30
_WORKING = Context(prec=50)


class Number(NamedTuple):
    value: Fraction
    exact: bool = True

    def __str__(self) -> str:
        return self.figures(12)

    @property
    def fits(self) -> bool:
        """It can be written out in full."""
        return self.exact and 10**_MOST_EXACT_DECIMALS % self.value.denominator == 0

    @property
    def sign(self) -> str:
        return "=" if self.fits else "≈"

    def figures(self, significant: int) -> str:
        """In full where it fits, else rounded, though never short of the first decimals."""
        whole_digits = len(str(abs(int(self.value))))
        rounded_to = max(significant, whole_digits + 2) if whole_digits < 20 else significant
        context = Context(prec=whole_digits + _MOST_EXACT_DECIMALS if self.fits else rounded_to)
        shown = context.divide(self.value.numerator, self.value.denominator).normalize(context)
        return f"{shown:f}" if self.fits or -7 < shown.adjusted() < 20 else f"{shown:e}"


def number(value: Fraction | int, *operands: Number) -> Number:
    """The outcome of an operation on the operands, if it is within the limit of size."""
    value = Fraction(value)
    if max(value.numerator.bit_length(), value.denominator.bit_length()) > _MOST_BITS:
        raise too_large()
    return Number(value, all(each.exact for each in operands))


def too_large() -> BadArguments:
    return BadArguments(say("calculator.too_large", digits=MOST_DIGITS))


def power(base: Number, exponent: Number) -> Number:
    value, (raised, degree) = base.value, exponent.value.as_integer_ratio()
    if value < 0 and degree % 2 == 0:
        raise ValueError
    if value in (0, 1, -1):
        return number(value**raised, base, exponent)
    if abs(exponent.value * Fraction(math.log2(abs(value.numerator)) - math.log2(value.denominator))) > _MOST_BITS:
        raise too_large()
    sign = -1 if value < 0 and raised % 2 else 1
    root = _exact_root(abs(value), degree)
    if root and abs(raised) * math.log2(max(root.as_integer_ratio())) <= _MOST_BITS:
        return number(sign * root**raised, base, exponent)
    return Number(sign * Fraction(_WORKING.power(_decimal(abs(value)), _decimal(exponent.value))), exact=False)


def _exact_root(value: Fraction, degree: int) -> Fraction | None:
    if degree == 1:
        return value
    if degree > 64:
        return None
    exponent = _WORKING.divide(1, degree)
    top, bottom = (round(_WORKING.power(_WORKING.plus(part), exponent)) for part in value.as_integer_ratio())
    return Fraction(top, bottom) if Fraction(top, bottom) ** degree == value else None


def _decimal(value: Fraction) -> Decimal:
    return _WORKING.divide(value.numerator, value.denominator)


def _whole(given: Number) -> int:
    if given.value.denominator != 1:
        raise ValueError
    return given.value.numerator


def _counting(function: Callable[..., int]) -> Callable[..., Number]:
    def count(*given: Number) -> Number:
        values = [_whole(each) for each in given]
        if (min(values[1], values[0] - values[1]) if function is math.comb else values[-1]) > MOST_DIGITS:
            raise too_large()
        return number(function(*values), *given)

    return count


def _logarithm(given: Number, base: Number) -> Number:
    if min(given.value, base.value) <= 0 or base.value == 1:
        raise ValueError
    value = Fraction(_WORKING.divide(_WORKING.ln(_decimal(given.value)), _WORKING.ln(_decimal(base.value))))
    if abs(value - round(value)) < 1e-40 and power(base, number(round(value))).value == given.value:
        return number(round(value), given)
    return Number(value, exact=False)


def _by_float(function: Callable[[float], float]) -> Callable[[Number], Number]:
    return lambda given: Number(Fraction(function(float(given.value))), exact=False)


def _sine(angle: Number, quarter_turns: int = 0) -> Number:
    """Whole turns are taken off exactly, so that the sine of pi is 0 and not a speck of rounding."""
    if abs(angle.value) > 10**30:
        raise ValueError
    half_turns = angle.value / CONSTANTS["pi"].value + Fraction(quarter_turns, 2)
    nearest = round(half_turns)
    return Number(Fraction((-1) ** (nearest % 2) * math.sin(math.pi * (half_turns - nearest))), exact=False)


def _tangent(angle: Number) -> Number:
    if not (cosine := _sine(angle, 1).value):
        raise ValueError
    return Number(_sine(angle).value / cosine, exact=False)


def _rounded(given: Number, places: Number | None = None) -> Number:
    """Halves go away from zero, as they do at school."""
    scale = power(number(10), number(_whole(places) if places else 0)).value
    return number(math.floor(abs(given.value) * scale + Fraction(1, 2)) / scale * (-1 if given.value < 0 else 1))


CONSTANTS = {
    "pi": Number(Fraction("3.14159265358979323846264338327950288419716939937511"), exact=False),
    "e": Number(Fraction(_WORKING.exp(1)), exact=False),
}
ON_ANGLES = ("sin", "cos", "tan", "asin", "acos", "atan")
FUNCTIONS: dict[str, Callable[..., Number]] = {
    "sqrt": lambda x: power(x, number(Fraction(1, 2))),
    "cbrt": lambda x: power(x, number(Fraction(1, 3))),
    "root": lambda x, degree: power(x, number(1 / degree.value, degree)),
    "pow": power,
    "exp": lambda x: power(CONSTANTS["e"], x),
    "ln": lambda x: _logarithm(x, CONSTANTS["e"]),
    "log": _logarithm,
    "log2": lambda x: _logarithm(x, number(2)),
    "log10": lambda x: _logarithm(x, number(10)),
    "sin": lambda x: _sine(x),
    "cos": lambda x: _sine(x, 1),
    "tan": _tangent,
    **{name: _by_float(getattr(math, name)) for name in ("asin", "acos", "atan", "sinh", "cosh", "tanh")},
    "radians": lambda x: Number(x.value * CONSTANTS["pi"].value / 180, exact=False),
    "degrees": lambda x: Number(x.value * 180 / CONSTANTS["pi"].value, exact=False),
    "abs": lambda x: number(abs(x.value), x),
    "floor": lambda x: number(math.floor(x.value)),
    "ceil": lambda x: number(math.ceil(x.value)),
    "round": _rounded,
    "factorial": _counting(math.factorial),
    "comb": _counting(math.comb),
    "perm": _counting(math.perm),
    "gcd": lambda *xs: number(math.gcd(*map(_whole, xs)), *xs),
    "lcm": lambda *xs: number(math.lcm(*map(_whole, xs)), *xs),
    "min": lambda *xs: min(xs),
    "max": lambda *xs: max(xs),
    "sum": lambda *xs: number(sum(x.value for x in xs), *xs),
    "mean": lambda *xs: number(sum(x.value for x in xs) / Fraction(len(xs)), *xs),
}
