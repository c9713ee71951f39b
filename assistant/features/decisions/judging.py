"""What the model is asked of a decision, and checking, converting and comparing the figures that it reads."""

import math
import operator
import re
import unicodedata
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct

from assistant.config.settings import Settings
from assistant.core.questions import ask, narrowed
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.calculator.units import Term, convert
from assistant.features.currency.exchange import exchange_rate
from assistant.features.decisions.store import Criterion, Score
from assistant.phrases import say
from assistant.text.numerals import with_digits

_CURRENCY_CODE = re.compile("[A-Z]{3}")
_HOLDS = {"at most": operator.le, "under": operator.lt, "at least": operator.ge, "over": operator.gt}


_Rating = Literal["very poor", "poor", "fair", "good", "excellent"]
_Line = Annotated[str, Meta(max_length=400)]
_WEIGHTS_BY_ORDER = (3, 2, 2, 1, 1)


class Figure(Struct, frozen=True):
    quote: Annotated[str, Meta(max_length=120)]
    value: Annotated[float, Meta(ge=-1e15, le=1e15)]
    unit: Annotated[str, Meta(max_length=40)]
    """A currency's code or a unit, and perhaps "/" and what it is for, as in "USD/month"."""


class Limit(Struct, frozen=True):
    of: Annotated[str, Meta(max_length=60)]
    figure: Figure
    allowed: Literal["at most", "under", "at least", "over"]


class Choices(Struct):
    options: Annotated[list[_Line], Meta(max_length=20)]


class Proposal(Struct):
    criteria: Annotated[list[Annotated[str, Meta(min_length=1, max_length=60)]], Meta(min_length=1, max_length=5)]
    musts: Annotated[list[_Line], Meta(max_length=4)] = []


class Quoted(Struct):
    option: int
    figure: Figure


class Measure(Struct):
    name: Annotated[str, Meta(min_length=1, max_length=60)]
    figures: Annotated[list[Quoted], Meta(max_length=12)]


class Measures(Struct):
    measures: Annotated[list[Measure], Meta(max_length=12)]


class Match(Struct):
    measure: Annotated[str, Meta(max_length=60)]
    wish: Annotated[str, Meta(max_length=200)]
    better: Literal["higher", "lower"]


class Opinion(Struct):
    option: int
    reason: _Line
    rating: _Rating


class Check(Struct):
    option: int
    fact: _Line
    constraint_is: Literal["met", "unknown", "broken"]


class Bound(Struct):
    limit: Limit | None = None


class Opinions(Struct):
    options: list[Opinion]


class Checks(Struct):
    needs: _Line
    options: list[Check]


def options_in(turn: Turn, text: str) -> list[str]:
    return ask(turn, Choices, "decisions.choices", text).options


class Judge:
    """`about` is the question with its context. Give the options in a fixed order: models favour some positions."""

    def __init__(self, turn: Turn, about: str, options: Sequence[str], lessons: Sequence[str]) -> None:
        self._turn = turn
        self._about = about
        self.options = options
        self._listing = "\n".join((about, *(f"{number}. {option}" for number, option in enumerate(options, 1))))
        self._brief = "\n".join((*lessons, self._listing, say("decisions.write_in")))
        self._measures = self._read_figures() if _may_hold_figures(" ".join((about, *options))) else {}

    def proposal(self) -> tuple[list[Criterion], list[str]]:
        """Criteria weighted by their order, and the hard constraints that the question itself states."""
        proposal = ask(self._turn, Proposal, "decisions.criteria", self._brief)
        names = {name.strip().casefold(): name.strip() for name in proposal.criteria}.values()
        criteria = [Criterion(name, weight) for name, weight in zip(names, _WEIGHTS_BY_ORDER, strict=False)]
        return criteria, [each for each in proposal.musts if each.strip() and each.casefold() in self._about.casefold()]

    def figures(self, criterion: str) -> tuple[dict[str, Figure], bool]:
        """The figures that the user gave for the criterion, by option, and whether more is better."""
        if not self._measures:
            return {}, True
        asked = f"{self._about}\nMeasures: {'; '.join(self._measures)}\nCriterion: {criterion}"
        match = ask(self._turn, Match, "decisions.match", asked)
        return self._measures.get(match.measure.strip().casefold(), {}), match.better == "higher"

    def opinions(self, criterion: str) -> dict[str, Score]:
        rows = self._for_each(Opinions, list[Opinion], "decisions.opinions", f"{self._brief}\nCriterion: {criterion}")
        ratings = get_args(_Rating)
        return {
            option: Score(criterion, 1.0 + 2 * ratings.index(row.rating), row.reason) for option, row in rows.items()
        }

    def limit(self, constraint: str) -> Limit | None:
        """The bound that the constraint puts on a figure, if it is of that kind."""
        limit = ask(self._turn, Bound, "decisions.limit", constraint).limit if _may_hold_figures(constraint) else None
        return limit if limit and is_borne_out(limit.figure, constraint) else None

    def breaking(self, constraint: str) -> list[str]:
        rows = self._for_each(Checks, list[Check], "decisions.checks", f"{self._listing}\nConstraint: {constraint}")
        return [option for option, row in rows.items() if row.constraint_is == "broken"]

    def _read_figures(self) -> dict[str, dict[str, Figure]]:
        """By measure and option. Asked for one criterion's figure instead, a small model takes the first it sees."""
        numbered = dict(enumerate(self.options, 1))
        table: dict[str, dict[str, Figure]] = {}
        for measure in ask(self._turn, Measures, "decisions.figures", self._listing).measures:
            for each in measure.figures:
                if (option := numbered.get(each.option)) and is_borne_out(each.figure, f"{option}\n{self._about}"):
                    table.setdefault(measure.name.strip().casefold(), {})[option] = each.figure
        return table

    def _for_each[Row: (Opinion, Check)](
        self, sheet: type[Any], rows: type[list[Row]], name: str, asked: str
    ) -> dict[str, Row]:
        count = len(self.options)

        def check(answer: Opinions | Checks) -> None:
            if sorted(each.option for each in answer.options) != list(range(1, count + 1)):
                raise ValueError(say("decisions.each_once", count=count))

        shape = narrowed(sheet, "options", Annotated[rows, Meta(min_length=count, max_length=count)])
        return {self.options[row.option - 1]: row for row in ask(self._turn, shape, name, asked, check=check).options}


def _may_hold_figures(text: str) -> bool:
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
