"""QWeather's city lookup, present weather and forecast, for Beijing alone."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from tests.fakes.server import Response

KEY = "dummy-qweather-key"


def handle(received):
    return weather(received) if received.headers.get("x-qw-api-key") == KEY else _problem(401, "Unauthorized")


def weather(received):
    if received.path == "/geo/v2/city/lookup":
        if received.query["location"] not in ("北京", "Beijing"):
            return _problem(400, "No Such Location")
        place = {"name": "北京", "id": "101010100", "lat": "39.90499", "lon": "116.40529", "adm1": "北京市"}
        return {"code": "200", "location": [place | {"country": "中国", "tz": "Asia/Shanghai"}]}
    if received.path == "/weather/v1/current/39.90/116.41":
        wind = {"speed": {"value": 5, "unit": "m/s"}}
        return {"condition": {"text": "晴", "code": "100"}, "temperature": _degrees(2), "humidity": 0.35, "wind": wind}
    if received.path == "/weather/v1/daily/39.90/116.41":
        midnight = datetime.now(ZoneInfo("Asia/Shanghai")).replace(hour=0, minute=0, second=0, microsecond=0)
        start = midnight if received.query.get("localTime") == "true" else midnight.astimezone(ZoneInfo("UTC"))
        return {"days": [_day(start + timedelta(step)) for step in range(int(received.query.get("days", 7)))]}
    return _problem(404, "Not Found")


def _day(start):
    return {
        "forecastStartTime": start.isoformat(timespec="minutes"),
        "temperatureMin": _degrees(-3),
        "temperatureMax": _degrees(5),
        "daytime": {"condition": {"text": "晴", "code": "100"}, "precipitation": {"probability": 0.1}},
        "nighttime": {"condition": {"text": "小雨", "code": "305"}, "precipitation": {"probability": 0.7}},
    }


def _degrees(value):
    return {"value": value, "unit": "°C"}


def _problem(status, title):
    return Response({"error": {"status": status, "title": title}}, status, {"Content-Type": "application/problem+json"})
