"""The search services. Each is one function of the same shape, and one row in `SERVICES`."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct

from assistant.config.keys import find_key
from assistant.config.settings import Settings
from assistant.core.budget import tokens
from assistant.core.messages import Result
from assistant.core.turn import Turn
from assistant.errors import Failure, MissingSetup
from assistant.features.files.passages import room_for, shortened
from assistant.features.web import mediawiki
from assistant.phrases import language_of, say
from assistant.system.http import Rejected, fetch_json, first_working
from assistant.text.documents.document import label
from assistant.text.words import without_grammar

_MOST_HITS = 5
_LONGEST_QUERY = 300
_FEWEST_TOKENS_PER_HIT = 200
_MOST_TOKENS_PER_HIT = 600


class Hit(Struct, frozen=True):
    url: str = ""
    title: str | None = None
    content: str | None = None


class _Hits(Struct):
    results: list[Hit]


def search_result(turn: Turn, query: str) -> Result:
    """Each hit's text under a link that an answer can cite."""
    if not (hits := _search(turn, query)):
        return Result(say("web.nothing_found", query=query), final=True)
    read = hits[: max(1, room_for(turn.model) // _FEWEST_TOKENS_PER_HIT)]
    room = min(room_for(turn.model) // len(read), _MOST_TOKENS_PER_HIT)
    blocks = []
    for hit in read:
        link = f"[{label(hit.title or hit.url)}]({hit.url})"
        blocks.append(f"{link}\n{shortened(' '.join((hit.content or '').split()), query, room - tokens(link))}".strip())
    return Result("\n\n".join(blocks), outside=True, links=tuple(hit.url for hit in hits))


def _search(turn: Turn, query: str) -> list[Hit]:
    """The hits of the chosen service, or of the next that works."""
    settings = turn.settings
    chosen = settings.web.search
    if not getattr(settings.services, chosen):
        raise MissingSetup(say("web.no_service_address", service=chosen))
    # Whoever turned away from Tavily did not mean their queries to go there after all.
    names = [name for name in (chosen, "searxng", "wikipedia") if getattr(settings.services, name)]
    hits = first_working(turn, {name: partial(SERVICES[name], settings, query[:_LONGEST_QUERY]) for name in names})
    return [hit for hit in hits if hit.url.startswith(("http://", "https://"))][:_MOST_HITS]


def _tavily(settings: Settings, query: str) -> list[Hit]:
    key = find_key("TAVILY_API_KEY", settings)
    headers = {"Authorization": f"Bearer {key}"} if key else {"X-Tavily-Access-Mode": "keyless"}
    body = {"query": query, "max_results": _MOST_HITS}
    return fetch_json("Tavily", settings.services.tavily, "/search", _Hits, headers=headers, body=body).results


def _searxng(settings: Settings, query: str) -> list[Hit]:
    parameters = {"q": query, "format": "json"}
    try:
        return fetch_json("SearXNG", settings.services.searxng, "/search", _Hits, params=parameters).results
    except Rejected as rejection:
        raise Failure(say("web.searxng_needs_json")) if rejection.status == 403 else rejection from None


def _wikipedia(settings: Settings, query: str) -> list[Hit]:
    # Its search wants every word to be in the article, so a question's own words would only narrow it.
    words = without_grammar(query) or query
    articles = mediawiki.search(settings, "wikipedia", words, limit=_MOST_HITS, edition=language_of(query) or "")
    return [Hit(article.url, article.title, article.text) for article in articles]


SERVICES: dict[str, Callable[[Settings, str], list[Hit]]] = {
    "tavily": _tavily,
    "searxng": _searxng,
    "wikipedia": _wikipedia,
}
