"""The `calculate` tool."""

from typing import Annotated

from assistant.core.messages import Result
from assistant.core.tool import tool
from assistant.core.turn import Turn


@tool
def calculate(turn: Turn, expression: Annotated[str, "the sum, conversion or date question"]) -> Result:
    """Exact arithmetic, percentages, unit conversion and date arithmetic."""
    from assistant.features.calculator.questions import answer

    return answer(expression, turn)
