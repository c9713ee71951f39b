"""Notes for the steps that the traveller does: documents, bookings, packing and arrival."""

from datetime import date, timedelta

from assistant.core.dates.wording import spell_day
from assistant.core.markdown import escaped
from assistant.phrases import say
from assistant.reasoning.planning.trips.budget import Budget, rooms_for, spell_sum
from assistant.reasoning.planning.trips.climate import Outlook
from assistant.reasoning.planning.trips.guide import Guide

_MOST_OUTFITS = 7
_FREEZING, _COOL, _HOT = 5, 14, 26
_PASSPORT_MARGIN = timedelta(days=183)


def documents(country: str, last_day: date, *, abroad: bool | None) -> list[str]:
    """`abroad` is None where that is not known."""
    if abroad is False:
        return [say("trips.identity"), say("trips.copies")]
    lines = [
        say("trips.passport", day=spell_day(last_day + _PASSPORT_MARGIN)),
        say("trips.visa", country=escaped(country)),
        say("trips.insurance"),
        say("trips.copies"),
    ]
    return lines if abroad else [*lines, say("trips.if_at_home")]


def bookings(
    route: tuple[str, str], start: date, days: int, travellers: int, guide: Guide | None, budget: Budget | None
) -> list[str]:
    origin, destination = map(escaped, route)
    dates = {"first": spell_day(start, year=False), "last": spell_day(start + timedelta(days - 1), year=False)}
    way = say("trips.route", origin=origin, place=destination) if origin else say("trips.route_to", place=destination)
    transport = say("trips.transport", route=way, count=travellers, **dates)
    if budget and budget.fares:
        transport += " " + say("trips.fare_target", amount=spell_sum(budget.fares, budget.currency))
    lines = [transport, *_quoted(guide, "get_in")]
    if days > 1:
        lodging = say("trips.lodging", rooms=rooms_for(travellers), nights=days - 1, **dates)
        if budget:
            lodging += " " + say("trips.night_target", amount=spell_sum(budget.room_night, budget.currency))
        lines += [lodging, *_quoted(guide, "sleep")]
    return lines


def packing(days: int, guide: Guide | None, outlook: Outlook | None) -> list[str]:
    clothes = [say("trips.outfits", count=min(days, _MOST_OUTFITS))]
    if outlook:
        needed = {
            say("trips.for_freezing"): outlook.low < _FREEZING,
            say("trips.for_cool"): _FREEZING <= outlook.low < _COOL,
            say("trips.for_hot"): outlook.high > _HOT,
            say("trips.for_rain"): outlook.rainy,
        }
        clothes += [item for item, wanted in needed.items() if wanted]
    else:
        clothes.append(say("trips.for_unknown_weather"))
    return [
        say("trips.pack", items=say("trips.comma").join(clothes)),
        say("trips.pack_always"),
        say("trips.arrival"),
        *_quoted(guide, "get_around"),
        *_quoted(guide, "stay_safe"),
    ]


def _quoted(guide: Guide | None, topic: str) -> list[str]:
    return [line] if guide and (line := guide.quote(topic)) else []
