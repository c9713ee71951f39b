"""Questions such as "26.2 miles to km", "how many cups in a gallon" and "三斤是多少克"."""

import re
from fractions import Fraction

from assistant.features.calculator.arithmetic import NotArithmetic, evaluate
from assistant.features.calculator.notation import in_symbols
from assistant.features.calculator.numbers import Number
from assistant.features.calculator.units import Term, convert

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
