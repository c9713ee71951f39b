"""Reading a page: within limits of size and time, and only from where whoever chose its address may go."""

import codecs
import re
import socket
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from email.message import EmailMessage
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
import urllib3
from msgspec import Struct

from assistant.core.approval import Action
from assistant.core.cancellation import Cancellation
from assistant.core.turn import Turn
from assistant.errors import BadArguments, Failure, Refused
from assistant.features.files.reading import Contents, contents
from assistant.models.endpoint import is_loopback, proxy_for
from assistant.phrases import say
from assistant.system.addresses import is_public, supplied, typed_by_user
from assistant.system.http import session, translated_errors

_SUFFIXES = {"text/html": ".html", "application/xhtml+xml": ".html", "text/csv": ".csv"}
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(/|$))", re.IGNORECASE)
_PLAIN_HTTP = re.compile(r"(localhost|[\d.]+|\[[\da-f:]+\]|[^/]+:\d+)([/?]|$)", re.IGNORECASE)
LARGEST_PAGE = 5_000_000
LARGEST_DOCUMENT = 30_000_000
SECONDS = 20

_CONNECT_SECONDS = 5
_MOST_REDIRECTS = 5
_MOST_ADDRESSES = 3
_DEFAULT_PORTS = {"http": 80, "https": 443}
_AS_BROWSERS_READ = {"ascii": "cp1252", "iso8859-1": "cp1252", "gb2312": "gb18030", "gbk": "gb18030"}


class Download(Struct, frozen=True):
    data: bytes
    media_type: str
    charset: str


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


def download(url: str, cancel: Cancellation, *, may_be_private: Callable[[str], bool]) -> Download:
    """`may_be_private` is asked about the URL and about each redirect."""
    outcome: Future[Download] = Future()
    over = threading.Event()

    def work() -> None:
        try:
            outcome.set_result(_follow(url, may_be_private, over))
        except Exception as error:
            outcome.set_exception(error)
        over.set()

    # No socket time-out bounds a name look-up, or a server that sends a byte now and then.
    threading.Thread(target=work, daemon=True).start()
    try:
        with cancel.calling(over.set):
            finished = over.wait(SECONDS)
    finally:
        over.set()
    cancel.check()
    if not finished:
        raise Failure(say("files.page_too_slow", url=url, seconds=SECONDS))
    return outcome.result()


class _Pinned(requests.adapters.HTTPAdapter):
    """For a URL that holds a checked IP address: TLS still goes by the host's name."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def build_connection_pool_key_attributes(self, *arguments: Any, **options: Any) -> Any:
        target, pool = super().build_connection_pool_key_attributes(*arguments, **options)
        return target, {**pool, "server_hostname": self._name} if target["scheme"] == "https" else pool


def _follow(url: str, may_be_private: Callable[[str], bool], over: threading.Event) -> Download:
    """Failures name the first URL: a redirect's is the server's own text, and would reach the model as ours."""
    current = url
    for _ in range(_MOST_REDIRECTS + 1):
        if not (request := _prepared(current)):
            raise BadArguments(say("files.not_an_address", url=url[:200]))
        host = urlsplit(request.url or "").hostname or ""
        with translated_errors(host, current), _send(request, host, private=may_be_private(current)) as response:
            if target := session().get_redirect_target(response):
                current = urljoin(current, target)
                continue
            if not response.ok:
                raise Failure(say("files.page_status", url=url, status=response.status_code))
            return _received(url, response, over)
    raise Failure(say("files.too_many_redirects", url=url))


def _prepared(url: str) -> requests.PreparedRequest | None:
    """The URL in the one normal form that both the check and the connection then use."""
    with suppress(ValueError):
        if urlsplit(url).scheme in _DEFAULT_PORTS:
            return session().prepare_request(requests.Request("GET", url))
    return None


def _send(request: requests.PreparedRequest, host: str, *, private: bool) -> requests.Response:
    address = urlsplit(request.url or "")
    port = address.port or _DEFAULT_PORTS[address.scheme]
    proxy = "" if is_loopback(address.geturl()) else proxy_for(address.geturl())
    proxies = {"all": proxy} if proxy else {}

    def send(adapter: requests.adapters.HTTPAdapter) -> requests.Response:
        return adapter.send(request, True, (_CONNECT_SECONDS, SECONDS), session().verify or True, proxies=proxies)

    if private:
        return send(requests.adapters.HTTPAdapter())
    request.headers["Host"] = address.netloc.rpartition("@")[2]
    failures = []
    # Connecting to the very number that was checked leaves a second DNS answer no say, here or at a proxy.
    for number in _public_numbers(host, port)[:_MOST_ADDRESSES]:
        request.url = address._replace(netloc=f"[{number}]:{port}" if ":" in number else f"{number}:{port}").geturl()
        try:
            return send(_Pinned(host))
        except requests.ConnectionError as error:
            failures.append(error)
    raise failures[0]


def _public_numbers(host: str, port: int) -> list[str]:
    try:
        numbers = [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
    except OSError, UnicodeError:
        raise Failure(say("files.unknown_host", host=host)) from None
    if not all(map(is_public, numbers)):
        raise Refused(say("files.private_address", host=host))
    return sorted(dict.fromkeys(numbers), key=lambda number: ":" in number)


def _received(url: str, response: requests.Response, over: threading.Event) -> Download:
    kind = EmailMessage()
    kind["Content-Type"] = response.headers.get("Content-Type", "application/octet-stream")
    limit = (
        LARGEST_PAGE if kind.get_content_maintype() == "text" or "html" in kind.get_content_type() else LARGEST_DOCUMENT
    )
    data = bytearray()
    try:
        while len(data) <= limit and not over.is_set() and (piece := response.raw.read1(65536, decode_content=True)):
            data += piece
    except urllib3.exceptions.HTTPError as error:
        raise requests.ConnectionError from error
    if len(data) > limit:
        raise Failure(say("files.page_too_large", url=url, megabytes=limit // 10**6))
    try:
        charset = codecs.lookup(kind.get_content_charset("")).name
    except LookupError:
        charset = ""
    return Download(bytes(data), kind.get_content_type(), _AS_BROWSERS_READ.get(charset, charset))
