"""The `decide` tool."""

from typing import Annotated

from assistant.core.messages import Result
from assistant.core.tool import tool
from assistant.core.turn import Turn


@tool(changes=True)
def decide(
    turn: Turn,
    question: str,
    options: Annotated[list[str], "the options, with any figures"],
    criteria: Annotated[tuple[str, ...], "NAME or NAME=WEIGHT"] = (),
    constraints: tuple[str, ...] = (),
) -> Result:
    """Weigh options against each other and recommend one."""
    from assistant.features.decisions.table import as_markdown, as_text
    from assistant.features.decisions.weighing import Dilemma, weigh

    # The user's own words hold the figures and wishes that a retelling drops.
    context = turn.request[:2000]
    decision = weigh(turn, Dilemma(question, options, criteria, constraints, context))
    return Result(as_text(decision), as_markdown(decision), final=True)
