"""Slides, documents, spreadsheets and charts: the model supplies the content, and code builds the file."""

from typing import Annotated

from assistant.core.messages import Result
from assistant.core.tool import Stated, tool
from assistant.core.turn import Turn


@tool(changes=True)
def make_file(
    turn: Turn,
    request: Annotated[str, "what to make, with any data"],
    path: Annotated[str, Stated("the file's name")] = "",
) -> Result:
    """Write slides (.pptx), a document (.docx), spreadsheet (.xlsx) or chart (.png)."""
    from assistant.features.authoring.maker import make

    return make(turn, request, path)
