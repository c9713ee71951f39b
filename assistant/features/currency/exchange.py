"""Currencies by their names, and an amount in another one at Frankfurter's daily reference rate."""

import datetime
import math
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cache
from typing import Annotated

from babel import Locale
from babel.core import get_global
from babel.numbers import get_currency_name, get_currency_precision
from msgspec import Meta, Struct

from assistant.config.settings import Settings
from assistant.core.messages import Result
from assistant.errors import BadArguments
from assistant.phrases import language, say
from assistant.text.dates.written_out import spell_day
from assistant.text.numerals import with_digits
from assistant.text.places import country_code, country_of_zone, folded

CREDIT = "Frankfurter (https://frankfurter.dev)"
_LARGEST = 1e18
_THOUSANDS_MARK = re.compile(r"(?<=\d)[,\s'’](?=\d{3}(?!\d))")
# What a shared or informal name means on its own.
_USUAL = {
    "USD": "$,us$,dollar,buck,american,us,usa,america,united states dollar,american dollar,美金,美刀,刀",
    "EUR": "€,europe,european,eurozone,欧",
    "GBP": "£,pound,sterling,pound sterling,quid,english,english pound,镑",
    "JPY": "¥,yen,日币,円",
    "CNY": "rmb,yuan,renminbi,kuai,元,块,块钱",
    "CAD": "c$,ca$,加元,加币",
    "AUD": "a$,au$,aussie,aussie dollar,澳元,澳币",
    "NZD": "nz$,kiwi,纽币,新西兰币",
    "HKD": "hk$,港币",
    "TWD": "nt$,台币,taiwan dollar,taiwanese,taiwanese dollar",
    "SGD": "s$,新币,新元",
    "INR": "₹,rupee,卢比",
    "KRW": "₩,won,korean,korean won,韩币",
    "CHF": "franc,瑞郎",
    "RUB": "₽,ruble,rouble,卢布",
    "TRY": "₺,lira",
    "BRL": "r$,reais",
}
_FILLER = re.compile(r"\b(?:the|money|currency|cash|in|of)\b|的?(?:货币|钱)$(?<!块钱)")


class UnknownCurrency(BadArguments):
    pass


class Rate(Struct, frozen=True):
    date: datetime.date
    rate: Annotated[float, Meta(gt=0)]


def exchange_rate(settings: Settings, source: str, target: str) -> Rate:
    """How much of `target` one of `source` buys. Both are ISO 4217 codes."""
    from assistant.system.http import Rejected, fetch_json  # Most who import this module want only a currency's code.

    try:
        return fetch_json("Frankfurter", settings.services.frankfurter, f"/v2/rate/{source}/{target}", Rate)
    except Rejected as error:
        if error.status in (404, 422):
            raise BadArguments(say("currency.no_rate", source=source, target=target)) from None
        raise


def exchanged(settings: Settings, source: str, target: str, amount: float) -> tuple[Result, str]:
    """The sentence, and the figure in it. `source` may hold the amount, as in "$100"."""
    source = _THOUSANDS_MARK.sub("", with_digits(source))
    if figures := re.findall(r"\d+(?:\.\d+)?", source):
        if amount not in (1, float(figures[-1])):
            raise BadArguments(say("currency.bad_amount"))
        before, _, after = source.rpartition(figures[-1])
        source, amount = f"{before.removeprefix('1 ')} {after}", float(figures[-1])  # The calculator gives "1 $100".
    if not (math.isfinite(amount) and abs(amount) < _LARGEST):
        raise BadArguments(say("currency.bad_amount"))
    own = own_currency(settings)
    base = currency_code(source, own=own)
    quote = currency_code(target, own=own) if target.strip() else own
    if (quote == base and not target.strip()) or not quote:
        raise BadArguments(say("currency.to_what", source=base))
    if quote == base:  # A Canadian's "dollars to CAD" can only mean the other dollar.
        base, quote = currency_code(source, other_than=base), currency_code(target, other_than=base)
    found = exchange_rate(settings, base, quote)
    given, rate = Decimal(str(amount)), Decimal(str(found.rate))
    got = _rounded(given * rate, quote)
    sentence = say(
        "currency.exchanged",
        given=_money(f"{given.normalize():f}", base),
        got=_money(got, quote),
        rate=f"1 {base} = {rate.normalize():f} {quote}",
        day=spell_day(found.date),
        credit=CREDIT,
    )
    return Result(sentence, final=True, credit=CREDIT), got


def own_currency(settings: Settings) -> str:
    """The setting, else the currency of the time zone's country, else ""."""
    return currency_code(settings.currency) if settings.currency else currency_of(country_of_zone(str(settings.zone())))


def currency_code(words: str, *, own: str = "", other_than: str = "") -> str:
    """`own` is the user's currency, which is what they mean by a name that it shares, such as "dollars"."""
    if words.strip().upper() in _in_use():
        return words.strip().upper()
    name = " ".join(_FILLER.sub("", folded(words)).split())
    if name == "¥" and other_than != "CNY" and (own == "CNY" or (language() == "zh" and own != "JPY")):
        return "CNY"  # The yuan shares the yen's sign.
    spellings = (name, name.removesuffix("s"))
    sharing = sorted({code for each in spellings for code in _by_name().get("dollar" if each == "$" else each, ())})
    if own in sharing:
        return own
    if usual := [code for code, names in _USUAL.items() if set(spellings) & set(names.split(","))]:
        return usual[0]
    if len(sharing) == 1:
        return sharing[0]
    if code := _by_country(name):
        return code
    if sharing:
        raise BadArguments(say("currency.which", name=words, codes=", ".join(sharing)))
    raise UnknownCurrency(say("currency.unknown", name=words))


def currency_of(country: str) -> str:
    """The currency of the country with that ISO 3166 code, or ""."""
    entries = get_global("territory_currencies").get(country, ())
    return next((code for code, _, end, tender in entries if tender and end is None), "")


def _rounded(amount: Decimal, code: str) -> str:
    """To the currency's smallest coin, unless that would hide most of a small amount."""
    if 0 < abs(amount) < 1:
        return f"{Context(prec=4).normalize(amount):f}"
    places = get_currency_precision(code) if abs(amount) >= 1000 else 2
    return f"{amount.quantize(Decimal(10) ** -places, ROUND_HALF_UP):f}"


def _money(figure: str, code: str) -> str:
    name = get_currency_name(code, Decimal(figure), language())
    return say("currency.money", figure=figure, name=name)


def _by_country(name: str) -> str:
    """For "Japan", and for "Mexico pesos" where the last word fits too."""
    if code := currency_of(country_code(name)):
        return code
    country, _, unit = name.rpartition(" ")
    code = currency_of(country_code(country)) if country else ""
    return code if code in _by_name().get(unit.removesuffix("s"), ()) else ""


@cache
def _in_use() -> frozenset[str]:
    return frozenset(filter(None, map(currency_of, get_global("territory_currencies")))) | {"CNH", "XAU", "XAG"}


@cache
def _by_name() -> dict[str, set[str]]:
    """Each currency under its full names, and under both halves of "Canadian dollars"."""
    codes: dict[str, set[str]] = {}
    for code in _in_use() - {"CNH"}:
        names = [folded(get_currency_name(code, count, Locale("en"))) for count in (1, 2)]
        halves = [half for name in names for half in name.rsplit(" ", 1)]
        for name in (*names, *halves, get_currency_name(code, locale=Locale("zh"))):
            codes.setdefault(name, set()).add(code)
    return codes
