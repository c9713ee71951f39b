"""Reading and working out a sum, by recursive descent. Nothing in it is ever run as code."""

import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from assistant.errors import BadArguments
from assistant.features.calculator.numbers import CONSTANTS, FUNCTIONS, MOST_DIGITS, Number, number, power, too_large
from assistant.phrases import say

_TOKEN = re.compile(r"0x[\da-f]+|0b[01]+|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|[a-z]+(?:(?<=log)(?:10|2)(?=\())?|//|\S")
_DEEPEST = 50
_SUMS = {"+": operator.add, "-": operator.sub}
_PRODUCTS: dict[str, Callable[[Fraction, Fraction], Any]] = {
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "mod": operator.mod,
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
        except (TypeError, IndexError):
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
