"""Reading a page, under the rules for who chose its address."""

import re
from functools import partial
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from assistant.core.approval import Action
from assistant.core.turn import Turn
from assistant.features.files.download import Download, download
from assistant.features.files.reading import Contents, contents
from assistant.phrases import say
from assistant.system.addresses import supplied, typed_by_user

_SUFFIXES = {"text/html": ".html", "application/xhtml+xml": ".html", "text/csv": ".csv"}
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(/|$))", re.IGNORECASE)
_PLAIN_HTTP = re.compile(r"(localhost|[\d.]+|\[[\da-f:]+\]|[^/]+:\d+)([/?]|$)", re.IGNORECASE)


def whole_url(text: str) -> str:
    """People leave out the scheme."""
    text = text.strip().strip("<>")
    return text if _SCHEME.match(text) else f"{'http' if _PLAIN_HTTP.match(text) else 'https'}://{text}"


def page_contents(turn: Turn, url: str, question: str) -> Contents:
    if turn.sources.tainted and not supplied(url, turn.sources):
        warning = say("addresses.strange", address=url)
        turn.gate.approve(Action("read_url", say("files.page_open"), url, warnings=(warning,), keyboard_only=True))
    typed = typed_by_user(url, turn.sources)
    page = download(url, turn.cancel, may_be_private=partial(_same_server, url) if typed else lambda _: False)
    return contents(turn, url, page.data, question, _suffix(url, page), page.charset)


def _suffix(url: str, page: Download) -> str:
    # Servers call much else plain text, or just bytes.
    if page.media_type in ("text/plain", "application/octet-stream"):
        return PurePosixPath(urlsplit(url).path).suffix.lower()
    return _SUFFIXES.get(page.media_type, "")


def _same_server(typed: str, url: str) -> bool:
    """A typed address vouches for its own server, and not for another to which that one redirects."""
    first, second = urlsplit(typed), urlsplit(url)
    return (first.hostname, first.port) == (second.hostname, second.port)
