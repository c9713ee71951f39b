"""Wikipedia and Wikivoyage, which share one interface. Their text is CC BY-SA: link the article beside it."""

from typing import Literal
from urllib.parse import quote

from msgspec import Struct

from assistant.config.settings import Settings
from assistant.errors import Failure
from assistant.phrases import language, say
from assistant.system.http import get_json

Site = Literal["wikipedia", "wikivoyage"]


class Article(Struct, frozen=True):
    title: str
    url: str
    text: str
    """Plain text, with headings as `== Heading ==`."""


class _Page(Struct):
    title: str
    extract: str = ""
    index: int = 0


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
    return _extracts(settings, site, edition, wanted)


def article(settings: Settings, site: Site, title: str, *, edition: str = "") -> Article | None:
    """The whole article with that title, or None."""
    return next(iter(_extracts(settings, site, edition, {"titles": title})), None)


def _extracts(settings: Settings, site: Site, edition: str, wanted: dict[str, object]) -> list[Article]:
    root = getattr(settings.services, site).replace("{language}", edition or language()).rstrip("/")
    common = {"action": "query", "format": "json", "formatversion": 2, "prop": "extracts", "explaintext": 1}
    reply: _Reply = get_json(site.title(), f"{root}/w/api.php", params=common | wanted | {"redirects": 1}, shape=_Reply)
    if reply.error:
        raise Failure(say("web.wiki_error", site=site.title(), reason=reply.error.info[:200]))
    pages = sorted(reply.query.pages if reply.query else [], key=lambda page: page.index)
    return [
        Article(page.title, f"{root}/wiki/{quote(page.title.replace(' ', '_'))}", page.extract)
        for page in pages
        if page.extract
    ]
