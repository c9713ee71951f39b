"""Slides, documents, spreadsheets and charts: a model supplies the content, and code builds the file."""

from typing import Annotated, Literal

from assistant.core.messages import Result
from assistant.core.tool import Stated, tool
from assistant.core.turn import Turn

Kind = Literal["slides", "document", "letter", "sheet", "bar chart", "line chart", "pie chart"]


@tool(changes=True)
def make_file(
    turn: Turn,
    request: str,
    kind: Kind | None = None,
    path: Annotated[str, Stated("")] = "",
    length: Annotated[int, "slides or pages"] = 0,
    source: Annotated[str, Stated("file to draw on")] = "",
    query: Annotated[str, "SQL on source"] = "",
    content: Annotated[str, "Markdown: # title, ## per slide, tables, ```notes, ```chart bar (CSV)"] = "",
    totals: Annotated[tuple[str, ...], "columns to sum"] = (),
    replace: bool = False,
) -> Result:
    """Make a new .pptx, .docx, .xlsx or .png chart."""
    from assistant.features.authoring.making import Order, make

    return make(turn, Order(request, kind, path.strip(), length, source.strip(), query, content, totals, replace))


@tool(changes=True)
def change_file(
    turn: Turn, path: Annotated[str, Stated("a .pptx or .docx")], change: Annotated[str, "what to change, in full"]
) -> Result:
    """Reword, add, move or delete slides, paragraphs or notes in a file, keeping the rest."""
    from assistant.features.authoring.changing import change_in

    return change_in(turn, path, change)
