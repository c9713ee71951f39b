"""Tokens spent, by day, model and purpose. It holds no text."""

from datetime import date

from msgspec import Struct

from assistant.core.model import Usage
from assistant.store.database import execute, query


class Spending(Struct, frozen=True):
    model: str
    purpose: str
    requests: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cost: float | None
    priced_requests: int
    """How many of the requests `cost` covers."""


def add(model: str, purpose: str, usage: Usage) -> None:
    counts = (usage.input_tokens, usage.output_tokens, usage.cached_tokens, usage.cost, usage.cost is not None)
    execute(
        "INSERT INTO usage VALUES (?, ?, ?, 1, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET requests = requests + 1,"
        " input_tokens = input_tokens + excluded.input_tokens,"
        " output_tokens = output_tokens + excluded.output_tokens,"
        " cached_tokens = cached_tokens + excluded.cached_tokens,"
        " cost = coalesce(cost + excluded.cost, cost, excluded.cost),"
        " priced_requests = priced_requests + excluded.priced_requests",
        (date.today().isoformat(), model, purpose, *counts),
    )


def since(day: date) -> list[Spending]:
    rows = query(
        "SELECT model, purpose, sum(requests), sum(input_tokens), sum(cached_tokens), sum(output_tokens), sum(cost),"
        " sum(priced_requests) FROM usage WHERE day >= ? GROUP BY model, purpose",
        (day.isoformat(),),
    )
    return [Spending(*row) for row in rows]
