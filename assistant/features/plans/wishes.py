"""The dates, lengths and sums in the user's own words. Where two statements disagree, the later one holds."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import TypeVar

from msgspec import Struct, structs

from assistant.errors import BadArguments
from assistant.features.currency.names import currency_code
from assistant.features.decisions.figures import Figure, figures_in
from assistant.features.plans.store import Plan
from assistant.text.dates.finding import find_when
from assistant.text.dates.reading import When, read_when
from assistant.text.numerals import with_digits

T = TypeVar("T")

_NAMES_A_BUDGET = re.compile(r"(budget|spend|预算|花费)(?!.*\b(trip|travel|holiday)\b)\D*\d[\d,k]|\d\d budget")
_ONLY_A_SUM = re.compile(r"((budget|is|now|of|under|max|at most|total|预算)\W*)*\W?\d[\d,. ]*[^\W\d]{0,7}", re.I)
_RATE = re.compile(r"\d\S* ((?!for |by )\w+ )?an? (day|night|week|month)\b", re.I)
_BEGINNING = re.compile(r"\bstarting\b.*?(?= by | until |[,;]|$)", re.I)
_THOUSANDS_POINT = re.compile(r"(?<=\d)\.(?=\d{3}\b)")
_PER_PERSON = re.compile(r"per (person|head)|\beach\b|\bpp\b|每人|人均")
_TASTE = re.compile(
    r"\b(likes?|loves?|enjoys?|into|interest\w*|prefers?|fan|keen|see|focus|mostly"
    r"|not?(?! more| over| later)|hates?|avoid|skip|dislikes?)\b|喜欢|想[看去]|兴趣|不[去要]|讨厌",
    re.I,
)
_LENGTH = re.compile(
    r"(?<![\w/.-])(?<!\bin )(?<!within )(\d{1,4}|an?)[ -]?(day|night|week|fortnight|month)s?\b(?! from now)"
    r"|(?<![\d月])(\d{1,4}) ?(天|日(?=游)|晚|周|个?星期|个月)(?![后内以之])",
    re.I,
)
_DUE_BY = re.compile(r"\b(by|before|until|within|due|for (an?|my|the)|in \w+ (day|week|month)s?)\b|[前内后]", re.I)
_SOME_WEEKEND = re.compile(r"(?<!this )(?<!next )(?<!the )\bweekend", re.I)
_DAYS_IN = {"week": 7, "周": 7, "星期": 7, "个星期": 7, "fortnight": 14, "month": 30, "个月": 30}


class Money(Struct, frozen=True):
    amount: float
    currency: str
    """An ISO code, or "" if none was named."""
    words: str
    daily: bool
    per_person: bool


def stated(plan: Plan) -> list[str]:
    return [plan.goal, *plan.constraints]


def clauses(text: str) -> list[str]:
    return [clause.strip() for clause in re.split(r"[,;，；](?!\d)|\. |。", text) if clause.strip()]


def latest(statements: Sequence[str], read: Callable[[str], T | None]) -> T | None:
    return next(filter(None, map(read, reversed(statements))), None)


def with_change(constraints: list[str], change: str) -> list[str]:
    """A new budget takes the place of a constraint that says nothing but the old one."""
    replaced = [each for each in constraints if money_in(change) and money_in(each) and _ONLY_A_SUM.fullmatch(each)]
    return [*(each for each in constraints if each not in replaced), change]


def budget_in(statements: Sequence[str]) -> Money | None:
    """A sum with no currency is in that of an earlier one."""
    sums = [money for text in statements if (money := money_in(text))]
    currency = next((money.currency for money in reversed(sums) if money.currency), "")
    return structs.replace(sums[-1], currency=currency) if sums else None


def money_in(text: str) -> Money | None:
    sums = []
    for figure in figures_in(_THOUSANDS_POINT.sub("", with_digits(text))):
        named = figure.kind.removeprefix("money ") if figure.family == "money" else ""
        named = named if figure.kind else _currency_beside(figure)
        if figure.value > 0 and (named or (not figure.kind and _NAMES_A_BUDGET.search(figure.clause))):
            per_person = bool(_PER_PERSON.search(figure.clause))
            sums.append(Money(figure.value, named, figure.text, figure.times_a_year == 365, per_person))
    # In "1500 EUR instead of 2000" and "from 2000 down to 1500 EUR" alike, the new sum is meant.
    return (sums[-1] if re.search(r"\bfrom\b.*\bto \S*\d|[改降提].?[为到成]", text) else sums[0]) if sums else None


def _currency_beside(figure: Figure) -> str:
    """The currency that follows a bare figure, as in "40000 THB" or "40000 baht"."""
    found = re.search(rf"{re.escape(figure.text)} ?([^\W\d]+)", figure.clause)
    with suppress(BadArguments):
        return currency_code(found[1]) if found and _NAMES_A_BUDGET.search(figure.clause) else ""
    return ""


def days_in(text: str) -> int:
    """How long something lasts; 0 if the text does not say."""
    found = _LENGTH.search(_RATE.sub("|", _normal(text)))  # "90 EUR a day" is no length.
    if not found:
        return 0
    count, unit = found[1] or found[3], (found[2] or found[4]).lower()
    return (int(count) if count.isdigit() else 1) * _DAYS_IN.get(unit, 1) + (unit in ("night", "晚"))


def deadline_in(statements: Sequence[str], now: datetime) -> date | None:
    """The end of the period named or, failing that, of a length such as "a 6-week course"."""
    if when := latest(statements, lambda text: when_in(_BEGINNING.sub("", text), now)):
        return when.last_day
    days = days_in(statements[0])
    return now.date() + timedelta(days) if days >= _DAYS_IN["week"] else None


def is_event(goal: str, now: datetime) -> bool:
    """Whether it happens on its date, as a party does, and is not merely due by then."""
    when = when_in(goal, now)
    return bool(when and when.day == when.last_day and not _DUE_BY.search(goal))


def when_in(text: str, now: datetime) -> When | None:
    """The coming day or period that the text names."""
    # Without its lengths, or "5 days from 10 May" would be 15 May and "a weekend away" the coming one.
    mention = find_when(_SOME_WEEKEND.sub("|", _LENGTH.sub("|", _normal(text))), now)
    return mention.when if mention and not mention.when.rule and mention.when.last_day >= now.date() else None


def names_a_taste(text: str) -> bool:
    return bool(_TASTE.search(text))


def is_a_date(words: str, now: datetime) -> bool:
    with suppress(BadArguments):
        return bool(read_when(words, now))
    return False


def _normal(text: str) -> str:
    return with_digits(unicodedata.normalize("NFKC", text))
