"""The `decide` tool."""

from typing import Annotated

from assistant.core.messages import Result
from assistant.core.tool import tool
from assistant.core.turn import Turn


@tool(changes=True)
def decide(
    turn: Turn,
    question: str,
    options: Annotated[list[str], "each with all its figures"],
    criteria: Annotated[tuple[str, ...], "NAME or NAME=WEIGHT"] = (),
    constraints: tuple[str, ...] = (),
) -> Result:
    """Weigh options against each other and recommend one."""
    from assistant.features.decisions.weighing import Dilemma, as_markdown, as_text, weigh

    decision = weigh(turn, Dilemma(question, options, criteria, constraints))
    return Result(as_text(decision), as_markdown(decision), final=True)
