"""Open connections to servers, second tries, and what a server's faults mean.

Chat goes without OpenAI's SDK. Importing it takes most of the time of a whole first question, its pauses between tries
cannot be cancelled, and it cannot put together the streams of servers that leave gaps in them.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

import httpx2

from assistant import __version__
from assistant.core.cancellation import Cancellation
from assistant.errors import Failure, MissingSetup, Passing
from assistant.models.endpoint import Endpoint
from assistant.phrases import say

_PAUSES_SECONDS = (0.5, 1.0)
_LONGEST_PAUSE_SECONDS = 60
_LONGEST_REASON = 400
_PLAIN_HEADERS = ("accept", "connection", "content-", "host", "transfer-encoding")
_BAD_KEY = re.compile(r"api[ _]key.{0,4}(not valid|invalid|expired)|(in|a )valid api key", re.I)  # Gemini's is a 400.
# OpenRouter gives these a 404, and llama.cpp's servers a 500.
_ABOUT_THE_REQUEST = re.compile(r"no endpoints found that|image input|validation error|tools param|json.schema", re.I)


class Rejected(Failure):
    """The server finds fault with the request itself. `reason` is what it said."""

    def __init__(self, message: str, reason: str, status: int) -> None:
        super().__init__(message)
        self.reason = reason
        self.status = status


def client_for(endpoint: Endpoint) -> httpx2.Client:
    """It follows no redirects, so the key and headers reach the endpoint's own server alone."""
    return _client(endpoint.base_url, endpoint.key, endpoint.headers, endpoint.proxy, endpoint.profile.local)


def open_stream(endpoint: Endpoint, path: str, body: object, cancel: Cancellation) -> httpx2.Response:
    """A successful response, still unread. The caller closes it."""
    client = client_for(endpoint)
    request = client.build_request("POST", endpoint.base_url + path, json=body)
    pauses = iter(_PAUSES_SECONDS)
    while True:
        headers = httpx2.Headers()
        try:
            with translated_errors(endpoint):
                response = client.send(request, stream=True)
                if response.is_success:
                    return response
                headers = response.headers
                response.read()
            raise failure_for(endpoint, response)
        except Passing:
            pause = next(pauses, None)
            if pause is None or (pause := _pause_asked(headers, pause)) > _LONGEST_PAUSE_SECONDS:
                raise
            cancel.sleep(pause)


def objects_in(endpoint: Endpoint, response: httpx2.Response) -> Iterator[dict[str, Any]]:
    """Each event of a stream, or the one object of a server that does not stream."""
    for text in _documents(response):
        value = json.loads(text)  # Unlike msgspec, it takes half of a surrogate pair.
        if not isinstance(value, dict):
            raise ValueError(text)
        if value.get("error"):
            reason = _reason(value, endpoint)[:_LONGEST_REASON]
            raise Failure(say("hosted.failed", name=endpoint.profile.name, reason=reason))
        yield value


@contextmanager
def translated_errors(endpoint: Endpoint) -> Iterator[None]:
    url = endpoint.base_url
    try:
        yield
    except httpx2.TimeoutException:
        raise Passing(say("hosted.timed_out", url=url)) from None
    except (httpx2.ConnectError, httpx2.ProxyError) as error:
        key = "hosted.unreachable_by_proxy" if endpoint.proxy else "hosted.unreachable"
        raise Passing(say(key, url=url, reason=_reason(str(error), endpoint))) from None
    except httpx2.HTTPError:
        raise Passing(say("turn.ended_early")) from None
    except ValueError, RecursionError:
        raise Failure(say("hosted.not_the_api", url=url)) from None


def failure_for(endpoint: Endpoint, response: httpx2.Response) -> Failure:
    status, reason = response.status_code, _reason(response.text, endpoint)
    values = {
        "name": endpoint.profile.name,
        "url": endpoint.base_url,
        "status": status,
        "reason": reason[:_LONGEST_REASON].rstrip(".") or response.reason_phrase,
        "section": endpoint.section,
    }
    if "anthropic-workspace-id" in reason:
        return MissingSetup(say("hosted.needs_header", header="anthropic-workspace-id", **values))
    if status == 401 or (status == 400 and _BAD_KEY.search(reason)):
        return MissingSetup(say("hosted.bad_key", variable=endpoint.key_variable, **values))
    if status in (402, 403):
        return Failure(say("hosted.not_allowed", **values))
    if status in (408, 409, 429) or (status >= 500 and not _ABOUT_THE_REQUEST.search(reason)):
        return Passing(say("hosted.busy", **values))
    if response.is_redirect or (status == 404 and not _ABOUT_THE_REQUEST.search(reason)):
        return MissingSetup(say("hosted.not_found", **values))
    return Rejected(say("hosted.rejected", **values), reason, status)


@lru_cache(maxsize=8)
def _client(base_url: str, key: str, headers: tuple[tuple[str, str], ...], proxy: str, local: bool) -> httpx2.Client:
    own = httpx2.Headers({"User-Agent": f"assistant/{__version__}"})
    own.update({"Authorization": f"Bearer {key}"} if key else {})
    own.update(dict(headers))

    def set_headers(request: httpx2.Request) -> None:
        """The SDK adds OpenAI's organisation and custom headers from the environment, whoever is being called."""
        for name in [name for name in request.headers if not name.startswith(_PLAIN_HEADERS)]:
            del request.headers[name]
        request.headers.update(own)

    # A transport of our own keeps httpx2 from reading proxy variables: the caller's choice travels with the request.
    transport = httpx2.HTTPTransport(proxy=proxy or None, verify=base_url.startswith("https"))
    timeout = httpx2.Timeout(600 if local else 180, connect=10)
    return httpx2.Client(transport=transport, trust_env=False, timeout=timeout, event_hooks={"request": [set_headers]})


def _pause_asked(headers: httpx2.Headers, usual: float) -> float:
    for header, seconds in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            return float(headers[header]) * seconds
    return usual


def _documents(response: httpx2.Response) -> Iterator[str | bytes]:
    kind = response.headers.get("content-type", "")
    if kind.startswith(("application/json", "text/html")):
        yield response.read()
        return
    response.headers["content-type"] = "text/event-stream"  # Some servers call their stream plain text.
    for event in httpx2.EventSource(response, max_event_size=None):
        if event.data.startswith("[DONE]"):
            return
        if event.data:
            yield event.data


def _reason(body: object, endpoint: Endpoint) -> str:
    said = _words(body).encode(errors="replace").decode()
    return " ".join((said.replace(endpoint.key, "[key]") if endpoint.key else said).split())


def _words(body: Any) -> str:
    """What an error says, however it is wrapped."""
    if isinstance(body, str):
        with suppress(ValueError, RecursionError):
            body = json.loads(body)
    match body:
        case [{"error": inner}, *_] | {"error": dict() as inner}:
            return _words(inner)
        case {"message": message, "metadata": {"raw": cause}}:  # OpenRouter's own message is "Provider returned error".
            return f"{message}: {_words(cause)}"
        case {"message": message, "param": str(parameter)} if parameter not in str(message):
            return f"{message} ({parameter})"
        case {"message": message} | {"error": message}:
            return str(message)
    return str(body or "")
