"""Outside services that have failed since they last worked. It holds no text of the user's."""

import time

from msgspec import Struct

from assistant.errors import Kind
from assistant.store.database import execute, query


class Outage(Struct, frozen=True):
    service: str
    kind: Kind
    failures: int


def add(service: str, kind: Kind) -> None:
    execute(
        "INSERT INTO outages VALUES (?, ?, 1, ?) ON CONFLICT DO UPDATE"
        " SET kind = excluded.kind, failures = failures + 1, updated = excluded.updated",
        (service, kind, time.time()),
    )


def end(service: str) -> None:
    execute("DELETE FROM outages WHERE service = ?", (service,))


def since(moment: float) -> list[Outage]:
    return [Outage(*row) for row in query("SELECT service, kind, failures FROM outages WHERE updated > ?", (moment,))]
