"""Searching inside files."""

from typing import Annotated

from assistant.core.messages import Result
from assistant.core.tool import tool
from assistant.core.turn import Turn


@tool
def search_files(
    turn: Turn, query: Annotated[str, "what to search for"], folder: Annotated[str, "the working one if empty"] = ""
) -> Result:
    """Search inside the user's notes and documents, by words and meaning."""
    from assistant.features.search.searching import search_result

    return search_result(turn, query, folder.strip() or ".")
