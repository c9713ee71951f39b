from typing import Annotated

from assistant.core.messages import Result
from assistant.core.tool import tool
from assistant.core.turn import Turn


@tool(changes=True)
def plan(turn: Turn, goal: Annotated[str, "the whole goal, with its dates, budget and needs"]) -> Result:
    """Make and save a step-by-step plan for a trip or project."""
    from assistant.features.plans.planner import plan_in_chat

    return plan_in_chat(turn, goal)
