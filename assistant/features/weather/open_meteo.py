"""Places, forecasts and past weather from Open-Meteo, which needs no key."""

from datetime import date, timedelta
from itertools import zip_longest
from statistics import mean

from dateutil.relativedelta import relativedelta
from msgspec import Struct, structs

from assistant.config.settings import Settings
from assistant.errors import BadArguments, Failure
from assistant.features.weather.report import Current, Day, Report, Typical, place_label
from assistant.phrases import language, language_of, say
from assistant.system.http import fetch_json
from assistant.text.places import country_code

CREDIT = "Open-Meteo (https://open-meteo.com/)"
FORECAST_DAYS = 16

_NAME = "Open-Meteo"
_FIRST_WET_CODE = 51
_WET_DAY_MM = 1
_YEARS_AVERAGED = 5
_ARCHIVED = "temperature_2m_min,temperature_2m_max,precipitation_sum"
_ARCHIVE_LAG = timedelta(7)


class Place(Struct, frozen=True):
    name: str
    latitude: float
    longitude: float
    timezone: str = ""
    country: str = ""
    country_code: str = ""
    admin1: str = ""
    population: int = 0

    @property
    def label(self) -> str:
        return place_label(self.name, self.admin1, self.country)


class _Places(Struct):
    results: list[Place] = []


class _Now(Struct):
    temperature_2m: float | None = None
    apparent_temperature: float | None = None
    relative_humidity_2m: float | None = None
    wind_speed_10m: float | None = None
    weather_code: int | None = None


class _Daily(Struct):
    time: list[date]
    temperature_2m_min: list[float | None]
    temperature_2m_max: list[float | None]
    weather_code: list[int | None] = []
    precipitation_sum: list[float | None] = []
    precipitation_probability_max: list[float | None] = []


class _Weather(Struct):
    current: _Now | None = None
    daily: _Daily | None = None


def is_configured(settings: Settings) -> bool:
    return bool(settings.services.open_meteo_forecast)


def report(settings: Settings, place: str, days: int) -> Report:
    return forecast(settings, locate(settings, place), days)


def locate(settings: Settings, name: str) -> Place:
    """The likeliest place of that name, such as "Paris", "Paris, Texas" or "北京"."""
    name = " ".join(name.replace("，", ",").split())
    town, comma, region = (part.strip() for part in name.partition(","))
    found = _search(settings, name)
    if not found and comma and (country := country_code(region)):  # The service knows GB, but not UK.
        found = _search(settings, f"{town}, {country}")
    words = name.split()
    for split in (-1, -2):  # "Paris Texas" and "Santa Fe New Mexico" need their comma.
        if not found and not comma and words[:split]:
            found = _search(settings, f"{' '.join(words[:split])}, {' '.join(words[split:])}")
    if language_of(town) == "zh":
        # Two characters match only whole names, so 北京 finds villages, and the capital is 北京市.
        other = town.removesuffix("市") if town.endswith("市") else f"{town}市"
        found = sorted(found + _search(settings, name.replace(town, other, 1)), key=lambda each: -each.population)
    if not found:
        raise BadArguments(say("weather.no_place", name=name))
    return found[0]


def forecast(settings: Settings, place: Place, days: int = FORECAST_DAYS) -> Report:
    parameters = {
        "current": ",".join(_Now.__struct_fields__),
        "daily": ",".join(_Daily.__struct_fields__[1:]),
        "forecast_days": min(days, FORECAST_DAYS),
    }
    reply = _weather(settings.services.open_meteo_forecast, "/v1/forecast", place, parameters)
    current = None
    if (now := reply.current) and now.temperature_2m is not None:
        figures = (now.apparent_temperature, now.relative_humidity_2m, now.wind_speed_10m)
        current = Current(_condition(now.weather_code), now.temperature_2m, *figures)
    return Report(place.label, current, _days(reply.daily) if reply.daily else [], CREDIT)


def typical(settings: Settings, place: Place, first: date, last: date) -> Typical:
    """The average of the same dates in the latest years on record."""
    latest = relativedelta(last, date.today() - _ARCHIVE_LAG).years + 1
    years = []
    for back in range(latest, latest + _YEARS_AVERAGED):
        start, end = (day - relativedelta(years=back) for day in (first, last))
        asked = {"start_date": start, "end_date": end, "daily": _ARCHIVED}
        reply = _weather(settings.services.open_meteo_archive, "/v1/archive", place, asked)
        if reply.daily and (days := _days(reply.daily)):
            years.append(days)
    if not (days := [day for year in years for day in year]):
        raise Failure(say("http.unexpected", service=_NAME))
    return Typical(
        mean(day.low for day in days), mean(day.high for day in days), mean(day.wet for day in days), len(years)
    )


def _search(settings: Settings, name: str) -> list[Place]:
    parameters = {"name": name, "count": 10, "language": "zh" if language_of(name) == "zh" else language()}
    return fetch_json(_NAME, settings.services.open_meteo_geocoding, "/v1/search", _Places, params=parameters).results


def _weather(root: str, path: str, place: Place, parameters: dict[str, object]) -> _Weather:
    located = {"latitude": place.latitude, "longitude": place.longitude, "timezone": "auto"}
    return fetch_json(_NAME, root, path, _Weather, params=located | parameters)


def _days(daily: _Daily) -> list[Day]:
    days = []
    for day, low, high, code, millimetres, chance in zip_longest(*structs.astuple(daily)):
        if None not in (day, low, high):
            wet = (millimetres or 0) >= _WET_DAY_MM if code is None else code >= _FIRST_WET_CODE
            days.append(Day(day, _condition(code), low, high, wet, chance))
    return days


def _condition(code: int | None) -> str:
    """The words for a WMO weather code."""
    return dict(entry.split(" ", 1) for entry in say("weather.conditions").split("; ")).get(str(code), "")
