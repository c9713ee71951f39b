"""Travel look-ups and checklists, which any plan may use. Each gives later steps its findings as JSON."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, structs

from assistant.core.messages import Result
from assistant.core.questions import ask
from assistant.core.tool import tool
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.currency.exchange import Rate, currency_of, exchange_rate, own_currency
from assistant.features.plans.plan import Stop
from assistant.features.plans.sights import Guide, describe, itinerary, kilometres, read_guide, stays
from assistant.features.weather import open_meteo
from assistant.features.weather.open_meteo import Place, locate
from assistant.features.weather.report import Day, Typical, describe_day, describe_typical
from assistant.phrases import say
from assistant.text.dates.written_out import spell_day
from assistant.text.markdown import escaped, table

Stops = Annotated[list[Stop], Meta(min_length=1)]
Travellers = Annotated[int, Meta(ge=1)]
Guides = Annotated[dict[str, str] | None, "for each place, the result of trip_guide"]
Weather = Annotated[str, "the result of trip_weather"]

_OFTEN_WET = 0.2
_MOST_OUTFITS = 7
_FREEZING, _COOL, _HOT = 5, 14, 26
_PASSPORT_MARGIN = timedelta(days=183)

# The model only rates a place as cheap or dear; code estimates, adds up and converts.
# Round figures in US dollars for mid-range travel where prices are moderate: a room a night, the rest a person a day.
_ROOM = 90
_DAILY = {"food": 35, "transport": 8, "sights": 15}
_LEVELS = {"cheap": 0.45, "moderate": 1, "expensive": 1.4}
_THRIFTY = 0.5
_FARE, _FARE_PER_KM = 30, 0.045
_RESERVE = 0.1


class Outlook(Struct, frozen=True):
    low: float
    high: float
    rainy: bool
    wet_days: list[date]
    """Only a forecast names them."""


class Prices(Struct):
    price_level: Literal["moderate", "cheap", "expensive"]


class Budget(Struct, frozen=True):
    """What later steps need of the estimate."""

    currency: str
    fares: int
    room_night: int


class _Costs(Struct, frozen=True):
    days: int
    travellers: int
    fare: float
    """In the currency shown; 0 if unknown."""
    scale: float
    """From the figures above to the currency shown, at this place and in this style."""

    @property
    def items(self) -> dict[str, tuple[int, int]]:
        """The count and the price of each."""
        days, people = self.days, self.travellers
        priced = {"fares": (people, self.fare), "lodging": (_rooms_for(people) * (days - 1), _ROOM * self.scale)}
        priced |= {name: (people * days, price * self.scale) for name, price in _DAILY.items()}
        return {name: (count, _rough(price)) for name, (count, price) in priced.items()}

    @property
    def subtotal(self) -> int:
        return sum(count * price for count, price in self.items.values())

    @property
    def total(self) -> int:
        return self.subtotal + round(self.subtotal * _RESERVE)


@tool
def trip_guide(turn: Turn, destination: str) -> Result:
    """Read a town's travel guide."""
    guide = read_guide(turn, destination)
    return Result(_json(guide), describe(guide), outside=True, links=(guide.url,))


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
            lines = [(spell_day(day.date, year=False), describe_day(day, settings)) for day in forecast]
            paragraphs.append(say("weather.forecast", place=escaped(place.label)))
            paragraphs.append(_bullets(say("weather.day", day=day, conditions=words) for day, words in lines))
        if (beyond := forecast[-1].date + timedelta(1) if forecast else first) <= last:
            usual.append(open_meteo.typical(settings, place, beyond, last))
            paragraphs.append(describe_typical(escaped(place.label), usual[-1], beyond, last, settings))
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
    budget, shown = _estimate(turn, stops, origin, travellers, limit, currency)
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
    home, places = _located(turn, origin), {stop.place: _located(turn, stop.place) for stop in stops}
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
    fares = costs and costs.fares and say("plans.trip_fare_target", amount=_spell_sum(costs.fares, costs.currency))
    price = costs and say("plans.trip_night_target", amount=_spell_sum(costs.room_night, costs.currency))
    lines = [f"{say('plans.trip_transport', route=route, count=travellers, **_span(start, end))} {fares or ''}"]
    for stop, first, last in stays(stops, start):
        guide, place, leaving = read.get(stop.place), escaped(stop.place), min(last + timedelta(1), end)
        if first > start:
            lines.append(say("plans.trip_onward", place=place, day=spell_day(first, year=False)))
        lines.append(guide.quote("get_in") if guide else "")
        if nights := (leaving - first).days:
            rooms = _rooms_for(travellers)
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


def _earlier[T](data: str, shape: type[T]) -> T | None:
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


def _estimate(
    turn: Turn, stops: Sequence[Stop], origin: str, travellers: int, limit: int, currency: str
) -> tuple[Budget, str]:
    """The estimate and its Markdown. It turns thrifty if that is needed to stay within `limit`."""
    wanted = currency or own_currency(turn.settings) or "USD"
    rate = _rate(turn, "USD", wanted)
    currency, per_dollar = (wanted, rate.rate) if rate else ("USD", 1)
    home, places = _located(turn, origin), [place for stop in stops if (place := _located(turn, stop.place))]
    route = [home, *places, home] if home and places else places
    legs = pairwise((place.latitude, place.longitude) for place in route)
    fare = sum(_FARE + _FARE_PER_KM * kilometres(start, end) for start, end in legs)
    days = _days(stops)
    level = sum(_LEVELS[ask(turn, Prices, "plans.prices", stop.place).price_level] * stop.days for stop in stops) / days
    costs = _Costs(days, travellers, fare * per_dollar, level * per_dollar)
    thrifty = currency == wanted and 0 < limit < costs.total
    if thrifty:
        costs = structs.replace(costs, scale=costs.scale * _THRIFTY)

    notes = [say("plans.trip_estimates_thrifty" if thrifty else "plans.trip_estimates_usual")]
    if currency != wanted:
        notes.append(say("plans.trip_not_converted", currency=wanted))
    elif limit:
        notes.append(_against(limit, costs, currency))
    if not origin:
        notes.append(say("plans.trip_no_origin"))
    elif not home or len(places) < len(stops):
        notes.append(say("plans.trip_no_fare"))
    local = dict.fromkeys(currency_of(place.country_code) for place in places)
    notes += [_in_local_money(turn, costs.total, currency, code) for code in local if code not in ("", currency)]
    budget = Budget(currency, costs.items["fares"][1] * travellers, costs.items["lodging"][1])
    return budget, "\n".join([_table(costs, currency), "", *(f"- {note}" for note in dict.fromkeys(notes))])


def _located(turn: Turn, name: str) -> Place | None:
    with suppress(Failure):
        return locate(turn.settings, name) if name else None
    return None


def _rooms_for(travellers: int) -> int:
    return (travellers + 1) // 2


def _spell_sum(amount: int, currency: str) -> str:
    return f"{amount:,} {currency}"


def _rate(turn: Turn, source: str, target: str) -> Rate | None:
    with suppress(Failure):
        return exchange_rate(turn.settings, source, target) if source != target else None
    return None


def _table(costs: _Costs, currency: str) -> str:
    rows = [
        (say(f"plans.trip_cost_{name}", count=count, each=f"{price:,}"), f"{count * price:,}")
        for name, (count, price) in costs.items.items()
        if count and price
    ]
    rows.append((say("plans.trip_cost_reserve"), f"{costs.total - costs.subtotal:,}"))
    rows.append((f"**{say('plans.trip_total')}**", f"**{costs.total:,}**"))
    heading = (say("plans.trip_item"), say("plans.trip_estimate_in", currency=currency))
    return table([heading, *rows], right=[1])


def _against(limit: int, costs: _Costs, currency: str) -> str:
    gap, stated = _spell_sum(abs(limit - costs.total), currency), _spell_sum(limit, currency)
    if costs.total <= limit:
        return say("plans.trip_within", spare=gap, limit=stated)
    fitting = [days for days in range(2, costs.days) if structs.replace(costs, days=days).total <= limit]
    over = say("plans.trip_over", excess=gap, limit=stated)
    return f"{over} {say('plans.trip_shorter', count=fitting[-1])}" if fitting else over


def _in_local_money(turn: Turn, total: int, currency: str, local: str) -> str:
    rate = _rate(turn, currency, local)
    if not rate:
        return say("plans.trip_not_converted", currency=local)
    amount = _spell_sum(round(total * rate.rate), local)
    return say(
        "plans.trip_in_local_money", amount=amount, currency=currency, rate=f"{rate.rate:g}", local=local, day=rate.date
    )


def _rough(price: float) -> int:
    """To two figures, which is all that an estimate can bear."""
    return round(float(f"{price:.2g}"))
