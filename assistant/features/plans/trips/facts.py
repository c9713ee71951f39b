"""Where, when, who and how much: a trip as the user has stated it."""

import re
import string
from datetime import date, datetime
from typing import Annotated

from msgspec import Meta, Struct

from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.features.plans import wishes
from assistant.features.plans.store import Plan
from assistant.features.plans.wishes import Money
from assistant.prompts import prompt
from assistant.text.numerals import with_digits

_NAME = r"((?-i:[A-ZÀ-Þ])[\w'’-]+(?: (?:de |del |la )?(?-i:[A-ZÀ-Þ])[\w'’-]+)*)"
_TRIP = "trip|travel(?:ling|ing)?|holiday|vacation|honeymoon|getaway|break|journey|itinerary"
_MAY_BE_TRAVEL = re.compile(
    rf"\b({_TRIP}|visit\w*|tour|sightseeing|backpack\w*|fly|go(ing)? to|(days?|nights?|weeks?|weekend) in)\b"
    r"|旅[行游]|度假|出差|自由行|[日天]游|行程|去.+[玩天]",
    re.I,
)
_PLAINLY_TRAVEL = re.compile(
    rf"\b(?:{_TRIP}) (?:to|in|around) {_NAME}|[去到]([^\d\W]{{2,6}}?)(?:旅[行游]|度假|出差|玩)", re.I
)
_A_STAY = re.compile(rf"\b(?:(?:days?|nights?|weeks?|weekend) in|visit) {_NAME}|{_NAME} (?:{_TRIP})\b", re.I)
_CHANGE_OF_PLACE = re.compile(r"\b(instead|destination|go(ing)? to)\b|改去|改成去|目的地", re.I)
_ORIGIN = re.compile(
    rf"\b(?:from|lives? in|living in|based in|moved to) {_NAME}|^leaving from (.+)"
    r"|从([^\d\W]+?)(?:出发|去|到|飞)|住在(\w+)",
    re.I,
)
_PARTY = re.compile(
    r"(\d\d?) ?(?:people|persons?|adults?|travell?ers|of us|friends|kids?|child(?:ren)?|个?大?人|个?孩子)"
    r"|\b(?:family of|group of|for) (\d\d?)(?=$|[,;]| (?:in|on|to|from|with|next|this|and)\b)|家(\d)口",
    re.I,
)
_COMPANION = re.compile(
    r"honeymoon|couple\b(?! of)|\b(wife|husband|partner|[a-z]*friend|mother|father)\b|蜜月|夫妻|情侣", re.I
)
_SPECIAL_NEED = re.compile(
    r"\b(not?(?! more| over| later)|cannot|can't|don't|without|kids?|child\w*|baby"
    r"|vegan|vegetarian|halal|kosher|wheelchair)\b|[不没](?!超过)|孩子",
    re.I,
)
_LONGEST_NAMED_PERIOD = 27


class Trip(Struct, frozen=True):
    """Whatever was not stated is empty."""

    origin: str
    start: date | None
    roughly: bool
    """Only the month was named."""
    days: int
    travellers: int
    budget: Money | None


class Destination(Struct):
    destination: Annotated[
        str,
        Meta(max_length=60, description="The place to travel to, copied from the goal; empty if it is not a trip"),
    ]


_EXAMPLES = [
    ("a week in lisbon with the kids", Destination("lisbon")),
    ("visit the dentist before June", Destination("")),
    ("travel from Leeds to Cape Town in May", Destination("Cape Town")),
    ("get fit with 30 days in the gym", Destination("")),
    ("去成都玩三天", Destination("成都")),
    ("write a travel expenses policy", Destination("")),
    ("Peru honeymoon, 10 days", Destination("Peru")),
]


def destination_in(turn: Turn, goal: str) -> str:
    """The place, in the goal's own words; "" if the goal is no trip."""
    return _place_in(turn, goal) if _MAY_BE_TRAVEL.search(goal) else ""


def new_destination_in(turn: Turn, change: str) -> str:
    return _place_in(turn, change) if _CHANGE_OF_PLACE.search(change) else ""


def further_places(plan: Plan) -> str:
    """The other stops that the goal names after the destination."""
    found = re.search(rf"{re.escape(plan.destination)}(?:, | and | & )({_NAME} and )?{_NAME}", plan.goal, re.I)
    places = found[0][len(plan.destination) :] if found else ""
    return re.sub(r"^(, | and | & )", "", places) if re.search(" and | & ", places) else ""


def trip_of(turn: Turn, plan: Plan) -> Trip:
    stated, now = wishes.stated(plan), turn.now()
    when = wishes.latest(stated, lambda text: wishes.when_in(text, now))
    return Trip(
        origin=wishes.latest([*plan.remembered, *stated], lambda text: _origin_in(text, now))
        or turn.settings.home_city,
        start=max(when.day, now.date()) if when else None,
        roughly=bool(when and (when.last_day - when.day).days >= _LONGEST_NAMED_PERIOD),
        days=wishes.latest(stated, lambda text: _days_in(text, now)) or 0,
        travellers=wishes.latest(stated, _travellers_in) or 0,
        budget=wishes.budget_in(stated),
    )


def special_needs(turn: Turn, statements: list[str]) -> list[str]:
    """The statements that code cannot act on, as it does on dates, sums, places, head counts and tastes."""
    now = turn.now()

    def is_read(text: str) -> bool:
        if _SPECIAL_NEED.search(text):
            return False
        figures = wishes.money_in(text) or wishes.when_in(text, now) or _days_in(text, now) or _travellers_in(text)
        return bool(figures or _origin_in(text, now) or wishes.names_a_taste(text))

    # A lone name is the rest of a place, as in "Paris, Texas".
    return [each for text in statements for each in wishes.clauses(text) if not (is_read(each) or _is_a_name(each))]


def _is_a_name(text: str) -> bool:
    return bool(re.fullmatch(_NAME, text)) and not _SPECIAL_NEED.search(text)


def _place_in(turn: Turn, text: str) -> str:
    """What the model names, if the text holds it and it can be a destination; else the plain "trip to X"."""
    named = structured(turn, Destination, prompt("plans.trip_destination"), text, purpose="plan", examples=_EXAMPLES)
    plain, now = _PLAINLY_TRAVEL.search(text) or (named.destination and _A_STAY.search(text)), turn.now()
    # In "Tokyo, Japan" the country may be the model's own addition.
    for name in (named.destination, named.destination.partition(",")[0], plain[plain.lastindex or 0] if plain else ""):
        found = re.search(re.escape(name.strip()), text, re.I)
        place = re.split(" and | & ", found[0])[0] if found else ""
        is_other = _MAY_BE_TRAVEL.search(place) or place == _origin_in(text, now) or wishes.is_a_date(place, now)
        if len(place) > 1 and not is_other:
            return _capitalised(place)
    return ""


def _capitalised(place: str) -> str:
    return string.capwords(place) if place.islower() else place


def _origin_in(text: str, now: datetime) -> str:
    names = (next(filter(None, found.groups())) for found in _ORIGIN.finditer(text))
    return next((_capitalised(name.strip(" .")) for name in names if not wishes.is_a_date(name, now)), "")


def _days_in(text: str, now: datetime) -> int:
    if days := wishes.days_in(text):
        return days
    when = wishes.when_in(text, now)
    if when and 0 < (span := (when.last_day - when.day).days) < _LONGEST_NAMED_PERIOD:
        return span + 1
    return 3 if "long weekend" in text.lower() else 2 if re.search("weekend|周末", text, re.I) else 0


def _travellers_in(text: str) -> int:
    text = with_digits(text)
    counted = sum(int(next(filter(None, found.groups()))) for found in _PARTY.finditer(text))
    companions = bool(_COMPANION.search(text))
    if re.search(r"\bwith\b|[带和跟]", text) and not re.search(
        r"\d ?(people|persons?|adults?|of us|个?大?人)|of \d", text
    ):
        return counted + companions + 1 if counted or companions else 0
    return counted or 2 * companions
