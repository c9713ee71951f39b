"""Weather from QWeather, which gives each account a host of its own, and limits API keys in favour of tokens."""

import time
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from assistant.config.keys import find_key
from assistant.config.paths import config_folder
from assistant.config.settings import Settings, Weather
from assistant.errors import BadArguments, MissingSetup
from assistant.features.weather.report import Current, Day, Report, place_label
from assistant.phrases import language, say
from assistant.system.http import Rejected, failure_for, fetch_json
from assistant.text.places import country_code

CREDIT = "QWeather (https://www.qweather.com)"
KEY_VARIABLE = "QWEATHER_API_KEY"

_NAME = "QWeather"
_FORECAST_DAYS = 10
_WET_CODES = range(300, 500)
_CLOCK_SLACK_SECONDS = 30
_TOKEN_SECONDS = 900
_KMH_PER_METRE_A_SECOND = 3.6


class _Location(Struct):
    name: str
    lat: float
    lon: float
    adm1: str = ""
    country: str = ""


class _Lookup(Struct):
    code: int = 200
    location: list[_Location] = []


class _Measure(Struct):
    value: float


class _Condition(Struct):
    text: str = ""
    code: int = 0


class _Wind(Struct):
    speed: _Measure | None = None


class _Precipitation(Struct):
    probability: float | None = None


class _Now(Struct, rename="camel"):
    temperature: _Measure
    condition: _Condition
    feels_like: _Measure | None = None
    humidity: float | None = None
    wind: _Wind | None = None


class _HalfDay(Struct):
    condition: _Condition
    precipitation: _Precipitation | None = None


class _Day(Struct, rename="camel"):
    forecast_start_time: str
    temperature_min: _Measure
    temperature_max: _Measure
    daytime: _HalfDay
    nighttime: _HalfDay | None = None


class _Daily(Struct):
    days: list[_Day]


def is_configured(settings: Settings) -> bool:
    return bool(settings.services.qweather and (_signs(settings.weather) or find_key(KEY_VARIABLE, settings)))


def report(settings: Settings, place: str, days: int) -> Report:
    if not is_configured(settings):
        raise MissingSetup(say("weather.qweather_setup", variable=KEY_VARIABLE))
    found = _locate(settings, place)
    where = f"{found.lat:.2f}/{found.lon:.2f}"
    now = _get(settings, f"/weather/v1/current/{where}", _Now)
    daily = _get(settings, f"/weather/v1/daily/{where}", _Daily, days=min(days, _FORECAST_DAYS), localTime="true")
    current = Current(
        now.condition.text,
        now.temperature.value,
        now.feels_like.value if now.feels_like else None,
        None if now.humidity is None else 100 * now.humidity,
        now.wind.speed.value * _KMH_PER_METRE_A_SECOND if now.wind and now.wind.speed else None,
    )
    return Report(place_label(found.name, found.adm1, found.country), current, list(map(_day, daily.days)), CREDIT)


def _locate(settings: Settings, place: str) -> _Location:
    town, _, region = (part.strip() for part in place.replace("，", ",").partition(","))
    within = {"range": country.lower()} if (country := country_code(region)) else {"adm": region or None}
    try:
        lookup = _get(settings, "/geo/v2/city/lookup", _Lookup, location=town, **within)
    except Rejected as error:
        if error.status != 400:
            raise
        lookup = _Lookup()
    if lookup.code not in (200, 204, 404):  # An older style of reply has its status in the body.
        raise failure_for(_NAME, lookup.code, "-")
    if not lookup.location:
        raise BadArguments(say("weather.no_place", name=place))
    return lookup.location[0]


def _day(day: _Day) -> Day:
    halves = [half for half in (day.daytime, day.nighttime) if half]
    chances = [half.precipitation.probability for half in halves if half.precipitation]
    return Day(
        datetime.fromisoformat(day.forecast_start_time).date(),
        say("weather.then").join(dict.fromkeys(half.condition.text for half in halves)),
        day.temperature_min.value,
        day.temperature_max.value,
        any(half.condition.code in _WET_CODES for half in halves),
        max((100 * chance for chance in chances if chance is not None), default=None),
    )


def _get[T](settings: Settings, path: str, shape: type[T], **parameters: object) -> T:
    host = settings.services.qweather
    root = host if "://" in host else f"https://{host}"
    if _signs(settings.weather):  # The two ways may not be used together.
        headers = {"Authorization": f"Bearer {_token(settings.weather)}"}
    else:
        headers = {"X-QW-Api-Key": find_key(KEY_VARIABLE, settings)}
    return fetch_json(_NAME, root, path, shape, params={"lang": language(), **parameters}, headers=headers)


def _signs(account: Weather) -> bool:
    return bool(account.qweather_private_key and account.qweather_credential and account.qweather_project)


def _token(account: Weather) -> str:
    import jwt

    file = config_folder() / Path(account.qweather_private_key).expanduser()
    issued = int(time.time()) - _CLOCK_SLACK_SECONDS
    claims = {"sub": account.qweather_project, "iat": issued, "exp": issued + _TOKEN_SECONDS}
    if account.qweather_developer:
        claims["iss"] = account.qweather_developer
    try:
        key = jwt.Key.load(file.read_bytes(), "EdDSA")
        return jwt.encode(claims, key, "EdDSA", {"kid": account.qweather_credential, "typ": None})
    except OSError, ValueError, TypeError, AttributeError, jwt.PyJWTError:
        raise MissingSetup(say("weather.qweather_bad_key", path=file)) from None
