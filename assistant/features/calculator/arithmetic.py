"""Reading and working out a sum, exactly for as long as it can be. Nothing in it is ever run as code."""

import math
import operator
import re
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from assistant.errors import BadArguments
from assistant.phrases import say

MOST_DIGITS = 4000

_MOST_BITS = MOST_DIGITS * math.log2(10)
_MOST_EXACT_DECIMALS = 30
_WORKING = Context(prec=50)
_TOKEN = re.compile(r"0x[\da-f]+|0b[01]+|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|[a-z]+(?:(?<=log)(?:10|2)(?=\())?|//|\S")
_DEEPEST = 50
_SUMS = {"+": operator.add, "-": operator.sub}
_PRODUCTS: dict[str, Callable[[Fraction, Fraction], Any]] = {
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "mod": operator.mod,
}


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


class NotArithmetic(Exception):
    """The text is not a sum, though it may be another kind of question."""


def evaluate(text: str) -> Number:
    try:
        return _Parser(_TOKEN.findall(text)).whole()
    except ZeroDivisionError:
        raise BadArguments(say("calculator.division_by_zero")) from None
    except OverflowError:
        raise too_large() from None
    except ValueError:
        raise BadArguments(say("calculator.undefined")) from None


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = [*tokens, ""]
        self._position = 0
        self._depth = 0

    def whole(self) -> Number:
        result = self._sum()
        self._expect("")
        return result

    def _sum(self) -> Number:
        total = self._product()
        while symbol := self._take(*_SUMS):
            start, term = self._position, self._product()
            # As on a desk calculator, 80 + 15% adds 15% of 80. But 10% + 15% is 25%.
            if self._tokens[start + 1 : self._position] == ["%"] and not self._all_percentages(start):
                term = number(term.value * total.value, term, total)
            total = number(_SUMS[symbol](total.value, term.value), total, term)
        return total

    def _product(self) -> Number:
        total = self._signed()
        while symbol := self._take(*_PRODUCTS) or self._implied_product():
            factor = self._signed()
            total = number(_PRODUCTS[symbol](total.value, factor.value), total, factor)
        return total

    def _signed(self) -> Number:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise BadArguments(say("calculator.too_deep", levels=_DEEPEST))
        if symbol := self._take(*_SUMS):
            operand = self._signed()
            result = number(_SUMS[symbol](0, operand.value), operand)
        else:
            result = self._suffixed()
            if self._take("^"):
                result = power(result, self._signed())
        self._depth -= 1
        return result

    def _suffixed(self) -> Number:
        result = self._atom()
        match self._take("%", "!", "°"):
            case "%":
                return number(result.value / 100, result)
            case "!":
                return FUNCTIONS["factorial"](result)
            case "°":
                return FUNCTIONS["radians"](result)
        return result

    def _atom(self) -> Number:
        if self._take("("):
            inner = self._sum()
            self._expect(")")
            return inner
        if name := self._take(*CONSTANTS):
            return CONSTANTS[name]
        if name := self._take(*FUNCTIONS):
            return self._call(name)
        token = self._tokens[self._position]
        if not re.match(r"\.?[0-9]", token):
            raise NotArithmetic
        self._position += 1
        if token.startswith(("0x", "0b")):
            return number(int(token, 0))
        if abs(int(token.partition("e")[2] or 0)) > MOST_DIGITS:
            raise too_large()
        return number(Fraction(token))

    def _call(self, name: str) -> Number:
        if self._take("("):
            arguments = [self._sum()]
            while self._take(","):
                arguments.append(self._sum())
            self._expect(")")
        else:
            arguments = [self._signed()]
        try:
            return FUNCTIONS[name](*arguments)
        except TypeError, IndexError:
            raise BadArguments(say("calculator.wrong_arguments", name=name)) from None

    def _implied_product(self) -> str:
        """As in 2(3 + 4) and 2pi."""
        following = self._tokens[self._position]
        return "*" if following == "(" or following in CONSTANTS or following in FUNCTIONS else ""

    def _all_percentages(self, end: int) -> bool:
        return bool(re.search(r"(?:^|\()(?:[\d.]+%[+-])+$", "".join(self._tokens[:end])))

    def _take(self, *wanted: str) -> str:
        token = self._tokens[self._position]
        if token not in wanted:
            return ""
        self._position += 1
        return token

    def _expect(self, wanted: str) -> None:
        if self._tokens[self._position] != wanted:
            raise NotArithmetic
        self._position += 1
