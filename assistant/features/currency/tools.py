"""The `currency` tool."""

from typing import Annotated

from assistant.core.messages import Result
from assistant.core.tool import Stated, tool
from assistant.core.turn import Turn


@tool
def currency(
    turn: Turn,
    source: Annotated[str, Stated("the currency to convert from")],
    target: Annotated[str, Stated("the currency to convert to")] = "",
    amount: Annotated[float, Stated("the amount")] = 1,
) -> Result:
    """Convert money at the latest exchange rate."""
    from assistant.features.currency.exchange import exchanged

    return exchanged(turn.settings, source, target, amount)[0]
