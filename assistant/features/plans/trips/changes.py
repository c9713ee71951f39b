"""Changes that are stated against the plan as it stands, such as "two days longer" or "a week later"."""

import re
from datetime import date, timedelta

from assistant.errors import BadArguments
from assistant.features.plans import wishes
from assistant.features.plans.store import Plan
from assistant.phrases import say
from assistant.text.numerals import with_digits

_MORE = r"\b(more|extra|another|add|longer|extend\w*|(up|rise|raise\w*|increase\w*)\b.* by)\b|多|延长|增加"
_LESS = r"\b(fewer|less|shorter|shorten\w*|(down|cut|lower\w*|reduce\w*)\b.* by)\b|少|缩短"
_LATER = r"\b(later|postpone\w*|delay\w*|push\w*)\b|推迟|延后"
_EARLIER = r"\b(earlier|sooner|forward)\b|提前"
_ABSOLUTE = re.compile(r"\bthan\b|\bto \S?\d|[到至成]\d|[最至]多", re.I)


def in_absolute_terms(plan: Plan, change: str) -> str:
    """The change with the date, length or sum that results. Any other change is given back as it is."""
    text = with_digits(change)
    if _ABSOLUTE.search(text):
        return change
    now = {name: value for step in plan.steps if step.optional for name, value in step.arguments.items()}
    days = wishes.days_in(re.sub(r"\b(more|extra) ", "", text).replace("another", "1").replace("night", "day"))
    shift, growth = _sign(text, _LATER, _EARLIER), _sign(text, _MORE, _LESS)
    if days and shift and "start" in now:
        return say("plans.stated_dates", answer=date.fromisoformat(str(now["start"])) + timedelta(shift * days))
    if days and growth and "days" in now:
        return say("plans.trip_stated_days", count=_positive(now["days"] + growth * days))
    if growth and "limit" in now and (money := wishes.money_in(text)):
        if money.currency not in ("", now.get("currency")):
            raise BadArguments(say("plans.trip_state_it_outright"))
        limit = _positive(now["limit"] + growth * round(money.amount))
        return say("plans.stated_budget", answer=f"{limit} {now.get('currency', '')}".strip())
    return change


def _sign(text: str, up: str, down: str) -> int:
    return bool(re.search(up, text, re.I)) - bool(re.search(down, text, re.I))


def _positive(figure: int) -> int:
    if figure < 1:
        raise BadArguments(say("plans.trip_state_it_outright"))
    return figure
