"""The `calculate` tool."""

from typing import Annotated

from assistant.core.messages import Result
from assistant.core.tool import tool
from assistant.core.turn import Turn


@tool
def calculate(turn: Turn, expression: Annotated[str, "what to work out"]) -> Result:
    """Exact arithmetic, unit conversion and dates. For several steps, give lines of `name = expression`."""
    from assistant.features.calculator.questions import answer

    return answer(expression, turn)
