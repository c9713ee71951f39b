"""Checking, converting and comparing the figures that the model has read."""

import math
import operator
import re
import unicodedata
from collections.abc import Mapping
from fractions import Fraction
from typing import Annotated, Literal

from msgspec import Meta, Struct

from assistant.config.settings import Settings
from assistant.errors import BadArguments
from assistant.features.calculator.units import Term, convert
from assistant.features.currency.frankfurter import exchange_rate
from assistant.phrases import say
from assistant.text.numerals import with_digits

_CURRENCY_CODE = re.compile("[A-Z]{3}")
_HOLDS = {"at most": operator.le, "under": operator.lt, "at least": operator.ge, "over": operator.gt}


class Figure(Struct, frozen=True):
    quote: Annotated[str, Meta(max_length=120)]
    value: Annotated[float, Meta(ge=-1e15, le=1e15)]
    unit: Annotated[str, Meta(max_length=40)]
    """A currency's code or a unit, and perhaps "/" and what it is for, as in "USD/month"."""


class Limit(Struct, frozen=True):
    of: Annotated[str, Meta(max_length=60)]
    figure: Figure
    allowed: Literal["at most", "under", "at least", "over"]


def may_hold_figures(text: str) -> bool:
    return any(character.isdigit() for character in with_digits(text))


def is_borne_out(figure: Figure, source: str) -> bool:
    """Its quote is in the source. Where that has one number, the value has the same digits, as 82000 has of "82k"."""
    quote = re.escape(_squeezed(figure.quote))
    if not quote or not re.search(rf"(?<!\d){quote}(?!\d)", _squeezed(source)):
        return False
    numbers = re.findall(r"\d+(?:[.,'’ ]\d+)*", with_digits(unicodedata.normalize("NFKC", figure.quote)))
    if not numbers:
        return not figure.value  # Such as "free".
    # The whole part alone will do, since a half may be in words.
    return len(numbers) > 1 or _digits(numbers[0]) in (_digits(f"{figure.value:f}"), _digits(str(int(figure.value))))


def in_unit(figure: Figure, unit: str, settings: Settings) -> float:
    """Raises a `Failure` if the units do not compare, or an exchange rate cannot be had."""
    (top, _, per), (wanted_top, _, wanted_per) = figure.unit.partition("/"), unit.partition("/")
    if not figure.value:
        return 0
    return figure.value * _factor(top, wanted_top, settings) / _factor(per, wanted_per, settings)


def keeps_to(limit: Limit, figure: Figure, settings: Settings) -> bool:
    return bool(_HOLDS[limit.allowed](round(in_unit(figure, limit.figure.unit, settings), 6), limit.figure.value))


def scores_for(values: Mapping[str, float], *, more_is_better: bool) -> dict[str, float]:
    """The best figure scores 10, and one twice as bad a quarter of that, so that a small gap stays small."""
    best = (max if more_is_better else min)(values.values())

    def closeness(value: float) -> float:
        return 1 if math.isclose(value, best) else max(1 - abs(value - best) / max(abs(value), abs(best)), 0)

    return {option: round(10 * closeness(value) ** 2, 2) for option, value in values.items()}


def _factor(source: str, target: str, settings: Settings) -> float:
    """Where one of two figures names no unit or period, it is taken to have the other's."""
    source, target = source.strip(), target.strip()
    if source.casefold().removesuffix("s") == target.casefold().removesuffix("s") or not (source and target):
        return 1
    if _CURRENCY_CODE.fullmatch(source) and _CURRENCY_CODE.fullmatch(target):
        return exchange_rate(settings, source, target).rate
    if converted := convert([Term("+", "1", source)], target):
        return float(Fraction(converted.amount))
    raise BadArguments(say("decisions.unlike_units", source=source, target=target))


def _squeezed(text: str) -> str:
    """Without the spaces and case that a model may not copy exactly."""
    return re.sub(r"(?<!\d)\s+|\s+(?!\d)", "", unicodedata.normalize("NFKC", text).casefold())


def _digits(number: str) -> str:
    return re.sub(r"\D", "", number).strip("0")
