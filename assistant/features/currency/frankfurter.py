"""Daily reference exchange rates from Frankfurter."""

import datetime
from typing import Annotated

from msgspec import Meta, Struct

from assistant.config.settings import Settings
from assistant.errors import BadArguments
from assistant.phrases import say
from assistant.system.http import Rejected, get_json

CREDIT = "Frankfurter (https://frankfurter.dev)"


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
