"""What the model is asked of a decision, and checking, converting and comparing the figures that it reads."""

import math
import operator
import re
import unicodedata
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Annotated, Any, Literal, TypeVar, cast, get_args

from msgspec import Meta, Struct, defstruct

from assistant.config.settings import Settings
from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.calculator.units import Term, convert
from assistant.features.currency.exchange import exchange_rate
from assistant.features.decisions.store import Criterion, Score
from assistant.phrases import say
from assistant.prompts import prompt
from assistant.text.numerals import with_digits

_CURRENCY_CODE = re.compile("[A-Z]{3}")
_HOLDS = {"at most": operator.le, "under": operator.lt, "at least": operator.ge, "over": operator.gt}

Row = TypeVar("Row", "Opinion", "Check")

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
    limit: Limit | None


_VANS = "Which van?\n1. Ducato: £14k, 2 years old, no tow bar\n2. Transit: £9,500, 80,000 miles"
_CHOICES = (
    ("Should I paint it (£40, 2 days) or tile it? No more than £300", Choices(["paint it (£40, 2 days)", "tile it"])),
    ("Which sport should I take up?", Choices([])),
)
_PROPOSALS = (
    (
        "Which pet? I would like company, and it can't cost over £300\n1. cat\n2. dog",
        Proposal(["companionship", "ease of care", "cost"], ["it can't cost over £300"]),
    ),
    ("在哪里办聚会？\n1. 花园：500元\n2. 礼堂：2000元\n用中文写。", Proposal(["费用", "气氛", "不受天气影响"])),
)
_MEASURES = (
    (_VANS, Measures([
        Measure("price", [Quoted(1, Figure("£14k", 14000, "GBP")), Quoted(2, Figure("£9,500", 9500, "GBP"))]),
        Measure("age", [Quoted(1, Figure("2 years", 2, "year"))]),
        Measure("mileage", [Quoted(2, Figure("80,000 miles", 80000, "mile"))]),
    ])),
    ("去哪家健身房？甲走路1小时20分，乙只要十分钟。\n1. 乙：每月300元\n2. 甲：每年2400元", Measures([
        Measure("会费", [
            Quoted(1, Figure("每月300元", 300, "CNY/month")), Quoted(2, Figure("每年2400元", 2400, "CNY/year"))
        ]),
        Measure("路上时间", [Quoted(1, Figure("十分钟", 10, "min")), Quoted(2, Figure("1小时20分", 80, "min"))]),
    ])),
)  # fmt: skip
_MATCHES = (
    ("Which van?\nMeasures: price; age; mileage\nCriterion: newness", Match("age", "lower")),
    ("Which van?\nMeasures: price; age; mileage\nCriterion: handling", Match("", "higher")),
    ("房子卖给谁？\nMeasures: 付款期限; 出价\nCriterion: 钱", Match("出价", "higher")),
    ("去哪家健身房？\nMeasures: 会费; 路上时间\nCriterion: 环境", Match("", "higher")),
)
_OPINIONS = (
    (
        "Which pet?\n1. cat\n2. dog\nCriterion: ease of care",
        {
            "options": [
                Opinion(1, "A cat can be left alone all day.", "good"),
                Opinion(2, "A dog needs daily walks.", "poor"),
            ]
        },
    ),
    (
        "送什么？\n1. 金表\n2. 一本书\n用中文写。\nCriterion: 花费",
        {"options": [Opinion(1, "金表非常贵。", "very poor"), Opinion(2, "书只要几十元。", "excellent")]},
    ),
)
_BOUNDS = (
    ("nothing heavier than 2 kg", Bound(Limit("weight", Figure("2 kg", 2, "kg"), "at most"))),
    ("must have a garden", Bound(None)),
    (
        "rule out any that pays below €3k a month",
        Bound(Limit("pay", Figure("€3k a month", 3000, "EUR/month"), "at least")),
    ),
    ("车程不到两小时", Bound(Limit("车程", Figure("两小时", 2, "hour"), "under"))),
)
_CHECKS = (
    (
        f"{_VANS}\nConstraint: must tow a trailer",
        {"options": [Check(1, "It has no tow bar.", "broken"), Check(2, "Nothing is said of towing.", "unknown")]},
    ),
    (
        "What for dinner?\n1. beef stew\n2. lentil soup\nConstraint: no meat",
        {"options": [Check(1, "Beef is meat.", "broken"), Check(2, "Lentil soup has no meat.", "met")]},
    ),
)


def options_in(turn: Turn, text: str) -> list[str]:
    return structured(turn, Choices, prompt("decisions.choices"), text, purpose="decisions", examples=_CHOICES).options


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
        proposal = self._ask(Proposal, "criteria", self._brief, _PROPOSALS)
        names = {name.strip().casefold(): name.strip() for name in proposal.criteria}.values()
        criteria = [Criterion(name, weight) for name, weight in zip(names, _WEIGHTS_BY_ORDER, strict=False)]
        return criteria, [each for each in proposal.musts if each.strip() and each.casefold() in self._about.casefold()]

    def figures(self, criterion: str) -> tuple[dict[str, Figure], bool]:
        """The figures that the user gave for the criterion, by option, and whether more is better."""
        if not self._measures:
            return {}, True
        asked = f"{self._about}\nMeasures: {'; '.join(self._measures)}\nCriterion: {criterion}"
        match = self._ask(Match, "match", asked, _MATCHES)
        return self._measures.get(match.measure.strip().casefold(), {}), match.better == "higher"

    def opinions(self, criterion: str) -> dict[str, Score]:
        rows = self._for_each(Opinion, "scores", f"{self._brief}\nCriterion: {criterion}", _OPINIONS)
        ratings = get_args(_Rating)
        return {
            option: Score(criterion, 1.0 + 2 * ratings.index(row.rating), row.reason) for option, row in rows.items()
        }

    def limit(self, constraint: str) -> Limit | None:
        """The bound that the constraint puts on a figure, if it is of that kind."""
        limit = self._ask(Bound, "limit", constraint, _BOUNDS).limit if _may_hold_figures(constraint) else None
        return limit if limit and is_borne_out(limit.figure, constraint) else None

    def breaking(self, constraint: str) -> list[str]:
        rows = self._for_each(Check, "constraint", f"{self._listing}\nConstraint: {constraint}", _CHECKS)
        return [option for option, row in rows.items() if row.constraint_is == "broken"]

    def _read_figures(self) -> dict[str, dict[str, Figure]]:
        """By measure and option. Asked for one criterion's figure instead, a small model takes the first it sees."""
        numbered = dict(enumerate(self.options, 1))
        return {
            measure.name.strip().casefold(): {
                numbered[each.option]: each.figure
                for each in measure.figures
                if each.option in numbered and is_borne_out(each.figure, f"{numbered[each.option]}\n{self._about}")
            }
            for measure in self._ask(Measures, "figures", self._listing, _MEASURES).measures
        }

    def _for_each(self, row: type[Row], name: str, asked: str, examples: Sequence[tuple[str, Any]]) -> dict[str, Row]:
        count = len(self.options)
        rows = cast(Any, Annotated)[cast(Any, list)[row], Meta(min_length=count, max_length=count)]

        def check(sheet: Any) -> None:
            if sorted(each.option for each in sheet.options) != list(range(1, count + 1)):
                raise ValueError(say("decisions.each_once", count=count))

        sheet = self._ask(defstruct("Sheet", [("options", rows)]), name, asked, examples, check)
        return {self.options[each.option - 1]: each for each in sheet.options}

    def _ask(self, shape: type, name: str, asked: str, examples: Sequence[tuple[str, Any]], check: Any = None) -> Any:
        instructions = prompt(f"decisions.{name}")
        return structured(self._turn, shape, instructions, asked, purpose="decisions", examples=examples, check=check)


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
