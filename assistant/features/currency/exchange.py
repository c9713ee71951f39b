"""An amount of money in another currency, at Frankfurter's daily reference rate."""

import datetime
import math
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Annotated

from babel.numbers import get_currency_name, get_currency_precision
from msgspec import Meta, Struct

from assistant.config.settings import Settings
from assistant.core.messages import Result
from assistant.errors import BadArguments
from assistant.features.currency.names import currency_code, currency_of
from assistant.phrases import language, say
from assistant.system.http import Rejected, get_json
from assistant.text.dates.written_out import spell_day
from assistant.text.numerals import with_digits
from assistant.text.places.countries import country_of_zone

CREDIT = "Frankfurter (https://frankfurter.dev)"
_LARGEST = 1e18


class Rate(Struct, frozen=True):
    date: datetime.date
    rate: Annotated[float, Meta(gt=0)]


def exchange_rate(settings: Settings, source: str, target: str) -> Rate:
    """How much of `target` one of `source` buys. Both are ISO 4217 codes."""
    url = f"{settings.services.frankfurter.rstrip('/')}/v2/rate/{source}/{target}"
    try:
        rate: Rate = get_json("Frankfurter", url, shape=Rate)
    except Rejected as error:
        if error.status in (404, 422):
            raise BadArguments(say("currency.no_rate", source=source, target=target)) from None
        raise
    return rate


def exchanged(settings: Settings, source: str, target: str, amount: float) -> tuple[Result, str]:
    """The sentence, and the figure in it. `source` may hold the amount, as in "$100"."""
    source = re.sub(r"(?<=\d),(?=\d{3}\b)", "", with_digits(source))
    if figures := re.findall(r"\d+(?:\.\d+)?", source):
        if amount not in (1, float(figures[-1])):
            raise BadArguments(say("currency.bad_amount"))
        source, amount = source.replace(figures[-1], " ", 1).removeprefix("1 "), float(figures[-1])
    if not (math.isfinite(amount) and abs(amount) < _LARGEST):
        raise BadArguments(say("currency.bad_amount"))
    own = own_currency(settings)
    base = currency_code(source, own=own)
    quote = currency_code(target, own=own) if target.strip() else own
    if (quote == base and not target.strip()) or not quote:
        raise BadArguments(say("currency.to_what", source=base))
    if quote == base:  # A Canadian's "dollars to CAD" can only mean the other dollar.
        base, quote = currency_code(source), currency_code(target)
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


def _rounded(amount: Decimal, code: str) -> str:
    """To the currency's smallest coin, unless that would hide most of a small amount."""
    if 0 < abs(amount) < 1:
        return f"{Context(prec=4).normalize(amount):f}"
    places = get_currency_precision(code) if abs(amount) >= 1000 else 2
    return f"{amount.quantize(Decimal(10) ** -places, ROUND_HALF_UP):f}"


def _money(figure: str, code: str) -> str:
    name = get_currency_name(code, Decimal(figure), language())
    return say("currency.money", figure=figure, name=name)
