"""The `delegate` tool."""

from typing import Annotated

from assistant.core.messages import Result
from assistant.core.tool import tool
from assistant.core.turn import Turn


@tool(changes=True)
def delegate(
    turn: Turn,
    task: Annotated[str, "the whole task"],
    specialists: Annotated[tuple[str, ...], "names, if the user chose"] = (),
) -> Result:
    """Hand a task to specialists (researcher, coder, analyst, writer, reviewer) if it is large or the user asks
    for one. They see the last exchange.
    """
    from assistant.features.specialists.team import hand_over

    return hand_over(turn, task, specialists)
