"""Wikipedia and Wikivoyage, which share one interface. Their text is CC BY-SA: link the article beside it."""

import threading
from collections.abc import Sequence
from typing import Literal
from urllib.parse import quote

from msgspec import Struct

from assistant.config.settings import Settings
from assistant.errors import Failure
from assistant.phrases import language, say
from assistant.system.http import RateLimited, fetch_json, user_agent

Site = Literal["wikipedia", "wikivoyage"]

_EXTRACTS: dict[str, object] = {"prop": "extracts", "explaintext": 1}
_SOURCES: dict[str, object] = {"prop": "revisions", "rvprop": "content", "rvslots": "main"}
_TITLES_AT_ONCE = 50
_requests_at_once = threading.Semaphore(3)  # As Wikimedia asks.


class Article(Struct, frozen=True):
    title: str
    url: str
    text: str
    """Its introduction as plain text, or all of it as wikitext."""


class _Slot(Struct):
    content: str = ""


class _Revision(Struct):
    slots: dict[str, _Slot] = {}


class _Page(Struct):
    title: str
    extract: str = ""
    revisions: list[_Revision] = []
    index: int = 0

    @property
    def text(self) -> str:
        return self.revisions[0].slots.get("main", _Slot()).content if self.revisions else self.extract


class _Query(Struct):
    pages: list[_Page] = []


class _Error(Struct):
    info: str = ""


class _Reply(Struct):
    query: _Query | None = None
    error: _Error | None = None


def search(settings: Settings, site: Site, words: str, *, limit: int = 5, edition: str = "") -> list[Article]:
    """The introductions of the best articles, best first. `edition` is a language code, by default the user's."""
    wanted = {"generator": "search", "gsrsearch": words, "gsrlimit": limit, "exintro": 1, "exlimit": limit}
    return _query(settings, site, edition, _EXTRACTS | wanted)


def wikitext(settings: Settings, site: Site, titles: Sequence[str], *, edition: str = "") -> list[Article]:
    """The sources of those of the articles that exist, in no set order."""
    batches = ("|".join(titles[start : start + _TITLES_AT_ONCE]) for start in range(0, len(titles), _TITLES_AT_ONCE))
    return [each for batch in batches for each in _query(settings, site, edition, _SOURCES | {"titles": batch})]


def _query(settings: Settings, site: Site, edition: str, wanted: dict[str, object]) -> list[Article]:
    edition = edition or language()
    root = getattr(settings.services, site).replace("{language}", edition).rstrip("/")
    parameters = {"action": "query", "format": "json", "formatversion": 2, "redirects": 1} | wanted
    if edition == "zh":  # A page is kept in simplified or traditional characters, as its writers chose.
        parameters |= {"converttitles": 1, "variant": "zh-hans"}
    headers = {"User-Agent": user_agent(settings.web.contact)}
    try:
        with _requests_at_once:
            reply = fetch_json(site.title(), root, "/w/api.php", _Reply, params=parameters, headers=headers)
    except RateLimited as error:
        raise error if settings.web.contact else RateLimited(say("http.give_contact", problem=error)) from None
    if reply.error:
        raise Failure(say("web.wiki_error", site=site.title(), reason=reply.error.info[:200]))
    pages = sorted((page for page in (reply.query or _Query()).pages if page.text), key=lambda page: page.index)
    return [Article(page.title, f"{root}/wiki/{quote(page.title.replace(' ', '_'))}", page.text) for page in pages]
