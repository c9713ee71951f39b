"""What every service's reply becomes, which is metric, and the same in the user's words and units."""

from datetime import date

from msgspec import Struct

from assistant.config.settings import Settings
from assistant.phrases import say
from assistant.text.dates.written_out import spell_day

_RAIN_LIKELY = 50
_RAIN_POSSIBLE = 30
_KM_PER_MILE = 1.609344


class Current(Struct, frozen=True):
    """None is a figure that the service lacks."""

    condition: str
    temperature: float
    feels_like: float | None = None
    humidity: float | None = None
    wind_kmh: float | None = None


class Day(Struct, frozen=True):
    date: date
    condition: str
    low: float
    high: float
    wet: bool
    """The condition is some kind of rain or snow."""
    rain_chance: float | None = None
    """In percent."""


class Report(Struct, frozen=True):
    place: str
    current: Current | None
    days: list[Day]
    """From today, as it is at the place."""
    credit: str


class Typical(Struct, frozen=True):
    """The same dates in earlier years."""

    low: float
    high: float
    wet_share: float
    """The share of days with rain or snow, from 0 to 1."""
    years: int


def place_label(*names: str) -> str:
    """Town, region and country, without blanks or repeats."""
    return _listed(*dict.fromkeys(names))


def describe_forecast(
    place: str, current: Current | None, days: list[Day], later: list[Day], today: date, settings: Settings
) -> list[str]:
    """Paragraphs. The advice is about `days`; `later` only adds a look ahead."""
    opening = (
        say("weather.now", place=place, conditions=_current(current, settings))
        if current
        else say("weather.forecast", place=place)
    )
    lines = [
        f"- {say('weather.day', day=_day_name(day.date, today), conditions=describe_day(day, settings))}"
        for day in days + later
    ]
    return [opening, "\n".join(lines), _advice(days, today)] if days else [opening]


def describe_day(day: Day, settings: Settings) -> str:
    temperatures = say("weather.range", low=temperature(day.low, settings), high=temperature(day.high, settings))
    chance = "" if day.rain_chance is None else say("weather.chance", percent=round(day.rain_chance))
    return _listed(day.condition, temperatures, chance)


def describe_typical(place: str, usual: Typical, first: date, last: date, settings: Settings) -> str:
    return say(
        "weather.typical",
        days=spell_day(first) if first == last else say("weather.range", low=spell_day(first), high=spell_day(last)),
        place=place,
        years=usual.years,
        low=temperature(usual.low, settings),
        high=temperature(usual.high, settings),
        percent=round(100 * usual.wet_share),
    )


def temperature(celsius: float, settings: Settings) -> str:
    if settings.units == "imperial":
        return f"{round(celsius * 9 / 5 + 32)}°F"
    return f"{round(celsius, 1) + 0:g}°C"  # Adding zero turns -0.0 into 0.


def _current(now: Current, settings: Settings) -> str:
    details = [now.condition, temperature(now.temperature, settings)]
    if now.feels_like is not None:
        details.append(say("weather.feels_like", temperature=temperature(now.feels_like, settings)))
    if now.humidity is not None:
        details.append(say("weather.humidity", percent=round(now.humidity)))
    if now.wind_kmh is not None:
        speed = f"{now.wind_kmh / _KM_PER_MILE:.0f} mph" if settings.units == "imperial" else f"{now.wind_kmh:.0f} km/h"
        details.append(say("weather.wind", speed=speed))
    return _listed(*details)


def _advice(days: list[Day], today: date) -> str:
    likely = [day for day in days if (day.wet if day.rain_chance is None else day.rain_chance >= _RAIN_LIKELY)]
    possible = [day for day in days if day.wet or (day.rain_chance or 0) >= _RAIN_POSSIBLE]
    names = _listed(*(_day_name(day.date, today, in_sentence=True) for day in likely or possible or days[:1]))
    if likely:
        return say("weather.umbrella", days=names)
    if possible:
        return say("weather.maybe_umbrella", days=names)
    return say("weather.no_umbrella", days=names) if len(days) == 1 else say("weather.dry_spell")


def _day_name(day: date, today: date, *, in_sentence: bool = False) -> str:
    spelt = spell_day(day, year=False)
    if not (near := {0: "weather.today", 1: "weather.tomorrow"}.get((day - today).days)):
        return say("weather.on_day", day=spelt) if in_sentence else spelt
    return say(near) if in_sentence else say("weather.near_day", near=say(near).capitalize(), day=spelt)


def _listed(*details: str) -> str:
    return say("weather.comma").join(filter(None, details))
