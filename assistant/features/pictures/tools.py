"""Drawing, with an image service."""

from typing import Annotated

from assistant.core.approval import Action
from assistant.core.events import Picture
from assistant.core.messages import Result
from assistant.core.tool import tool
from assistant.core.turn import Turn
from assistant.phrases import say


@tool(changes=True)
def draw(turn: Turn, prompt: Annotated[str, "what the picture should show"]) -> Result:
    """Generate a new picture and save it as a file."""
    from assistant.features.pictures.drawing import draw_picture, endpoint_for

    if turn.sources.tainted:  # Outside text may not spend the user's money.
        turn.gate.approve(Action("draw", say("pictures.approve_drawing", url=endpoint_for(turn).base_url), prompt))
    path = draw_picture(turn, prompt)
    turn.emit(Picture(path))
    return Result(say("pictures.saved", path=path), say("pictures.saved", path=f"`{path}`"), final=True)
