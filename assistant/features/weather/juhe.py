"""Weather in China from Juhe, which needs a key and speaks only Chinese."""

import datetime
import re

from msgspec import Struct

from assistant.config.keys import find_key
from assistant.config.settings import Settings
from assistant.errors import BadArguments, Failure, MissingSetup, Passing
from assistant.features.weather.report import Current, Day, Report
from assistant.phrases import say
from assistant.system.http import fetch_json

CREDIT = "聚合数据 Juhe (https://www.juhe.cn)"
KEY_VARIABLE = "JUHE_API_KEY"

_NAME = "Juhe"
_NO_PLACE = (207301, 207302)
_BAD_KEY = (10001, 10002, 10003, 10008, 10009)
_PASSING = (207303, 10014, 10020)
_FIGURE = re.compile(r"-?\d+(?:\.\d+)?")


class _Now(Struct):
    temperature: str = ""
    humidity: str = ""
    info: str = ""


class _Day(Struct):
    date: datetime.date
    temperature: str = ""
    weather: str = ""


class _Result(Struct):
    city: str = ""
    realtime: _Now | None = None
    future: list[_Day] = []


class _Reply(Struct):
    error_code: int
    reason: str = ""
    result: _Result | list[object] | None = None


def is_configured(settings: Settings) -> bool:
    return bool(find_key(KEY_VARIABLE, settings))


def report(settings: Settings, place: str, days: int) -> Report:
    """It always gives five days, however many are asked for."""
    if not is_configured(settings):
        raise MissingSetup(say("weather.juhe_setup", variable=KEY_VARIABLE))
    parameters = {"city": place.removesuffix("市"), "key": find_key(KEY_VARIABLE, settings)}
    reply = fetch_json(_NAME, settings.services.juhe, "/simpleWeather/query", _Reply, params=parameters)
    if reply.error_code in _NO_PLACE:
        raise BadArguments(say("weather.juhe_no_place", name=place))
    if reply.error_code in _BAD_KEY:
        raise MissingSetup(say("weather.juhe_setup", variable=KEY_VARIABLE))
    if reply.error_code:
        kind = Passing if reply.error_code in _PASSING else Failure
        raise kind(say("http.busy", service=_NAME, status=reply.error_code, reason=reply.reason[:200]))
    result = reply.result if isinstance(reply.result, _Result) else _Result()
    forecast = [
        Day(day.date, day.weather, min(figures), max(figures), wet=bool(re.search("[雨雪雹]", day.weather)))
        for day in result.future
        if (figures := _figures(day.temperature))
    ]
    return Report(result.city or place, _current(result.realtime or _Now()), forecast, CREDIT)


def _current(now: _Now) -> Current | None:
    temperature, humidity = (next(iter(_figures(text)), None) for text in (now.temperature, now.humidity))
    return None if temperature is None else Current(now.info, temperature, humidity=humidity)


def _figures(text: str) -> list[float]:
    return [float(figure) for figure in _FIGURE.findall(text)]
