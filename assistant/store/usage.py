"""Tokens spent, by day, model and purpose. It holds no text."""

from datetime import date

from msgspec import Struct

from assistant.core.model import Usage
from assistant.store.database import query, transaction


class Spending(Struct, frozen=True):
    model: str
    purpose: str
    requests: int
    input_tokens: int
    output_tokens: int


def add(model: str, purpose: str, usage: Usage) -> None:
    with transaction() as db:
        db.execute(
            "INSERT INTO usage VALUES (?, ?, ?, 1, ?, ?) ON CONFLICT DO UPDATE SET requests = requests + 1,"
            " input_tokens = input_tokens + excluded.input_tokens,"
            " output_tokens = output_tokens + excluded.output_tokens",
            (date.today().isoformat(), model, purpose, usage.input_tokens, usage.output_tokens),
        )


def since(day: date) -> list[Spending]:
    rows = query(
        "SELECT model, purpose, sum(requests), sum(input_tokens), sum(output_tokens) FROM usage"
        " WHERE day >= ? GROUP BY model, purpose",
        (day.isoformat(),),
    )
    return [Spending(*row) for row in rows]
