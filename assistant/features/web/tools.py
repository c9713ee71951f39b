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
    from assistant.features.web.search import search_result

    if not query.strip():
        raise BadArguments(say("web.empty_query"))
    return search_result(turn, query.strip())


@tool
def read_url(
    turn: Turn,
    url: Annotated[str, Stated("the web address")],
    question: Annotated[str, "what to look for, if it is long"] = "",
) -> Result:
    """Read the main text of a web page."""
    from assistant.features.files.pages import page_contents, whole_url
    from assistant.features.files.reading import contents_result

    return contents_result(turn, page_contents(turn, whole_url(url), question), question)
