"""Comparing the options by the figures that the user gave for them."""

import operator
import re
from collections.abc import Mapping, Sequence

from msgspec import Struct, structs

from assistant.config.settings import Settings
from assistant.features.decisions.figures import Figure, comparable, figures_in, plain
from assistant.text.terms import keywords
from assistant.text.words import words

Figures = Mapping[str, Sequence[Figure]]
"""For each option, what is said of it."""


class _Measure(Struct, frozen=True):
    words: str
    family: str
    more_is_better: bool


# The first row that fits a criterion's name counts, so "battery time" is not taken for a wait.
_MEASURES = (
    _Measure(r"salary|\bpay\b|income|wage|compensation|earning|bonus|薪|工资|收入", "money", True),
    _Measure(
        r"pric|cost|\brent\b|\bfees?\b|\bfare|budget|cheap|afford|expens|money|价|费|租|成本|预算|便宜", "money", False
    ),
    _Measure("battery|warranty|vacation|holiday|time off|free time|lifespan|续航|电池|保修|假", "time", True),
    _Measure(r"\btime\b|duration|commut|speed|fast|quick|wait|deliver|时间|时长|耗时|通勤|速度|快", "time", False),
    _Measure(r"\brange\b|续航|里程", "distance", True),
    _Measure("distance|commut|proximity|close|near|距离|通勤|远近", "distance", False),
    _Measure(r"weigh|\blight(ness)?\b|portab|重量|轻|便携", "weight", False),
    _Measure(r"space|size|\barea\b|面积|空间|大小", "area", True),
    _Measure(r"storage|capacity|memory|\bram\b|space|存储|容量|内存", "storage", True),
    _Measure(r"rating|review|\bstars?\b|评分|星级", "rating", True),
)
_BOUNDS = (
    (r"(?:no|not|n't|never|不)\D{0,14}(?:more than|longer than|over|above|exceed|超|高于|多于|大于)", operator.le),
    (r"(?:no|not|n't|never|不)\D{0,14}(?:less than|under|below|低于|少于|小于)", operator.ge),
    (r"at most|\bmax|up to|within|or less|or under|budget|<=|≤|以内|以下|之内|最多|预算", operator.le),
    (r"at least|\bmin(?:imum|\.)|^min\b|or more|>=|≥|以上|至少|最少", operator.ge),
    (r"under|below|(?:less|cheaper|shorter|lighter) than|<|低于|少于|小于|不到", operator.lt),
    (r"\bover\b|above|(?:more|longer|bigger|larger) than|>|高于|多于|大于|超过", operator.gt),
)
_SENTENCE_END = re.compile(r"[;\n。!?]|\.(?!\d)")


def figures_by_option(options: Sequence[str], context: str) -> Figures:
    """The figures in each option's own text, and those that follow its name in the context."""
    figures = {option: figures_in(option) for option in options}
    names = {_name(option): option for option in options}
    if len(names) < len(options):
        return figures
    names = _short_names(names) | names
    spellings = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True))
    context = re.sub(r"\ba (?=[a-z])", "an ", context) if "a" in names and "A" in context.split() else context
    for sentence in _SENTENCE_END.split(plain(context.replace("\n", ";"))):
        _, *pieces = re.split(f"(?<![a-z0-9])({spellings})(?![a-z0-9])", sentence)
        for name, said in zip(pieces[::2], pieces[1::2], strict=True):
            figures[names[name]] += figures_in(said)
    return figures


def in_one_currency(figures: Figures, settings: Settings) -> Figures:
    """Sums in several currencies, converted at the day's rates. Raises a `Failure` if the rates cannot be had."""
    codes = sorted({each.kind.split()[1] for own in figures.values() for each in own if each.family == "money"})
    if len(codes) < 2:
        return figures
    from assistant.features.currency.frankfurter import exchange_rate

    rates = {f"money {code}": exchange_rate(settings, code, codes[0]).rate for code in codes[1:]}

    def converted(figure: Figure) -> Figure:
        if figure.kind not in rates:
            return figure
        return structs.replace(figure, value=figure.value * rates[figure.kind], kind=f"money {codes[0]}")

    return {name: list(map(converted, own)) for name, own in figures.items()}


def measured(criterion: str, figures: Figures) -> tuple[dict[str, Figure], bool | None] | None:
    """Each option's figure for the criterion, and whether more is better (None if its name does not tell).

    None unless every option has one, and they can be compared.
    """
    name = plain(criterion)
    for measure in _MEASURES:
        if re.search(measure.words, name) and (found := _one_each(figures, name, measure)):
            return found, measure.more_is_better
    found = _one_each(figures, name, None)
    return (found, None) if found else None


def scores_for(found: Mapping[str, Figure], *, more_is_better: bool) -> dict[str, float]:
    """The best figure scores 10, and one twice as bad a quarter of that, so that a small gap stays small."""
    values = dict(zip(found, comparable(list(found.values())) or (), strict=True))
    best = (max if more_is_better else min)(values.values())
    return {
        option: 10.0 if value == best else round(10 * (min(value, best) / max(value, best)) ** 2, 2)
        for option, value in values.items()
    }


def meets(constraint: str, limits: Sequence[Figure], figures: Sequence[Figure]) -> bool | None:
    """Whether an option's figures keep within a bound such as "under $900". None if figures cannot settle it.

    `limits` are the constraint's own figures.
    """
    text = plain(constraint)
    holds = next((test for pattern, test in _BOUNDS if re.search(pattern, text)), None)
    if holds is None or len(limits) != 1:
        return None
    limit = limits[0]
    fitting = [each for each in _MEASURES if re.search(each.words, text) and limit.family in ("", each.family)]
    measure = fitting[0] if fitting else _Measure("", limit.family, False) if limit.family else None
    figure = _pick(figures, text, measure)
    values = figure and comparable([figure, limit])
    return holds(*values) if values else None


def is_about_pay(text: str) -> bool:
    """Its sums of money are earned and not spent."""
    return bool(re.search(r"\bjobs?\b|salar|wage|income|employer|career|工作|薪|工资|收入", plain(text)))


def _name(option: str) -> str:
    text = plain(option)
    return re.split(r"[:(,]| [-–—] ", text)[0].strip() or text


def _short_names(names: Mapping[str, str]) -> dict[str, str]:
    """People say "the plane" for "the plane to Berlin": a name's first word stands for it, if no other has that."""
    short = {}
    for name, option in names.items():
        first = next(iter(keywords(name)), "")
        if len(first) > 1 and not first.isdigit() and not any(first in other for other in names if other != name):
            short[first] = option
    return short


def _one_each(figures: Figures, name: str, measure: _Measure | None) -> dict[str, Figure] | None:
    found = {option: figure for option, given in figures.items() if (figure := _pick(given, name, measure))}
    return found if len(found) == len(figures) and comparable(list(found.values())) else None


def _pick(figures: Sequence[Figure], name: str, measure: _Measure | None) -> Figure | None:
    """The figure that is labelled with the name's words, or else the only one of the right kind."""
    wanted = {word for word in words(name) if len(word) > 1 and not word.isdigit()}
    of_its_kind = [each for each in figures if measure and each.family == measure.family]
    labelled = [each for each in of_its_kind or figures if wanted & set(words(each.clause.replace(each.text, " ")))]
    if not measure:
        return labelled[-1] if labelled else None
    alike = [each for each in of_its_kind if measure.words and re.search(measure.words, each.clause)]
    unclaimed = [each for each in of_its_kind if not measure.words or not _claimed(each)]
    # Of bare numbers, only one that follows its label counts: the 15 of "iPhone 15 price 900" is no price.
    bare = [each for each in figures if not each.kind and measure.words and re.search(measure.words, each.lead)]
    for candidates in ([each for each in labelled if each.family == measure.family], alike, unclaimed, bare):
        if len({(each.value, each.kind) for each in candidates}) == 1:
            return candidates[0]
    return None


def _claimed(figure: Figure) -> bool:
    """Its clause says what it measures, as "2 years' warranty" does."""
    return any(each.family == figure.family and re.search(each.words, figure.clause) for each in _MEASURES)
