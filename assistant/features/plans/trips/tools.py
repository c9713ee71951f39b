"""The tools of a trip's steps. They are offered to plans alone. Each gives later steps its findings as JSON."""

from datetime import date, timedelta
from typing import TypeVar

import msgspec

from assistant.core.messages import Result
from assistant.core.tool import tool
from assistant.core.turn import Turn
from assistant.features.plans.trips import budget as budgets
from assistant.features.plans.trips import climate, preparations
from assistant.features.plans.trips import days as itinerary
from assistant.features.plans.trips import guide as guides
from assistant.features.plans.trips.budget import Budget
from assistant.features.plans.trips.climate import Outlook
from assistant.features.plans.trips.geography import located
from assistant.features.plans.trips.guide import Guide
from assistant.features.plans.trips.sights import well_known
from assistant.features.weather import open_meteo
from assistant.phrases import say

T = TypeVar("T")


@tool
def trip_guide(turn: Turn, destination: str, interests: str = "") -> Result:
    """Read a place's travel guide."""
    guide = guides.read(turn, destination, interests)
    return Result(_json(guide), guides.describe(guide), outside=True, links=(guide.url,))


@tool
def trip_weather(turn: Turn, destination: str, start: date, days: int) -> Result:
    """The forecast for a stay or, further ahead, the weather of past years."""
    outlook, shown = climate.outlook(turn, destination, start, days)
    return Result(_json(outlook), shown, credit=open_meteo.CREDIT)


@tool
def trip_budget(
    turn: Turn, destination: str, days: int, origin: str = "", travellers: int = 1, limit: int = 0, currency: str = ""
) -> Result:
    """Estimate, add up and convert a trip's costs."""
    budget, shown = budgets.estimate(turn, budgets.Journey(origin, destination, days, travellers), limit, currency)
    return Result(_json(budget), shown)


@tool
def trip_days(turn: Turn, destination: str, start: date, days: int, guide: str = "", weather: str = "") -> Result:
    """Share a place's sights out over the days."""
    read, outlook = _earlier(guide, Guide), _earlier(weather, Outlook)
    checked = read.sights if read else []
    arranged = itinerary.arrange(checked or well_known(turn, destination), start, days, outlook)
    records, shown = itinerary.describe(arranged, start, read, outlook)
    note = say("plans.trip_opening_hours") if checked else say("plans.trip_sights_unchecked")
    return Result(_json(records), f"{shown}\n\n{note}", outside=bool(read))


@tool
def trip_documents(turn: Turn, destination: str, start: date, days: int, origin: str = "") -> Result:
    """List the documents that a trip needs."""
    there, home = located(turn, destination), located(turn, origin)
    abroad = there.country_code != home.country_code if there and home else None
    country = (there and there.country) or destination
    return _listed(preparations.documents(country, start + timedelta(days - 1), abroad=abroad))


@tool
def trip_bookings(
    destination: str, start: date, days: int, origin: str = "", travellers: int = 1, guide: str = "", budget: str = ""
) -> Result:
    """List what the traveller has to book."""
    read, costs = _earlier(guide, Guide), _earlier(budget, Budget)
    return _listed(preparations.bookings((origin, destination), start, days, travellers, read, costs), read)


@tool
def trip_packing(days: int, guide: str = "", weather: str = "") -> Result:
    """List what to pack, and what to do on arrival."""
    read = _earlier(guide, Guide)
    return _listed(preparations.packing(days, read, _earlier(weather, Outlook)), read)


TRIP_TOOLS = (trip_guide, trip_weather, trip_budget, trip_days, trip_documents, trip_bookings, trip_packing)


def _earlier(data: str, shape: type[T]) -> T | None:
    """None if that step was skipped."""
    return msgspec.json.decode(data, type=shape) if data else None


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _listed(lines: list[str], guide: Guide | None = None) -> Result:
    return Result("\n".join(f"- {line}" for line in lines), outside=bool(guide))
