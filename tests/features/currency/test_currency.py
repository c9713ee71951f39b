import pytest

from assistant.config.file import save_settings
from assistant.errors import BadArguments, Failure, Passing
from assistant.features.currency.exchange import currency_code, currency_of
from assistant.features.currency.tools import currency
from assistant.phrases import use_language
from tests.fakes import frankfurter
from tests.fakes.server import Response


@pytest.fixture
def exchange(make_turn, serve):
    save_settings({"timezone": "UTC", "services.frankfurter": serve(frankfurter.handle).url})
    return lambda source, target="", amount=1: currency.run(
        make_turn(), {"source": source, "target": target, "amount": amount}
    )


@pytest.mark.parametrize(
    ("words", "code"),
    [
        *(("usd", "USD"), ("dollars", "USD"), ("U.S. dollars", "USD"), ("€", "EUR"), ("Euros", "EUR")),
        *(("Canadian money", "CAD"), ("Mexico pesos", "MXN"), ("Swedish kronor", "SEK"), ("baht", "THB")),
        *(("Japan", "JPY"), ("the UK", "GBP"), ("人民币", "CNY"), ("美金", "USD"), ("泰铢", "THB"), ("日本", "JPY")),
    ],
)
def test_reads_a_currencys_name(words, code):
    assert currency_code(words) == code


def test_a_country_has_its_present_currency():
    assert [currency_of(country) for country in ("DE", "JP", "ZZ")] == ["EUR", "JPY", ""]


def test_gives_the_sum_the_rate_and_the_source(exchange):
    result = exchange("dollars", "Canadian money", 100)
    assert result.text.startswith("100 US dollars = 135.00 Canadian dollars.")
    assert "1 USD = 1.35 CAD" in result.text
    assert result.final
    assert result.credit in result.text


@pytest.mark.parametrize("source", ["$1,500", "1 500 $", "1\u202f500 dollars", "USD 1'500", "1,500美元", "1 $1500"])
def test_the_amount_may_come_with_the_currency(exchange, source):
    assert exchange(source, "yen").text.startswith("1500 US dollars = 225000 Japanese yen")


def test_a_small_amount_is_not_rounded_away(exchange):
    assert "= 0.0007407 US dollars" in exchange("won", "USD").text


def test_the_users_own_currency_is_the_default_and_claims_its_name(exchange):
    save_settings({"timezone": "America/Toronto"})
    assert "= 1.50 Canadian dollars" in exchange("euro").text
    assert exchange("dollars", "euros", 3).text.startswith("3 Canadian dollars")
    assert exchange("dollars", "CAD", 3).text.startswith("3 US dollars")


def test_answers_in_chinese(exchange):
    use_language("zh")
    assert exchange("美元", "人民币", 100).text.startswith("100 美元 = 720.00 人民币")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("pesos", "USD"), "Which country"),
        (("doubloons", "USD"), "do not know"),
        (("euros",), "Which currency"),
        (("USD", "VND"), "no rate"),
        (("$5", "EUR", 7), "amount"),
        (("USD", "EUR", 1e300), "amount"),
    ],
)
def test_asks_rather_than_guesses(exchange, arguments, words):
    with pytest.raises(BadArguments, match=words):
        exchange(*arguments)


@pytest.mark.parametrize(
    ("reply", "kind"), [({}, Failure), ({"date": "2027-01-01", "rate": 0}, Failure), (Response("", 503), Passing)]
)
def test_a_bad_reply_gives_no_figure(exchange, serve, reply, kind):
    save_settings({"services.frankfurter": serve(lambda received: reply).url})
    with pytest.raises(kind, match="Frankfurter"):
        exchange("USD", "EUR")


@pytest.mark.parametrize(
    ("spoken", "own", "source", "target", "rate"),
    [
        ("zh", "", "￥5000", "美元", "1 CNY"),
        ("en", "CNY", "¥", "USD", "1 CNY"),
        ("zh", "JPY", "¥", "美元", "1 JPY"),
        ("en", "", "¥", "USD", "1 JPY"),
        ("zh", "CNY", "¥", "人民币", "1 JPY"),
    ],
)
def test_the_yuan_shares_the_yens_sign(exchange, spoken, own, source, target, rate):
    use_language(spoken)
    save_settings({"currency": own})
    assert rate in exchange(source, target).text
