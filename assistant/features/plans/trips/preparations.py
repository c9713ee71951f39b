"""Notes for the steps that the traveller does: documents, bookings, packing and arrival."""

from datetime import date, timedelta

from assistant.features.plans.trips.budget import Budget, rooms_for, spell_sum
from assistant.features.plans.trips.climate import Outlook
from assistant.features.plans.trips.guide import Guide
from assistant.phrases import say
from assistant.text.dates.written_out import spell_day
from assistant.text.markdown import escaped

_MOST_OUTFITS = 7
_FREEZING, _COOL, _HOT = 5, 14, 26
_PASSPORT_MARGIN = timedelta(days=183)


def documents(country: str, last_day: date, *, abroad: bool | None) -> list[str]:
    """`abroad` is None where that is not known."""
    if abroad is False:
        return [say("plans.trip_identity"), say("plans.trip_copies")]
    lines = [
        say("plans.trip_passport", day=spell_day(last_day + _PASSPORT_MARGIN)),
        say("plans.trip_visa", country=escaped(country)),
        say("plans.trip_insurance"),
        say("plans.trip_copies"),
    ]
    return lines if abroad else [*lines, say("plans.trip_if_at_home")]


def bookings(
    route: tuple[str, str], start: date, days: int, travellers: int, guide: Guide | None, budget: Budget | None
) -> list[str]:
    origin, destination = map(escaped, route)
    dates = {"first": spell_day(start, year=False), "last": spell_day(start + timedelta(days - 1), year=False)}
    way = (
        say("plans.trip_route", origin=origin, place=destination)
        if origin
        else say("plans.trip_route_to", place=destination)
    )
    transport = say("plans.trip_transport", route=way, count=travellers, **dates)
    if budget and budget.fares:
        transport += " " + say("plans.trip_fare_target", amount=spell_sum(budget.fares, budget.currency))
    lines = [transport, *_quoted(guide, "get_in")]
    if days > 1:
        lodging = say("plans.trip_lodging", rooms=rooms_for(travellers), nights=days - 1, **dates)
        if budget:
            lodging += " " + say("plans.trip_night_target", amount=spell_sum(budget.room_night, budget.currency))
        lines += [lodging, *_quoted(guide, "sleep")]
    return lines


def packing(days: int, guide: Guide | None, outlook: Outlook | None) -> list[str]:
    clothes = [say("plans.trip_outfits", count=min(days, _MOST_OUTFITS))]
    if outlook:
        needed = {
            say("plans.trip_for_freezing"): outlook.low < _FREEZING,
            say("plans.trip_for_cool"): _FREEZING <= outlook.low < _COOL,
            say("plans.trip_for_hot"): outlook.high > _HOT,
            say("plans.trip_for_rain"): outlook.rainy,
        }
        clothes += [item for item, wanted in needed.items() if wanted]
    else:
        clothes.append(say("plans.trip_for_unknown_weather"))
    return [
        say("plans.trip_pack", items=say("plans.trip_comma").join(clothes)),
        say("plans.trip_pack_always"),
        say("plans.trip_arrival"),
        *_quoted(guide, "get_around"),
        *_quoted(guide, "stay_safe"),
    ]


def _quoted(guide: Guide | None, topic: str) -> list[str]:
    return [line] if guide and (line := guide.quote(topic)) else []
