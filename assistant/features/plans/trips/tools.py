"""Travel look-ups and checklists, which any plan may use. Each gives later steps its findings as JSON."""

from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from assistant.core.messages import Result
from assistant.core.tool import tool
from assistant.core.turn import Turn
from assistant.features.plans.store import Stop
from assistant.features.plans.trips import guide as wikivoyage
from assistant.features.plans.trips.budget import Budget, estimate, located, rooms_for, spell_sum
from assistant.features.plans.trips.guide import Guide
from assistant.features.plans.trips.itinerary import itinerary, stays
from assistant.features.weather import descriptions, open_meteo
from assistant.features.weather.report import Day, Typical
from assistant.phrases import say
from assistant.text.dates.written_out import spell_day
from assistant.text.markdown import escaped

T = TypeVar("T")

Stops = Annotated[list[Stop], Meta(min_length=1)]
Travellers = Annotated[int, Meta(ge=1)]
Guides = Annotated[dict[str, str] | None, "for each place, the result of trip_guide"]
Weather = Annotated[str, "the result of trip_weather"]

_OFTEN_WET = 0.2
_MOST_OUTFITS = 7
_FREEZING, _COOL, _HOT = 5, 14, 26
_PASSPORT_MARGIN = timedelta(days=183)


class Outlook(Struct, frozen=True):
    low: float
    high: float
    rainy: bool
    wet_days: list[date]
    """Only a forecast names them."""


@tool
def trip_guide(turn: Turn, destination: str) -> Result:
    """Read a town's travel guide."""
    guide = wikivoyage.read(turn, destination)
    return Result(_json(guide), wikivoyage.describe(guide), outside=True, links=(guide.url,))


@tool
def trip_weather(turn: Turn, stops: Stops, start: date) -> Result:
    """The forecast for each stop or, further ahead, the weather of past years."""
    settings, paragraphs = turn.settings, []
    days: list[Day] = []
    usual: list[Typical] = []
    for stop, first, last in stays(stops, start):
        place, forecast = open_meteo.locate(settings, stop.place), []
        if (first - turn.now().date()).days < open_meteo.FORECAST_DAYS:
            forecast = [day for day in open_meteo.forecast(settings, place).days if first <= day.date <= last]
        if forecast:
            lines = [(spell_day(day.date, year=False), descriptions.describe_day(day, settings)) for day in forecast]
            paragraphs.append(say("weather.forecast", place=escaped(place.label)))
            paragraphs.append(_bullets(say("weather.day", day=day, conditions=words) for day, words in lines))
        if (beyond := forecast[-1].date + timedelta(1) if forecast else first) <= last:
            usual.append(open_meteo.typical(settings, place, beyond, last))
            paragraphs.append(descriptions.typical(escaped(place.label), usual[-1], beyond, last, settings))
        days += forecast
    periods: list[Day | Typical] = [*days, *usual]
    wet_days = [day.date for day in days if day.wet]
    rainy = bool(wet_days) or any(each.wet_share >= _OFTEN_WET for each in usual)
    outlook = Outlook(min(each.low for each in periods), max(each.high for each in periods), rainy, wet_days)
    return Result(_json(outlook), "\n\n".join(paragraphs), credit=open_meteo.CREDIT)


@tool
def trip_budget(
    turn: Turn, stops: Stops, origin: str = "", travellers: Travellers = 1, limit: int = 0, currency: str = ""
) -> Result:
    """Estimate, add up and convert a trip's costs."""
    budget, shown = estimate(turn, stops, origin, travellers, limit, currency)
    return Result(_json(budget), shown)


@tool
def trip_days(
    turn: Turn, stops: Stops, start: date, tastes: tuple[str, ...] = (), guides: Guides = None, weather: Weather = ""
) -> Result:
    """Share the sights out over a trip's days."""
    read, outlook = _guides(guides), _earlier(weather, Outlook)
    days, shown = itinerary(turn, stops, start, tastes, read, set(outlook.wet_days if outlook else ()))
    return Result(_json(days), shown, outside=bool(read))


@tool
def trip_documents(turn: Turn, stops: Stops, start: date, origin: str = "") -> Result:
    """List the documents that a trip needs."""
    home, places = located(turn, origin), {stop.place: located(turn, stop.place) for stop in stops}
    abroad = {name: each for name, each in places.items() if not (home and each and home.country == each.country)}
    if not abroad:
        return Result(_bullets((say("plans.trip_identity"), say("plans.trip_copies"))))
    countries = dict.fromkeys((each and each.country) or name for name, each in abroad.items())
    lines = (
        say("plans.trip_passport", day=spell_day(start + timedelta(_days(stops) - 1) + _PASSPORT_MARGIN)),
        say("plans.trip_visa", country=escaped(say("plans.trip_comma").join(countries))),
        say("plans.trip_insurance"),
        say("plans.trip_copies"),
        "" if home and any(abroad.values()) else say("plans.trip_if_at_home"),
    )
    return Result(_bullets(lines))


@tool
def trip_bookings(
    stops: Stops,
    start: date,
    origin: str = "",
    travellers: Travellers = 1,
    guides: Guides = None,
    budget: Annotated[str, "the result of trip_budget"] = "",
) -> Result:
    """List what the traveller has to book."""
    read, costs, end = _guides(guides), _earlier(budget, Budget), start + timedelta(_days(stops) - 1)
    route = escaped(" → ".join(filter(None, (origin, *(stop.place for stop in stops)))))
    fares = costs and costs.fares and say("plans.trip_fare_target", amount=spell_sum(costs.fares, costs.currency))
    price = costs and say("plans.trip_night_target", amount=spell_sum(costs.room_night, costs.currency))
    lines = [f"{say('plans.trip_transport', route=route, count=travellers, **_span(start, end))} {fares or ''}"]
    for stop, first, last in stays(stops, start):
        guide, place, leaving = read.get(stop.place), escaped(stop.place), min(last + timedelta(1), end)
        if first > start:
            lines.append(say("plans.trip_onward", place=place, day=spell_day(first, year=False)))
        lines.append(guide.quote("get_in") if guide else "")
        if nights := (leaving - first).days:
            rooms = rooms_for(travellers)
            lodging = say("plans.trip_lodging", place=place, rooms=rooms, nights=nights, **_span(first, leaving))
            lines += [f"{lodging} {price or ''}", guide.quote("sleep") if guide else ""]
    return Result(_bullets(lines), outside=bool(read))


@tool
def trip_packing(stops: Stops, guides: Guides = None, weather: Weather = "") -> Result:
    """List what to pack, and what to do on arrival."""
    read, needed = _guides(guides), {"unknown_weather": True}
    if outlook := _earlier(weather, Outlook):
        low, high = outlook.low, outlook.high
        needed = {
            "freezing": low < _FREEZING,
            "cool": _FREEZING <= low < _COOL,
            "hot": high > _HOT,
            "rain": outlook.rainy,
        }
    clothes = [say("plans.trip_outfits", count=min(_days(stops), _MOST_OUTFITS))]
    clothes += [say(f"plans.trip_for_{kind}") for kind, wanted in needed.items() if wanted]
    lines = [say("plans.trip_pack", items=say("plans.trip_comma").join(clothes)), say("plans.trip_pack_always")]
    lines.append(say("plans.trip_arrival"))
    for place, guide in read.items():
        prefix = f"{escaped(place)} · " if len(stops) > 1 else ""
        lines += [prefix + advice for topic in ("get_around", "stay_safe") if (advice := guide.quote(topic))]
    return Result(_bullets(lines), outside=bool(read))


TRIP_TOOLS = (trip_guide, trip_weather, trip_budget, trip_days, trip_documents, trip_bookings, trip_packing)


def _earlier(data: str, shape: type[T]) -> T | None:
    """None if that step was skipped."""
    return msgspec.json.decode(data, type=shape) if data else None


def _guides(results: Mapping[str, str] | None) -> dict[str, Guide]:
    return {place: guide for place, data in (results or {}).items() if (guide := _earlier(data, Guide))}


def _days(stops: Iterable[Stop]) -> int:
    return sum(stop.days for stop in stops)


def _span(first: date, last: date) -> dict[str, str]:
    return {"first": spell_day(first, year=False), "last": spell_day(last, year=False)}


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line.strip()}" for line in lines if line)
