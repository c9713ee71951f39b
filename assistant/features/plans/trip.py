"""A trip's facts, which the model reads and code works out, and the first draft of its steps."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import count
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, structs

from assistant.core.events import Notice
from assistant.core.questions import ask, once
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.currency.exchange import currency_code, own_currency
from assistant.features.plans.plan import MOST_TRIP_DAYS, Risk, Step, Stop, Trip, reference, references, without
from assistant.features.plans.travel import TRIP_TOOLS
from assistant.phrases import say
from assistant.text.dates.reading import When, read_when
from assistant.text.dates.written_out import spell_day
from assistant.text.numerals import with_digits

_USUAL_DAYS, _USUAL_DAYS_A_STOP = 5, 3
_USUAL_NOTICE = timedelta(weeks=6)
_A_WHOLE_MONTH = timedelta(27)
_SATURDAY = 5

_Words = Annotated[str, Meta(max_length=80)]
_Remarks = Annotated[list[Annotated[str, Meta(max_length=200)]], Meta(max_length=6)]
_Count = Annotated[int, Meta(ge=0, le=100_000)]
_Shift = Annotated[int, Meta(ge=-3650, le=3650)]

_ONCE_A_TRIP = ("weather", "budget", "days", "documents", "bookings", "packing")
# The traveller's own steps: minutes of work, days before leaving, and the step to do first.
_OWN = {"documents": (45, 35, ""), "bookings": (120, 28, "documents"), "packing": (120, 1, "bookings")}


class Visit(Struct):
    place: Annotated[str, Meta(min_length=1, max_length=80)]
    days: _Count = 0


class Facts(Struct):
    stops: Annotated[list[Visit], Meta(max_length=12)] = []
    when: _Words = ""
    length: _Count = 0
    unit: Literal["days", "nights", "weeks"] = "days"
    origin: _Words = ""
    travellers: _Count = 0
    money: _Words = ""
    """The budget as it was written."""
    budget: Annotated[float, Meta(ge=0, le=1e12)] = 0
    currency: _Words = ""
    per: Literal["trip", "day", "person"] = "trip"
    tastes: _Remarks = []
    needs: _Remarks = []


class Change(Facts):
    days_longer: _Shift = 0
    days_later: _Shift = 0
    budget_more: Annotated[float, Meta(ge=-1e12, le=1e12)] = 0


def read(turn: Turn, stated: str) -> tuple[Trip, list[str]]:
    """The trip, with usual values for what was not said, and the needs that no value covers."""
    copied = _copying(stated)

    def check(facts: Facts) -> None:
        if not facts.stops:
            raise ValueError(say("plans.trip_no_stop"))
        copied(facts)

    facts = ask(turn, Facts, "plans.trip", stated, check=check)
    start, assumed = _saturday_from(turn.now().date() + _USUAL_NOTICE), ("start", "days", "travellers")
    blank = Trip(stops=(), start=start, origin=turn.settings.home_city, assumed=assumed)
    return _updated(turn, blank, Change(**structs.asdict(facts)), stated), facts.needs


def changed(turn: Turn, trip: Trip, text: str) -> tuple[Trip, list[str]]:
    """The trip after the user's change, and the new needs that no value covers."""
    asked = f"Stops: {', '.join(stop.place for stop in trip.stops)}\nChange: {text}"
    change = ask(turn, Change, "plans.trip_change", asked, check=_copying(text))
    return _updated(turn, trip, change, asked), change.needs


def check_copied(source: str, *phrases: str) -> None:
    """A small model gets dates and sums wrong in translating them."""
    if changed := [phrase for phrase in phrases if not _is_in(phrase, source)]:
        raise ValueError(say("plans.not_copied", phrase='", "'.join(changed)))


def _copying(source: str) -> Callable[[Facts], None]:
    return once(lambda facts: check_copied(source, facts.when, facts.money))


def deadline_in(turn: Turn, phrase: str, source: str) -> date | None:
    when = _dates_in(turn, phrase, source)
    return when.last_day if when else None


def _dates_in(turn: Turn, phrase: str, source: str) -> When | None:
    """The day or period that the model copied. The user is told of one that is past, unreadable or not theirs."""
    if not phrase.strip():
        return None
    with suppress(BadArguments):
        if _is_in(phrase, source) and (when := read_when(phrase, turn.now())).last_day >= turn.now().date():
            return when
    turn.emit(Notice(say("plans.unread_date", phrase=phrase), warning=True))
    return None


def _updated(turn: Turn, trip: Trip, said: Change, source: str) -> Trip:
    when, today = _dates_in(turn, said.when, source), turn.now().date()
    exact = when if when and when.last_day - when.day < _A_WHOLE_MONTH else None
    start = max(when.day, today) if when else trip.start + timedelta(said.days_later)
    if start < today and start != trip.start:
        raise BadArguments(say("plans.trip_impossible"))
    days = _length(trip, said, exact)
    stops = _shared(said.stops or [Visit(stop.place) for stop in trip.stops], days, trip.stops)
    travellers = said.travellers or trip.travellers
    times = {"trip": 1, "day": sum(stop.days for stop in stops), "person": travellers}[said.per]
    budget, currency = _budget(turn, trip, said, times)

    is_stated = {
        "start": exact if when else "start" not in trip.assumed,
        "days": days or "days" not in trip.assumed,
        "travellers": said.travellers or "travellers" not in trip.assumed,
        "stops": all(_is_in(each.place, source) for each in said.stops) if said.stops else "stops" not in trip.assumed,
    }
    return Trip(
        stops=stops,
        start=_saturday_from(start) if when and not exact else start,
        origin=said.origin if said.origin and _is_in(said.origin, source) else trip.origin,
        travellers=travellers,
        budget=budget,
        currency=currency,
        tastes=tuple(dict.fromkeys((*trip.tastes, *said.tastes))),
        assumed=tuple(name for name, stated in is_stated.items() if not stated),
    )


def _length(trip: Trip, said: Change, dates: When | None) -> int:
    """The whole trip's days, or 0 if nothing was said of them."""
    if said.days_longer:
        return max(trip.days + said.days_longer, 1)
    if said.length:
        days = {"days": said.length, "nights": said.length + 1, "weeks": said.length * 7}[said.unit]
    else:
        days = (dates.last_day - dates.day).days + 1 if dates and dates.last_day > dates.day else 0
    by_stop = sum(each.days for each in said.stops) if all(each.days for each in said.stops) else 0
    return max(days, by_stop)


def _shared(visits: Sequence[Visit], total: int, earlier: Sequence[Stop]) -> tuple[Stop, ...]:
    """Each stop has the days said for it, or those it had. The others make up the total, if there is one."""
    had = {stop.place: stop.days for stop in earlier}
    replaced = [stop.days for stop in earlier if stop.place not in [visit.place for visit in visits]]
    usual = replaced[0] if replaced else _USUAL_DAYS if len(visits) == 1 else _USUAL_DAYS_A_STOP
    days = [visit.days or had.get(visit.place, usual) for visit in visits]
    total = total or sum(days)
    if total > MOST_TRIP_DAYS:
        raise BadArguments(say("plans.trip_too_long", most=MOST_TRIP_DAYS))
    flexible = [place for place, visit in enumerate(visits) if not visit.days] or list(range(len(visits)))
    while gap := total - sum(days):
        days[(min if gap > 0 else max)(flexible, key=days.__getitem__)] += 1 if gap > 0 else -1
    if min(days) < 1:
        raise BadArguments(say("plans.trip_too_short"))
    return tuple(Stop(visit.place.strip(), count) for visit, count in zip(visits, days, strict=True))


def _budget(turn: Turn, trip: Trip, said: Change, times: int) -> tuple[int, str]:
    usual = trip.currency or own_currency(turn.settings)
    currency = usual
    if said.currency and (said.budget or said.budget_more):
        currency = currency_code(said.currency, own=usual)
    elif said.budget and (sign := with_digits(said.money).strip("0123456789., ")):
        with suppress(BadArguments):
            currency = currency_code(sign, own=usual)
    if said.budget_more:
        if not trip.budget or currency != usual or trip.budget + said.budget_more * times <= 0:
            raise BadArguments(say("plans.trip_impossible"))
        return round(trip.budget + said.budget_more * times), trip.currency
    return (round(said.budget * times), currency) if said.budget else (trip.budget, trip.currency)


def _is_in(words: str, source: str) -> bool:
    return words.partition(",")[0].strip().casefold() in source.casefold()


def _saturday_from(day: date) -> date:
    return day + timedelta((_SATURDAY - day.weekday()) % 7)


def steps_for(trip: Trip, today: date, earlier: Sequence[Step] = ()) -> list[Step]:
    """Given a trip's earlier steps, these keep their numbers, and what was added or removed stays so."""
    places = list(dict.fromkeys(stop.place for stop in trip.stops))
    old = {_key(step): step for step in earlier if step.optional and (step.tool or "").startswith("trip_")}
    keys = [("guide", place) for place in places]
    keys += [(name, "") for name in _ONCE_A_TRIP if not earlier or (name, "") in old]
    unused = count(max((step.id for step in earlier), default=0) + 1)
    numbers = {key: old[key].id if key in old else next(unused) for key in keys}
    values = msgspec.json.decode(msgspec.json.encode(trip)) | {
        "limit": trip.budget,
        "guides": {place: reference(numbers["guide", place]) for place in places},
        **{name: reference(numbers[name, ""]) if (name, "") in numbers else "" for name in ("weather", "budget")},
    }
    made = [_step(name, number, values | {"destination": place}) for (name, place), number in numbers.items()]
    for (name, place), step in zip(keys, made, strict=True):
        step.description = old.get((name, place), step).description
        if name in _OWN:
            step.minutes, days_before, first = _OWN[name]
            step.manual, step.due = True, max(today, trip.start - timedelta(days_before))
            step.depends_on += [numbers[first, ""]] if (first, "") in numbers else []
    made += [step for step in earlier if step not in old.values()]
    for key in old.keys() - numbers.keys():
        made = without(made, old[key].id)
    return made


def risks() -> list[Risk]:
    names = ("prices", "delay", "closed")
    return [Risk(say(f"plans.trip_risk_{name}"), say(f"plans.trip_against_{name}")) for name in names]


def assumptions(trip: Trip) -> list[str]:
    places = say("plans.trip_comma").join(stop.place for stop in trip.stops)
    names = (*trip.assumed, *([] if trip.budget else ["budget"]))
    return [
        say(f"plans.trip_assumed_{name}", day=spell_day(trip.start), days=trip.days, places=places) for name in names
    ]


def _key(step: Step) -> tuple[str, str]:
    return (step.tool or "").removeprefix("trip_"), step.arguments.get("destination", "")


def _step(name: str, number: int, values: dict[str, Any]) -> Step:
    spec = next(tool.spec for tool in TRIP_TOOLS if tool.spec.name == f"trip_{name}")
    step = Step(
        id=number,
        description=say(f"plans.trip_step_{name}", place=values["destination"]),
        tool=spec.name,
        arguments={parameter: values[parameter] for parameter in spec.parameters["properties"]},
        expected_result=say(f"plans.trip_result_{name}"),
        minutes=1,
        optional=True,
    )
    step.depends_on = sorted(references(step))
    return step
