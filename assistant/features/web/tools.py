"""Searching the web and reading pages."""

from typing import Annotated

from assistant.core.messages import Result
from assistant.core.tool import Stated, tool
from assistant.core.turn import Turn
from assistant.errors import BadArguments
from assistant.phrases import say


@tool
def web_search(turn: Turn, query: Annotated[str, "what to search for"]) -> Result:
    """Search the web for news, or facts you do not know."""
    from assistant.features.web.results import search_result

    if not query.strip():
        raise BadArguments(say("web.empty_query"))
    return search_result(turn, query.strip())


@tool
def read_url(
    turn: Turn, url: Annotated[str, Stated("the web address")], question: Annotated[str, "what to look for"] = ""
) -> Result:
    """Read the main text of a web page."""
    from assistant.features.web.results import page_result

    return page_result(turn, url, question or turn.request)
