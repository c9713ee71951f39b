"""The weather for a stay: the forecast as far as it reaches, and past years beyond it."""

from datetime import date, timedelta

from msgspec import Struct

from assistant.core.turn import Turn
from assistant.features.weather import descriptions as wording
from assistant.features.weather import open_meteo
from assistant.features.weather.report import Day, Typical
from assistant.phrases import say
from assistant.text.dates.written_out import spell_day
from assistant.text.markdown import escaped

_OFTEN_WET = 0.2


class Outlook(Struct, frozen=True):
    low: float
    high: float
    rainy: bool
    wet_days: list[date]
    """Only a forecast names them."""


def outlook(turn: Turn, destination: str, start: date, days: int) -> tuple[Outlook, str]:
    """The figures, and the same in Markdown."""
    settings, last = turn.settings, start + timedelta(days - 1)
    place = open_meteo.locate(settings, destination)
    forecast: list[Day] = []
    if (start - turn.now().date()).days < open_meteo.FORECAST_DAYS:
        forecast = [day for day in open_meteo.forecast(settings, place).days if start <= day.date <= last]
    lines = [say("weather.forecast", place=escaped(place.label)), ""] if forecast else []
    for day in forecast:
        conditions = wording.describe_day(day, settings)
        lines.append(f"- {say('weather.day', day=spell_day(day.date, year=False), conditions=conditions)}")
    periods: list[Day | Typical] = [*forecast]
    wet_days = [day.date for day in forecast if day.wet]
    rainy = bool(wet_days)
    if (beyond := forecast[-1].date + timedelta(1) if forecast else start) <= last:
        usual = open_meteo.typical(settings, place, beyond, last)
        lines += ["", wording.typical(escaped(place.label), usual, beyond, last, settings)]
        periods.append(usual)
        rainy |= usual.wet_share >= _OFTEN_WET
    low, high = min(each.low for each in periods), max(each.high for each in periods)
    return Outlook(low, high, rainy, wet_days), "\n".join(lines).strip()
