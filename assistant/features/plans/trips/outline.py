"""The steps, risks and assumptions of a trip."""

from datetime import date, timedelta
from typing import Any

from msgspec import structs

from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.features.plans import wishes
from assistant.features.plans.store import Plan, Risk, Step
from assistant.features.plans.trips.facts import Trip, further_places, trip_of
from assistant.phrases import say
from assistant.text.dates.written_out import spell_day

_USUAL_DAYS = 5
_MOST_DAYS = 90
_USUAL_NOTICE = timedelta(weeks=6)
_SATURDAY = 5
_GUIDE, _WEATHER, _BUDGET = "{step 1}", "{step 2}", "{step 3}"


def outline(turn: Turn, plan: Plan) -> Plan:
    """The plan with a trip's steps for what is stated now. Steps that were added to them stay."""
    stated, today = trip_of(turn, plan), turn.now().date()
    if stated.days > _MOST_DAYS:
        raise BadArguments(say("plans.trip_too_long", most=_MOST_DAYS))
    start = _first_day(stated, plan, today)
    trip = structs.replace(stated, days=stated.days or _USUAL_DAYS, travellers=stated.travellers or 1)
    steps = _look_ups(plan, trip, start) + _preparations(plan, trip, start, today)
    steps += [step for step in plan.steps if step.id > len(steps)]
    return structs.replace(plan, steps=steps, risks=_risks(), assumptions=_assumptions(plan, stated, start))


def _first_day(trip: Trip, plan: Plan, today: date) -> date:
    if trip.start and not trip.roughly:
        return trip.start
    assumed = next((step.arguments.get("start") for step in plan.steps if step.tool == "trip_days"), None)
    if assumed and not trip.start:
        return date.fromisoformat(str(assumed))
    earliest = trip.start or today + _USUAL_NOTICE
    return earliest + timedelta((_SATURDAY - earliest.weekday()) % 7)


def _look_ups(plan: Plan, trip: Trip, start: date) -> list[Step]:
    place = {"destination": plan.destination}
    stay = place | {"start": start.isoformat(), "days": trip.days}
    tastes = [text for text in (*wishes.stated(plan), *plan.remembered) if wishes.names_a_taste(text)]
    costs: dict[str, Any] = {"origin": trip.origin, "days": trip.days, "travellers": trip.travellers}
    if money := trip.budget:
        times = (trip.days if money.daily else 1) * (trip.travellers if money.per_person else 1)
        costs |= {"limit": round(money.amount * times), "currency": money.currency}
    return [
        _step(1, "guide", plan, place | {"interests": "; ".join(tastes)}),
        _step(2, "weather", plan, stay),
        _step(3, "budget", plan, place | costs),
        _step(4, "days", plan, stay | {"guide": _GUIDE, "weather": _WEATHER}, after=[1, 2]),
    ]


def _preparations(plan: Plan, trip: Trip, start: date, today: date) -> list[Step]:
    stay = {"destination": plan.destination, "start": start.isoformat(), "days": trip.days}
    party = {"origin": trip.origin, "travellers": trip.travellers}
    steps = [
        _step(5, "documents", plan, stay | {"origin": trip.origin}),
        _step(6, "bookings", plan, stay | party | {"guide": _GUIDE, "budget": _BUDGET}, after=[1, 3, 5]),
        _step(7, "packing", plan, {"days": trip.days, "guide": _GUIDE, "weather": _WEATHER}, after=[1, 2, 6]),
    ]
    for step, minutes, days_before in zip(steps, (45, 120, 120), (35, 28, 1), strict=True):
        step.manual, step.minutes, step.due = True, minutes, max(today, start - timedelta(days_before))
    return steps


def _step(number: int, name: str, plan: Plan, arguments: dict[str, Any], after: list[int] | None = None) -> Step:
    return Step(
        id=number,
        description=say(f"plans.trip_step_{name}", place=plan.destination),
        tool=f"trip_{name}",
        arguments=arguments,
        expected_result=say(f"plans.trip_result_{name}"),
        depends_on=after or [],
        minutes=1,
        optional=True,
    )


def _risks() -> list[Risk]:
    return [
        Risk(say(f"plans.trip_risk_{name}"), say(f"plans.trip_against_{name}"))
        for name in ("prices", "delay", "closed")
    ]


def _assumptions(plan: Plan, stated: Trip, start: date) -> list[str]:
    others = further_places(plan)
    assumed = {
        say("plans.trip_assumed_start", day=spell_day(start)): not stated.start or stated.roughly,
        say("plans.trip_assumed_days", count=_USUAL_DAYS): not stated.days,
        say("plans.trip_assumed_alone"): not stated.travellers,
        say("plans.trip_assumed_budget"): not stated.budget,
        say("plans.trip_assumed_one_stop", place=plan.destination, others=others): bool(others),
    }
    return [line for line, applies in assumed.items() if applies]
