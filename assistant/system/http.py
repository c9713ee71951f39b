"""Outside services: the one HTTP session, its faults as failures, and falling back. It never retries: recovery does."""

import math
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, partial
from http.cookiejar import DefaultCookiePolicy
from typing import Any
from urllib.parse import urlsplit

import msgspec
import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from assistant import __version__
from assistant.config.keys import redact
from assistant.core.events import Notice
from assistant.core.recovery import suits_another_service
from assistant.core.turn import Turn
from assistant.errors import Failure, MissingSetup, Passing
from assistant.models.endpoint import is_loopback, proxy_for
from assistant.phrases import say
from assistant.store import outages

_TIMEOUT_SECONDS = (4, 10)  # To connect, and between bytes.
_LONGEST_PAUSE_SECONDS = 10
_LARGEST_REPLY = 10_000_000
_LONGEST_REASON = 200
_REASON_FIELDS = ("error", "reason", "detail", "message", "title")

_not_before: dict[str, float] = {}

_FAILURES_TO_PASS_OVER = 3
_REST_SECONDS = 600


class Rejected(Failure):
    """The service finds fault with the request itself. `reason` is what it said."""

    def __init__(self, service: str, status: int, reason: str) -> None:
        super().__init__(say("http.rejected", service=service, status=status, reason=reason))
        self.status = status
        self.reason = reason


class RateLimited(Passing):
    """The service wants fewer requests."""


class Adapter(HTTPAdapter):
    """Gives every request, redirects included, a time-out and the proxy for its own address."""

    def send(self, request: requests.PreparedRequest, *_: Any, **options: Any) -> requests.Response:
        url = request.url or ""
        proxy = "" if is_loopback(url) else proxy_for(url)
        options["proxies"] = {"all": proxy} if proxy else {}
        options["timeout"] = options.get("timeout") or _TIMEOUT_SECONDS
        return super().send(request, **options)


def user_agent(contact: str = "") -> str:
    about = "; ".join(filter(None, (contact, "a personal assistant for the terminal")))
    return f"assistant/{__version__} ({about}) requests/{requests.__version__}"


@cache
def session() -> requests.Session:
    """Keeps no cookies and sends nothing from `.netrc`."""
    shared = requests.Session()
    shared.trust_env = False
    shared.verify = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("SSL_CERT_FILE") or True
    shared.headers["User-Agent"] = user_agent()
    shared.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))
    for scheme in ("http://", "https://"):
        shared.mount(scheme, Adapter())
    return shared


def fetch_json[T](
    service: str,
    root: str,
    path: str,
    shape: type[T],
    *,
    params: Mapping[str, Any] | None = None,
    headers: Mapping[str, str] | None = None,
    body: object = None,
) -> T:
    """The reply to a GET, or to a POST of the body. `service` is the name that the user knows it by."""
    url, method = root.rstrip("/") + path, "GET" if body is None else "POST"
    _wait_as_asked(service, url)
    # A redirect would carry a key in a header to wherever it leads.
    follow = all(name == "User-Agent" for name in headers or ())
    send = partial(session().request, params=params, headers=headers, json=body, stream=True, allow_redirects=follow)
    with translated_errors(service, url), send(method, url) as response:
        reply = bytearray()
        for piece in response.iter_content(65536):
            reply += piece
            if len(reply) > _LARGEST_REPLY:
                raise Failure(say("http.unexpected", service=service))
    if response.status_code >= 300:
        with suppress(KeyError, InvalidHeader):
            seconds = Retry().parse_retry_after(response.headers["Retry-After"])
            _not_before[urlsplit(url).netloc] = time.monotonic() + seconds
        raise failure_for(service, response.status_code, _reason(reply) or response.reason)
    try:
        return msgspec.json.decode(reply, type=shape, strict=False)
    except msgspec.DecodeError:
        raise Failure(say("http.unexpected", service=service)) from None


def first_working[T](turn: Turn, services: Mapping[str, Callable[[], T]]) -> T:
    """The value of the first service that works. Give the preferred one first.

    A service that failed lately goes behind the others, and one that keeps failing is left alone for a while.
    """
    preferred = next(iter(services))
    recent = {each.service: each.failures for each in outages.since(time.time() - _REST_SECONDS)}
    names = sorted(services, key=lambda name: name in recent)
    waiting = [name for name in names if recent.get(name, 0) < _FAILURES_TO_PASS_OVER] or names
    failures: dict[str, Failure] = {}
    for name in waiting:
        turn.cancel.check()
        try:
            value = services[name]()
        except Failure as failure:
            failures[name] = failure
            # A stand-in may know fewer places than the preferred service, so what it cannot find settles nothing.
            if failure.kind == "bad_arguments" and name != preferred:
                if preferred not in waiting:
                    waiting.append(preferred)
            elif not suits_another_service(failure.kind):
                raise
            elif not turn.private:
                outages.add(name, failure.kind)
            continue
        if not turn.private:
            outages.end(name)
        if name != preferred:
            turn.emit(Notice(say("http.fell_back", preferred=preferred, used=name)))
        return value
    raise failures.get(preferred) or failures[waiting[0]]


@contextmanager
def translated_errors(service: str, url: str) -> Iterator[None]:
    """The library's own messages quote whole URLs and headers, which may hold a key, so only the host is named."""
    host = urlsplit(url).netloc.rpartition("@")[2]
    try:
        yield
    except requests.Timeout:
        raise Passing(say("http.timed_out", service=service)) from None
    except requests.exceptions.ProxyError:
        raise Passing(say("http.unreachable_by_proxy", service=service)) from None
    except requests.exceptions.SSLError:
        raise Failure(say("http.insecure", service=service, host=host)) from None
    except requests.ConnectionError, requests.exceptions.ChunkedEncodingError:
        raise Passing(say("http.unreachable", service=service, host=host)) from None
    except requests.RequestException as error:
        raise Failure(say("http.failed", service=service, reason=type(error).__name__)) from None


def failure_for(service: str, status: int, reason: str) -> Failure:
    if status == 401:
        return MissingSetup(say("http.bad_key", service=service))
    if status in (408, 429) or status >= 500:
        kind = RateLimited if status == 429 else Passing
        return kind(say("http.busy", service=service, status=status, reason=reason))
    return Rejected(service, status, reason)


def _wait_as_asked(service: str, url: str) -> None:
    """Asking again before a server's Retry-After can get an address blocked."""
    seconds = _not_before.get(urlsplit(url).netloc, 0) - time.monotonic()
    if seconds > _LONGEST_PAUSE_SECONDS:
        raise RateLimited(say("http.asked_to_wait", service=service, seconds=math.ceil(seconds)))
    if seconds > 0:
        time.sleep(seconds)


def _reason(body: bytearray) -> str:
    try:
        said = msgspec.json.decode(body)
    except msgspec.DecodeError:
        return ""
    while isinstance(said, dict):
        said = next((said[field] for field in _REASON_FIELDS if isinstance(said.get(field), str | dict)), "")
    return " ".join(redact(str(said)).split())[:_LONGEST_REASON].rstrip(".")
