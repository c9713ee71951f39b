"""Working out a question, or the named steps of some working. Each kind of question loads its own libraries."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.calculator.arithmetic import CONSTANTS, ON_ANGLES, NotArithmetic, Number, evaluate, number
from assistant.features.calculator.notation import in_symbols, with_plain_numbers
from assistant.phrases import say

_LONGEST = 1000
_PLEASANTRIES = re.compile(
    r"(?i)^(?:(?:please|what is|what'?s|how much is|calculate|compute|convert|请问?|帮我|计算|算一?下|把) ?)+"
    r"|(?:[ ?=。]|\.$|equals?|等于|等于多少|是多少|等于几|得多少)+$"
)
_SUPERSCRIPTS = re.compile("[⁻⁰¹²³⁴-⁹]+")
_DATE_IN_FIGURES = re.compile(r"\b(?:(?:19|20)\d\d([-/])[01]?\d\1[0-3]?\d|[0-3]?\d/[0-3]?\d/(?:19|20)\d\d)\b")
_STEP = re.compile(r"\s*([^\W\d]\w*)\s*=(?!\s*\?)\s*(\S.*)")
# Words that scale a figure are no mere labels.
_SCALING = r"[折成百千万亿]$|[万亿]|(?:pi|hundred|thousand|dozen|\w+illion|squared|cubed|factorial|percent)$"
_GIVEN = re.compile(rf"^([^=]+= *)([\d.]+)(?: (?=[a-z]{{2}})|(?=[一-鿿]))(?!{_SCALING})([^\W\d]+)$")
_CONVERSION_THEN_SUM = re.compile(r"(.+ to [^\W\d]+) ?([-+*/] ?[\d(].*)")
_STEP_FIGURES = 6


class _Unreadable(BadArguments):
    pass


class _Worked(NamedTuple):
    sentence: str
    value: Number | None = None
    """None for a date."""
    symbols: str = ""
    """The sum, if it is plain arithmetic."""
    credit: str = ""


def answer(expression: str, turn: Turn) -> Result:
    if len(expression) > _LONGEST:
        raise BadArguments(say("calculator.too_long", characters=_LONGEST))
    lines = [line for line in re.split("[\n;]", expression) if line.strip()]
    if any(map(_STEP.fullmatch, lines)):
        return _working(lines, turn)
    worked = _worked_out(expression, turn)
    return _final(worked.sentence, worked.credit)


def _working(lines: list[str], turn: Turn) -> Result:
    """Later steps get the exact values of earlier ones, and show them rounded."""
    known: dict[str, Number] = {}
    shown, credit = [], ""
    for line in _without_given_units(lines):
        name, question = step.groups() if (step := _STEP.fullmatch(line)) else (say("calculator.result"), line)
        try:
            worked = _worked_out(_filled(question, known, _exactly), turn)
        except _Unreadable:
            if unknown := _lacking(question, known):
                raise BadArguments(say("calculator.no_value", name=unknown)) from None
            raise BadArguments(say("calculator.unreadable_step", step=line.strip())) from None
        sentence, credit = worked.sentence, credit or worked.credit
        if worked.value:
            used = [known[each] for each in re.findall(r"\w+", question) if each in known]
            value = number(worked.value.value, worked.value, *used)
            if worked.symbols:
                sum_, figure = _filled(question, known, _shown) if used else worked.symbols, _rounded(value)
                sentence = sum_ if re.fullmatch(r"[\d.]+", sum_) else f"{sum_} {value.sign} {figure}"
            known[name] = value
        label = name.replace("_", " ").strip()
        shown.append(say("calculator.step", name=label[:1].upper() + label[1:], working=sentence))
    return _final("\n".join(f"- {line}" for line in shown) if len(shown) > 1 else shown[0], credit)


def _lacking(question: str, known: dict[str, Number]) -> str:
    """The first name in a sum that no step has given a value."""
    names = re.findall(r"(?:^|(?<=[-+*/(]))\s*([^\W\d]\w*)\s*(?=[-+*/)]|$)", question)
    return next((name for name in names if name not in known and name not in CONSTANTS), "")


def _without_given_units(lines: list[str]) -> list[str]:
    """A figure that is only named may keep its word, as in "bottles = 24 瓶", if all such words can be dropped."""
    given = [found for found in map(_GIVEN.fullmatch, lines) if found]
    if not given:
        return lines
    from assistant.features.calculator.units import without_labels

    together = " + ".join(["0", *(f"{found[2]} {found[3]}" for found in given)])
    return lines if without_labels(together) == together else [_GIVEN.sub(r"\1\2", line) for line in lines]


def _filled(question: str, known: dict[str, Number], written: Callable[[Number], str]) -> str:
    """A word straight after a figure, or after "to", is a unit, though a step may have the same name."""
    return re.sub(
        r"(?<!\d )(?<!to )\b\w+", lambda word: written(known[word[0]]) if word[0] in known else word[0], question
    )


def _exactly(value: Number) -> str:
    return str(value) if value.fits and value.value >= 0 else f"({value.value})"


def _shown(value: Number) -> str:
    return _rounded(value) if value.value >= 0 else f"({_rounded(value)})"


def _rounded(value: Number) -> str:
    return value.figures(_STEP_FIGURES)


def _worked_out(expression: str, turn: Turn) -> _Worked:
    question = _tidied(expression)
    # After a numeral, 两 is the weight and not the number two.
    plain = with_plain_numbers(re.sub(r"(?<=[\d一二三四五六七八九十几少])两", " liang", question))
    if not _DATE_IN_FIGURES.search(question):
        with suppress(NotArithmetic):
            return _sum(in_symbols(plain))
        if worked := _conversion(plain, turn):
            return worked
    from assistant.features.calculator.calendar import about_dates

    if sentence := about_dates(question, turn.now()):
        return _Worked(sentence)
    from assistant.features.calculator.units import without_labels

    if (bare := without_labels(plain)) != plain:
        with suppress(NotArithmetic):
            return _sum(in_symbols(bare))
    raise _Unreadable(say("calculator.unreadable", expression=question[:80]))


def _tidied(expression: str) -> str:
    # Normalising alone would turn 2³ into 23, and 1½ into 11/2.
    text = re.sub("[¼-¾⅐-⅞]", r" \g<0>", _SUPERSCRIPTS.sub(r"^\g<0>", expression))
    return _PLEASANTRIES.sub("", " ".join(unicodedata.normalize("NFKC", text).split()))


def _sum(symbols: str) -> _Worked:
    sum_, as_percentage, _ = symbols.partition(" in %")
    result = evaluate(symbols.removesuffix(" in %"))
    if as_percentage:
        result = number(100 * result.value, result)
        return _Worked(f"{sum_} {result.sign} {result}%", result)
    sentence = f"{sum_} {result.sign} {result}"
    if re.search(rf"\b(?:{'|'.join(ON_ANGLES)})\b", symbols) and not re.search("°|degrees|radians", symbols):
        return _Worked(say("calculator.in_radians", sum=sentence), result)
    return _Worked(sentence, result, symbols)


def _conversion(question: str, turn: Turn) -> _Worked | None:
    from assistant.features.calculator.units import converted, sides_of

    parts = _CONVERSION_THEN_SUM.fullmatch(question)
    if parts and (first := _conversion(parts[1], turn)) and first.value:
        with suppress(NotArithmetic):
            whole = evaluate(in_symbols(f"{_exactly(first.value)} {parts[2]}"))
            value = number(whole.value, whole, first.value)
            sum_ = f"{_shown(first.value)} {parts[2]} {value.sign} {_rounded(value)}"
            return _Worked(f"{first.sentence}; {sum_}", value, credit=first.credit)
    if not (sides := sides_of(question)):
        return None
    if found := converted(*sides):
        return _Worked(*found)
    from assistant.features.currency.exchange import UnknownCurrency, exchanged

    with suppress(UnknownCurrency):
        result, amount = exchanged(turn.settings, *sides, amount=1)
        return _Worked(result.text, number(Fraction(amount)), credit=result.credit)
    return None


def _final(text: str, credit: str) -> Result:
    return Result(text.replace("*", "×"), final=True, credit=credit)  # Markdown would take 2*3*4 for emphasis.
