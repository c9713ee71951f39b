"""Telling which kind of question the calculator was asked. Each kind loads its own libraries."""

import re
import unicodedata
from contextlib import suppress

from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.calculator.arithmetic import NotArithmetic, evaluate
from assistant.features.calculator.notation import in_symbols, with_plain_numbers
from assistant.features.calculator.numbers import ON_ANGLES, number
from assistant.phrases import say

_LONGEST = 1000
_PLEASANTRIES = re.compile(
    r"(?i)^(?:(?:please|what is|what'?s|how much is|calculate|compute|convert|请问?|帮我|计算|算一?下|把) ?)+"
    r"|(?:[ ?=。]|\.$|equals?|等于|等于多少|是多少|等于几|得多少)+$"
)
_SUPERSCRIPTS = re.compile("[⁻⁰¹²³⁴-⁹]+")
_DATE_IN_FIGURES = re.compile(r"\b(?:(?:19|20)\d\d([-/])[01]?\d\1[0-3]?\d|[0-3]?\d/[0-3]?\d/(?:19|20)\d\d)\b")


def answer(expression: str, turn: Turn) -> Result:
    if len(expression) > _LONGEST:
        raise BadArguments(say("calculator.too_long", characters=_LONGEST))
    question = _tidied(expression)
    # After a numeral, 两 is the weight and not the number two.
    plain = with_plain_numbers(re.sub(r"(?<=[\d一二三四五六七八九十几少])两", " liang", question))
    if not _DATE_IN_FIGURES.search(question):
        with suppress(NotArithmetic):
            return _final(_worked_out(in_symbols(plain)))
        if result := _conversion(plain, turn):
            return result
    from assistant.features.calculator.calendar import about_dates

    if sentence := about_dates(question, turn.now()):
        return _final(sentence)
    raise BadArguments(say("calculator.unreadable", expression=question[:80]))


def _tidied(expression: str) -> str:
    # Normalising alone would turn 2³ into 23, and 1½ into 11/2.
    text = re.sub("[¼-¾⅐-⅞]", r" \g<0>", _SUPERSCRIPTS.sub(r"^\g<0>", expression))
    return _PLEASANTRIES.sub("", " ".join(unicodedata.normalize("NFKC", text).split()))


def _worked_out(symbols: str) -> str:
    sum_, as_percentage, _ = symbols.partition(" in %")
    result = evaluate(symbols.removesuffix(" in %"))
    if as_percentage:
        result = number(100 * result.value, result)
    sentence = f"{sum_} {result.sign} {result}{'%' if as_percentage else ''}"
    in_radians = re.search(rf"\b(?:{'|'.join(ON_ANGLES)})\b", symbols) and not re.search("°|degrees|radians", symbols)
    return say("calculator.in_radians", sum=sentence) if in_radians else sentence


def _conversion(question: str, turn: Turn) -> Result | None:
    from assistant.features.calculator.conversions import converted, sides_of

    if not (sides := sides_of(question)):
        return None
    if sentence := converted(*sides):
        return _final(sentence)
    from assistant.features.currency.exchange import exchanged
    from assistant.features.currency.names import UnknownCurrency

    with suppress(UnknownCurrency):
        return exchanged(turn.settings, *sides, amount=1)
    return None


def _final(sentence: str) -> Result:
    return Result(sentence.replace("*", "×"), final=True)  # Markdown would take 2*3*4 for emphasis.
