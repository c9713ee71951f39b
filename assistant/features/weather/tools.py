"""The `weather` tool."""

from typing import Annotated

from assistant.core.messages import Result
from assistant.core.tool import Stated, tool
from assistant.core.turn import Turn


@tool
def weather(
    turn: Turn,
    place: Annotated[str, Stated("the city; empty for here or home")] = "",
    when: Annotated[str, Stated("the day or days")] = "",
) -> Result:
    """Weather now or forecast."""
    from assistant.features.weather.outlook import outlook

    return outlook(turn, place.strip(), when.strip())
