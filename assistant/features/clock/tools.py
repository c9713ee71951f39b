"""The `clock` tool."""

from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from assistant.core.messages import Result
from assistant.core.tool import Stated, tool
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.phrases import say
from assistant.text.markdown import escaped


@tool
def clock(turn: Turn, place: Annotated[str, Stated("the city, country or time zone")] = "") -> Result:
    """The time and date now, here or anywhere."""
    from assistant.text.places import means_here, zones_of

    now, place, credit = turn.now(), place.strip(), ""
    if means_here(place):
        return Result(say("clock.here", time=_reading(now)), final=True)
    if not (zones := zones_of(place)):
        from assistant.features.weather import open_meteo

        found = open_meteo.locate(turn.settings, place)
        try:
            zones, place, credit = [ZoneInfo(found.timezone)], found.label, open_meteo.CREDIT
        except ZoneInfoNotFoundError, ValueError:
            raise BadArguments(say("clock.no_zone", place=found.label)) from None
    moments = {now.astimezone(zone).utcoffset(): now.astimezone(zone) for zone in reversed(zones)}
    readings = [_reading(moment) for _, moment in sorted(moments.items(), reverse=True)]
    if len(readings) == 1:
        text = say("clock.there", place=place, time=readings[0])
    else:
        text = "\n".join((say("clock.several", place=place), "", *(f"- {reading}" for reading in readings)))
    return Result(text, escaped(text), final=True, credit=credit)


def _reading(moment: datetime) -> str:
    from assistant.text.dates.written_out import spell_day

    offset = f"UTC{moment.isoformat()[-6:]}"
    zone = str(moment.tzinfo) if str(moment.tzinfo).startswith("UTC") else f"{moment.tzinfo}, {offset}"
    return say("clock.reading", time=f"{moment:%H:%M}", day=spell_day(moment), zone=zone)
