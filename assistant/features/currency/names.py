"""From "dollars", "€", "Canadian money" or "日元" to an ISO 4217 code."""

import re
from functools import cache

from babel import Locale
from babel.core import get_global

from assistant.errors import BadArguments
from assistant.phrases import say
from assistant.text.places.countries import country_code, folded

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


def currency_code(words: str, *, own: str = "") -> str:
    """`own` is the user's currency, which is what they mean by a name that it shares, such as "dollars"."""
    if words.strip().upper() in _in_use():
        return words.strip().upper()
    name = " ".join(_FILLER.sub("", folded(words)).split())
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
    from babel.numbers import get_currency_name

    codes: dict[str, set[str]] = {}
    for code in _in_use() - {"CNH"}:
        names = [folded(get_currency_name(code, count, Locale("en"))) for count in (1, 2)]
        halves = [half for name in names for half in name.rsplit(" ", 1)]
        for name in (*names, *halves, get_currency_name(code, locale=Locale("zh"))):
            codes.setdefault(name, set()).add(code)
    return codes
