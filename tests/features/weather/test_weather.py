from datetime import date

import jwt
import pytest
import time_machine
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from assistant.config.file import load_settings, save_settings
from assistant.core.messages import ToolCall
from assistant.core.recovery import execute
from assistant.errors import BadArguments, Failure, MissingSetup, Passing
from assistant.features.weather.outlook import day_line
from assistant.features.weather.tools import weather
from assistant.phrases import use_language
from tests.fakes import juhe, open_meteo, qweather
from tests.fakes.server import Response


@pytest.fixture
def server(serve):
    started = serve(open_meteo.handle)
    services = {f"services.open_meteo_{name}": started.url for name in ("geocoding", "forecast", "archive")}
    save_settings({"timezone": "UTC", **services})
    return started


@pytest.fixture
def ask(make_turn, server):
    with time_machine.travel("2027-01-06T20:00:00+00:00"):  # A Wednesday, and already Thursday in Asia.
        yield lambda place="", when="": weather.run(make_turn(), {"place": place, "when": when})


@pytest.fixture
def keyed(serve, monkeypatch):
    def choose(name, fake, handle=None):
        monkeypatch.setenv(f"{name.upper()}_API_KEY", fake.KEY)
        save_settings({"weather.service": name, f"services.{name}": serve(handle or fake.handle).url})
        use_language("zh")

    return choose


def test_gives_the_present_a_forecast_the_place_and_the_credit(ask):
    result, made_up = ask("Oslo"), open_meteo.weather_on(date(2027, 1, 6), 59.91)
    assert result.text.startswith("Now in Oslo, Norway: ")
    assert f"{made_up['temperature_2m_min']:g}°C to {made_up['temperature_2m_max']:g}°C" in result.text
    assert "Tomorrow, Thursday 7 January" in result.text
    assert result.text.endswith("(https://open-meteo.com/)")
    assert result.final


@pytest.mark.parametrize(
    ("place", "resolved"),
    [
        ("Paris", "Paris, Île-de-France, France"),
        ("Paris, Texas", "Paris, Texas, United States"),
        ("Paris，Texas", "Paris, Texas, United States"),
        ("paris texas", "Paris, Texas, United States"),
        ("London, UK", "London, England"),
        ("北京", "北京市, Beijing"),
        ("上海市", "上海, Shanghai"),
    ],
)
def test_resolves_the_place(ask, place, resolved):
    assert f"Now in {resolved}" in ask(place).text


def test_a_period_gets_just_its_days(ask):
    lines = [line.partition(":")[0] for line in ask("Oslo", "this weekend").text.splitlines() if line.startswith("-")]
    assert lines == ["- Saturday 9 January", "- Sunday 10 January"]


@pytest.mark.parametrize(
    ("when", "count"), [("4 days", 4), ("the week", 7), ("the rest of the week", 5), ("later today", 1)]
)
def test_a_loose_period_starts_today(ask, when, count):
    text = ask("Oslo", when).text
    assert ("- Today" in text, text.count("\n- ")) == (True, count)


def test_tomorrow_is_the_places_own(ask):
    assert "Tomorrow, Friday 8 January" in ask("Tokyo", "tomorrow").text


@pytest.mark.parametrize("day", range(7, 14))
def test_advises_an_umbrella_exactly_when_rain_is_likely(ask, day):
    wet = open_meteo.weather_on(date(2027, 1, day), 59.91)["precipitation_probability_max"] > 50
    assert ("Take an umbrella" if wet else "should not need an umbrella") in ask("Oslo", f"January {day}").text


def test_follows_the_units_and_the_home_city(ask):
    save_settings({"units": "imperial", "home_city": "Miami"})
    text = ask().text
    assert text.startswith("Now in Miami")
    assert f"{round(open_meteo.weather_on(date(2027, 1, 6), 25.77)['temperature_2m_max'] * 1.8 + 32)}°F" in text
    assert "wind 10 mph" in text


def test_asks_for_the_city_when_there_is_none(ask, server):
    assert ask().text == "Which city do you want the weather for?"
    assert server.received == []


@pytest.mark.parametrize("when", ["10 April", "December", "2029-02-28"])
def test_past_the_forecast_it_gives_what_is_typical(ask, when):
    assert "too far ahead for a forecast. In the last 5 years, Rome" in ask("Rome", when).text


@pytest.mark.parametrize(
    ("place", "when", "words"),
    [("Atlantis", "", "could not find"), ("Oslo", "yesterday", "is over"), ("Oslo", "whenever", "When do you mean")],
)
def test_says_what_it_cannot_use(ask, place, when, words):
    with pytest.raises(BadArguments, match=words):
        ask(place, when)


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        ({}, Failure, "has no forecast"),
        (
            {"daily": {"time": ["2027-01-06"], "temperature_2m_min": [None], "temperature_2m_max": []}},
            Failure,
            "no forecast",
        ),
        ("", Failure, "empty or unexpected"),
        (Response({"error": True, "reason": "Minutely limit"}, 429), Passing, "Minutely limit"),
    ],
)
def test_a_bad_reply_gives_no_figure(ask, serve, reply, kind, words):
    save_settings({"services.open_meteo_forecast": serve(lambda received: reply).url})
    with pytest.raises(kind, match=words):
        ask("Oslo")


def test_a_places_name_is_not_taken_for_markup(ask, serve):
    place = {"name": "[Oslo](x)", "latitude": 59.91, "longitude": 10.75}
    save_settings({"services.open_meteo_geocoding": serve(lambda received: {"results": [place]}).url})
    assert ask("Oslo").display.startswith(r"Now in \[Oslo\](x):")


def test_qweather(ask, keyed):
    keyed("qweather", qweather)
    text = ask("北京").text
    assert text.startswith("北京，北京市，中国现在：晴，2°C，湿度 35%，风速 18 km/h。")
    assert "今天 1月7日（星期四）：晴转小雨，-3°C 至 5°C，降水概率 70%" in text
    assert "今天需要带伞" in text
    assert "qweather.com" in text
    with pytest.raises(BadArguments, match="找不到"):
        ask("无此地")


@pytest.fixture
def signing(home):
    key = Ed25519PrivateKey.generate()
    (home / "qw.pem").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    (home / "public.pem").write_bytes(key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo))
    names = {"private_key": "qw.pem", "credential": "CRED1", "project": "PROJ1"}
    save_settings({f"weather.qweather_{name}": value for name, value in names.items()})
    return jwt.Key.load((home / "public.pem").read_bytes(), "EdDSA")


def test_qweather_gets_a_signed_token_in_place_of_the_key(ask, keyed, signing):
    seen = []
    keyed("qweather", qweather, lambda received: seen.append(received.headers) or qweather.weather(received))
    assert "qweather.com" in ask("北京").credit
    token = seen[0]["authorization"].removeprefix("Bearer ")
    claims = jwt.decode(token, signing, ["EdDSA"])
    assert jwt.get_unverified_header(token) == {"alg": "EdDSA", "kid": "CRED1"}
    assert (claims.keys(), claims["sub"]) == ({"sub", "iat", "exp"}, "PROJ1")
    assert claims["exp"] - claims["iat"] <= 86400
    assert "x-qw-api-key" not in seen[0]


@pytest.mark.parametrize("name", ["absent.pem", "public.pem", "config.toml"])
def test_a_file_that_is_no_private_key_is_named(ask, keyed, signing, name):
    keyed("qweather", qweather)
    save_settings({"weather.qweather_private_key": name, "services.open_meteo_forecast": ""})
    with pytest.raises(MissingSetup, match=name):
        ask("北京")


def test_a_day_at_home_in_one_line(ask):
    with pytest.raises(MissingSetup, match="home_city"):
        day_line(load_settings(), date(2027, 1, 8))
    save_settings({"home_city": "Oslo"})
    line, made_up = day_line(load_settings(), date(2027, 1, 8)), open_meteo.weather_on(date(2027, 1, 8), 59.91)
    assert line.text.startswith("Oslo, Norway: ")
    assert f"to {made_up['temperature_2m_max']:g}°C" in line.text
    assert "Open-Meteo" in line.credit


def test_juhe(ask, keyed):
    keyed("juhe", juhe)
    assert ask("北京市").text.startswith("北京现在：阴，-4°C。")
    assert "阴转小雪，-8°C 至 -1°C\n\n明天需要带伞" in ask("北京", "明天").text
    with pytest.raises(BadArguments, match="中国城市"):
        ask("Oslo")


@pytest.mark.parametrize("name", ["qweather", "juhe"])
def test_a_chosen_service_without_its_key_names_the_variable(ask, name):
    save_settings({"weather.service": name})
    with pytest.raises(MissingSetup, match=f"{name.upper()}_API_KEY"):
        ask("北京")


def test_another_service_stands_in_for_one_that_is_down(ask, keyed):
    keyed("qweather", qweather, lambda received: Response("", 503))
    assert "Open-Meteo" in ask("北京").credit


def test_a_key_that_the_service_echoes_is_not_shown(make_turn, keyed):
    keyed("juhe", juhe, lambda received: {"error_code": 10012, "reason": f"over quota: {juhe.KEY}"})
    result = execute(make_turn(tools=[weather]), ToolCall("weather", {"place": "北京"}))
    assert "over quota: [key]" in result.text
