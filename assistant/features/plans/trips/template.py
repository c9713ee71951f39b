"""The first draft of every trip: its steps, risks and assumptions."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import count
from typing import Any

import msgspec

from assistant.features.plans import graph
from assistant.features.plans.store import Risk, Step, Trip
from assistant.features.plans.trips.tools import TRIP_TOOLS
from assistant.phrases import say
from assistant.text.dates.written_out import spell_day

_ONCE_A_TRIP = ("weather", "budget", "days", "documents", "bookings", "packing")
# The traveller's own steps: minutes of work, days before leaving, and the step to do first.
_OWN = {"documents": (45, 35, ""), "bookings": (120, 28, "documents"), "packing": (120, 1, "bookings")}


def steps(trip: Trip, today: date, earlier: Sequence[Step] = ()) -> list[Step]:
    """Given a trip's earlier steps, these keep their numbers, and what was added or removed stays so."""
    places = list(dict.fromkeys(stop.place for stop in trip.stops))
    old = {_key(step): step for step in earlier if step.optional and (step.tool or "").startswith("trip_")}
    keys = [("guide", place) for place in places]
    keys += [(name, "") for name in _ONCE_A_TRIP if not earlier or (name, "") in old]
    unused = count(max((step.id for step in earlier), default=0) + 1)
    numbers = {key: old[key].id if key in old else next(unused) for key in keys}
    values = msgspec.json.decode(msgspec.json.encode(trip)) | {
        "limit": trip.budget,
        "guides": {place: graph.reference(numbers["guide", place]) for place in places},
        **{name: graph.reference(numbers[name, ""]) if (name, "") in numbers else "" for name in ("weather", "budget")},
    }
    made = [_step(name, number, values | {"destination": place}) for (name, place), number in numbers.items()]
    for (name, _), step in zip(keys, made, strict=True):
        if name in _OWN:
            step.minutes, days_before, first = _OWN[name]
            step.manual, step.due = True, max(today, trip.start - timedelta(days_before))
            step.depends_on += [numbers[first, ""]] if (first, "") in numbers else []
    made += [step for step in earlier if step not in old.values()]
    for key in old.keys() - numbers.keys():
        made = graph.without(made, old[key].id)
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
    step.depends_on = sorted(graph.references(step))
    return step
