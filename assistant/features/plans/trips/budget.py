"""A trip's costs. The model only rates the place as cheap or dear; code estimates, adds up and converts."""

import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Literal

from msgspec import Struct, structs

from assistant.core.structured import structured
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.currency.exchange import own_currency
from assistant.features.currency.frankfurter import Rate, exchange_rate
from assistant.features.currency.names import currency_of
from assistant.features.plans.store import Stop
from assistant.features.weather.open_meteo import Place, locate
from assistant.phrases import say
from assistant.prompts import prompt

# Round figures in US dollars for mid-range travel where prices are moderate: a room a night, the rest a person a day.
_ROOM = 90
_DAILY = {"food": 35, "transport": 8, "sights": 15}
_LEVELS = {"cheap": 0.45, "moderate": 1, "expensive": 1.4}
_THRIFTY = 0.5
_FARE, _FARE_PER_KM = 30, 0.045
_RESERVE = 0.1
_EARTH_RADIUS_KM = 6371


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
        priced = {"fares": (people, self.fare), "lodging": (rooms_for(people) * (days - 1), _ROOM * self.scale)}
        priced |= {name: (people * days, price * self.scale) for name, price in _DAILY.items()}
        return {name: (count, _rough(price)) for name, (count, price) in priced.items()}

    @property
    def subtotal(self) -> int:
        return sum(count * price for count, price in self.items.values())

    @property
    def total(self) -> int:
        return self.subtotal + round(self.subtotal * _RESERVE)


_EXAMPLES = [
    ("Zurich", Prices("expensive")),
    ("Hanoi", Prices("cheap")),
    ("Valencia", Prices("moderate")),
    ("La Paz", Prices("cheap")),
    ("San Francisco", Prices("expensive")),
    ("Krakow", Prices("moderate")),
]


def estimate(
    turn: Turn, stops: Sequence[Stop], origin: str, travellers: int, limit: int, currency: str
) -> tuple[Budget, str]:
    """The estimate and its Markdown. It turns thrifty if that is needed to stay within `limit`."""
    wanted = currency or own_currency(turn.settings) or "USD"
    rate = _rate(turn, "USD", wanted)
    currency, per_dollar = (wanted, rate.rate) if rate else ("USD", 1)
    home, places = located(turn, origin), [place for stop in stops if (place := located(turn, stop.place))]
    route = [home, *places, home] if home and places else places
    legs = pairwise((place.latitude, place.longitude) for place in route)
    fare = sum(_FARE + _FARE_PER_KM * kilometres(start, end) for start, end in legs)
    days = sum(stop.days for stop in stops)
    level = sum(_level(turn, stop.place) * stop.days for stop in stops) / days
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
    return budget, "\n".join([*_table(costs, currency), "", *(f"- {note}" for note in dict.fromkeys(notes))])


def located(turn: Turn, name: str) -> Place | None:
    with suppress(Failure):
        return locate(turn.settings, name) if name else None
    return None


def kilometres(start: tuple[float, float], end: tuple[float, float]) -> float:
    """As the crow flies, between two latitudes and longitudes."""
    first, second, across = map(math.radians, (start[0], end[0], end[1] - start[1]))
    haversine = math.sin((second - first) / 2) ** 2 + math.cos(first) * math.cos(second) * math.sin(across / 2) ** 2
    return 2 * _EARTH_RADIUS_KM * math.asin(min(math.sqrt(abs(haversine)), 1))


def rooms_for(travellers: int) -> int:
    return (travellers + 1) // 2


def spell_sum(amount: int, currency: str) -> str:
    return f"{amount:,} {currency}"


def _level(turn: Turn, place: str) -> float:
    rated = structured(turn, Prices, prompt("plans.trip_prices"), place, purpose="plan", examples=_EXAMPLES)
    return _LEVELS[rated.price_level]


def _rate(turn: Turn, source: str, target: str) -> Rate | None:
    with suppress(Failure):
        return exchange_rate(turn.settings, source, target) if source != target else None
    return None


def _table(costs: _Costs, currency: str) -> list[str]:
    rows = [
        (say(f"plans.trip_cost_{name}", count=count, each=f"{price:,}"), f"{count * price:,}")
        for name, (count, price) in costs.items.items()
        if count and price
    ]
    rows.append((say("plans.trip_cost_reserve"), f"{costs.total - costs.subtotal:,}"))
    rows.append((f"**{say('plans.trip_total')}**", f"**{costs.total:,}**"))
    heading = (say("plans.trip_item"), say("plans.trip_estimate_in", currency=currency))
    return [f"| {item} | {amount} |" for item, amount in (heading, ("---", "--:"), *rows)]


def _against(limit: int, costs: _Costs, currency: str) -> str:
    gap, stated = spell_sum(abs(limit - costs.total), currency), spell_sum(limit, currency)
    if costs.total <= limit:
        return say("plans.trip_within", spare=gap, limit=stated)
    fitting = [days for days in range(2, costs.days) if structs.replace(costs, days=days).total <= limit]
    over = say("plans.trip_over", excess=gap, limit=stated)
    return f"{over} {say('plans.trip_shorter', count=fitting[-1])}" if fitting else over


def _in_local_money(turn: Turn, total: int, currency: str, local: str) -> str:
    rate = _rate(turn, currency, local)
    if not rate:
        return say("plans.trip_not_converted", currency=local)
    amount = spell_sum(round(total * rate.rate), local)
    return say(
        "plans.trip_in_local_money", amount=amount, currency=currency, rate=f"{rate.rate:g}", local=local, day=rate.date
    )


def _rough(price: float) -> int:
    """To two figures, which is all that an estimate can bear."""
    return round(float(f"{price:.2g}"))
