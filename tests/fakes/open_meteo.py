"""Open-Meteo's geocoding, forecast and archive. The places are real; the weather is made up from place and date."""

import math
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from tests.fakes.server import Response

# Name, Chinese name, region, country, code, latitude, longitude, zone, population in thousands.
_TABLE = """
Tokyo|东京|Tokyo|Japan|JP|35.69|139.69|Asia/Tokyo|9733
Kyoto|京都|Kyoto|Japan|JP|35.02|135.75|Asia/Tokyo|1460
Osaka|大阪|Osaka|Japan|JP|34.69|135.50|Asia/Tokyo|2750
Beijing|北京市|Beijing|China|CN|39.91|116.40|Asia/Shanghai|18960
Beijing Cun|北京|Chongqing|China|CN|30.73|108.67|Asia/Shanghai|0
Shanghai|上海|Shanghai|China|CN|31.22|121.46|Asia/Shanghai|24870
Hangzhou|杭州|Zhejiang|China|CN|30.29|120.16|Asia/Shanghai|9236
Chengdu|成都|Sichuan|China|CN|30.67|104.07|Asia/Shanghai|13568
Shenzhen|深圳|Guangdong|China|CN|22.55|114.07|Asia/Shanghai|17494
Seoul|首尔|Seoul|South Korea|KR|37.57|126.98|Asia/Seoul|10349
Bangkok|曼谷|Bangkok|Thailand|TH|13.75|100.50|Asia/Bangkok|5104
Singapore|新加坡||Singapore|SG|1.29|103.85|Asia/Singapore|5638
Mumbai|孟买|Maharashtra|India|IN|19.07|72.88|Asia/Kolkata|12692
Dubai|迪拜|Dubai|United Arab Emirates|AE|25.08|55.31|Asia/Dubai|3790
Sydney|悉尼|New South Wales|Australia|AU|-33.87|151.21|Australia/Sydney|5231
Auckland|奥克兰|Auckland|New Zealand|NZ|-36.85|174.76|Pacific/Auckland|1547
London|伦敦|England|United Kingdom|GB|51.51|-0.13|Europe/London|8962
London|伦敦|Ontario|Canada|CA|42.98|-81.23|America/Toronto|422
Paris|巴黎|Île-de-France|France|FR|48.85|2.35|Europe/Paris|2139
Paris|巴黎|Texas|United States|US|33.66|-95.56|America/Chicago|25
Berlin|柏林|Berlin|Germany|DE|52.52|13.41|Europe/Berlin|3426
Rome|罗马|Lazio|Italy|IT|41.89|12.51|Europe/Rome|2319
Madrid|马德里|Madrid|Spain|ES|40.42|-3.70|Europe/Madrid|3256
Barcelona|巴塞罗那|Catalonia|Spain|ES|41.39|2.16|Europe/Madrid|1620
Lisbon|里斯本|Lisbon|Portugal|PT|38.73|-9.15|Europe/Lisbon|518
Amsterdam|阿姆斯特丹|North Holland|The Netherlands|NL|52.37|4.89|Europe/Amsterdam|742
Oslo|奥斯陆|Oslo|Norway|NO|59.91|10.75|Europe/Oslo|1083
Bergen|卑尔根|Vestland|Norway|NO|60.39|5.32|Europe/Oslo|286
Cairo|开罗|Cairo|Egypt|EG|30.06|31.25|Africa/Cairo|9607
Nairobi|内罗毕|Nairobi|Kenya|KE|-1.28|36.82|Africa/Nairobi|4397
New York|纽约|New York|United States|US|40.71|-74.01|America/New_York|8804
Boston|波士顿|Massachusetts|United States|US|42.36|-71.06|America/New_York|676
Miami|迈阿密|Florida|United States|US|25.77|-80.19|America/New_York|442
Chicago|芝加哥|Illinois|United States|US|41.85|-87.65|America/Chicago|2746
Seattle|西雅图|Washington|United States|US|47.61|-122.33|America/Los_Angeles|737
San Francisco|旧金山|California|United States|US|37.77|-122.42|America/Los_Angeles|865
Toronto|多伦多|Ontario|Canada|CA|43.70|-79.42|America/Toronto|2794
Mexico City|墨西哥城|Mexico City|Mexico|MX|19.43|-99.13|America/Mexico_City|12294
Lima|利马|Lima|Peru|PE|-12.04|-77.03|America/Lima|7737
"""
_PLACES = [line.split("|") for line in _TABLE.strip().splitlines()]
_CODES = (0, 2, 61, 3, 1, 80, 0)


def handle(received):
    route = {"/v1/search": _search, "/v1/forecast": _forecast, "/v1/archive": _archive}.get(received.path)
    return route(received.query) if route else Response({"error": True, "reason": "Not Found"}, 404)


def weather_on(day, latitude):
    """A seasonal curve, with rain on two days in seven."""
    season = -math.cos((day.timetuple().tm_yday - 15) / 365 * 2 * math.pi) * latitude / 4
    middle, code = 30 - 0.4 * abs(latitude) + season, _CODES[(day.toordinal() + int(latitude)) % 7]
    return {
        "weather_code": code,
        "temperature_2m_min": round(middle - 4, 1),
        "temperature_2m_max": round(middle + 4, 1),
        "precipitation_sum": 6.5 if code > 50 else 0.0,
        "precipitation_probability_max": 80 if code > 50 else 5,
    }


def _search(query):
    wanted, _, qualifier = (part.strip().lower() for part in query["name"].partition(","))
    results = []
    for name, chinese, region, country, code, latitude, longitude, zone, thousands in _PLACES:
        names = [name.lower(), *([chinese] if query.get("language") == "zh" else [])]
        matches = wanted in names or (len(wanted) > 2 and any(each.startswith(wanted) for each in names))
        if matches and qualifier in ("", region.lower(), country.lower(), code.lower()):
            place = {
                "name": chinese if query.get("language") == "zh" else name,
                "latitude": float(latitude),
                "longitude": float(longitude),
                "timezone": zone,
                "admin1": region,
                "country": country,
                "country_code": code,
                "population": 1000 * int(thousands),
            }
            results.append({field: value for field, value in place.items() if value})
    return {"generationtime_ms": 0.4} | ({"results": results} if results else {})


def _forecast(query):
    zone = next(place[7] for place in _PLACES if float(place[5]) == float(query["latitude"]))
    now = datetime.now(ZoneInfo(zone if query.get("timezone") == "auto" else query.get("timezone", "GMT")))
    if (count := int(query.get("forecast_days", 7))) > 16:
        return Response({"error": True, "reason": "Forecast days is invalid. Allowed range 0 to 16."}, 400)
    today = weather_on(now.date(), float(query["latitude"]))
    current = {
        "time": f"{now:%Y-%m-%dT%H:%M}",
        "temperature_2m": round(today["temperature_2m_max"] - 2, 1),
        "apparent_temperature": round(today["temperature_2m_max"] - 4, 1),
        "relative_humidity_2m": 64,
        "wind_speed_10m": 16.1,
        "weather_code": today["weather_code"],
    }
    return {"timezone": str(now.tzinfo), "current": current, "daily": _daily(query, now.date(), count)}


def _archive(query):
    first, last = date.fromisoformat(query["start_date"]), date.fromisoformat(query["end_date"])
    if last >= date.today():
        return Response({"error": True, "reason": "Parameter 'end_date' is out of allowed range"}, 400)
    if "probability" in query["daily"]:
        return Response({"error": True, "reason": "Cannot initialize variable from invalid String value"}, 400)
    return {"daily": _daily(query, first, (last - first).days + 1)}


def _daily(query, first, count):
    days = [first + timedelta(step) for step in range(count)]
    weather = [weather_on(day, float(query["latitude"])) for day in days]
    return {"time": list(map(str, days))} | {
        name: [each[name] for each in weather] for name in query["daily"].split(",")
    }
