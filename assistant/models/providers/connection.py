"""SDK clients with their open connections, and the SDK's errors as failures."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import httpx2
import openai

from assistant.errors import Failure, MissingSetup, Passing
from assistant.models.endpoint import Endpoint
from assistant.phrases import say

_LONGEST_REASON = 300
_ABOUT_THE_REQUEST = re.compile("image|validation error", re.IGNORECASE)  # llama.cpp's servers give these a 500.
_KEPT_HEADERS = ("accept", "authorization", "connection", "content-", "host", "transfer-encoding", "user-agent")


class Rejected(Failure):
    """The server finds fault with the request itself. `reason` is what it said."""

    def __init__(self, message: str, reason: str, status: int) -> None:
        super().__init__(message)
        self.reason = reason
        self.status = status


def client_for(endpoint: Endpoint) -> openai.OpenAI:
    return _client(endpoint.base_url, endpoint.key, endpoint.proxy, endpoint.profile.local)


@contextmanager
def translated_errors(endpoint: Endpoint) -> Iterator[None]:
    name, url = endpoint.profile.name, endpoint.base_url
    try:
        yield
    except openai.APIStatusError as error:
        raise _failure_for(error, endpoint) from None
    except (openai.APITimeoutError, httpx2.TimeoutException):
        raise Passing(say("hosted.timed_out", url=url)) from None
    except openai.APIConnectionError as error:
        key = "hosted.unreachable_by_proxy" if endpoint.proxy else "hosted.unreachable"
        raise Passing(say(key, url=url, reason=_without_key(str(error.__cause__ or error), endpoint))) from None
    except openai.APIError as error:
        raise Failure(say("hosted.failed", name=name, reason=_without_key(error.message, endpoint))) from None
    except httpx2.HTTPError:
        raise Passing(say("turn.ended_early")) from None
    except ValueError:
        raise Failure(say("hosted.not_the_api", url=url)) from None


@lru_cache(maxsize=8)
def _client(base_url: str, key: str, proxy: str, local: bool) -> openai.OpenAI:
    def keep_own_headers(request: httpx2.Request) -> None:
        """The SDK adds OpenAI's organisation and custom headers from the environment, whoever is being called."""
        for header in list(request.headers):
            if not header.lower().startswith(_KEPT_HEADERS):
                del request.headers[header]
        request.headers.pop("Authorization", None)
        if key and str(request.url).startswith(str(httpx2.URL(base_url))):
            request.headers["Authorization"] = f"Bearer {key}"

    # A transport of our own keeps httpx2 from reading proxy variables: the caller's choice travels with the request.
    transport = httpx2.HTTPTransport(proxy=proxy or None, verify=base_url.startswith("https"))
    http = httpx2.Client(transport=transport, trust_env=False, event_hooks={"request": [keep_own_headers]})
    timeout = httpx2.Timeout(600 if local else 180, connect=10)
    return openai.OpenAI(base_url=base_url, api_key=key or "none", http_client=http, timeout=timeout)


def _failure_for(error: openai.APIStatusError, endpoint: Endpoint) -> Failure:
    body = error.body[0] if isinstance(error.body, list) and error.body else error.body
    if isinstance(body, dict):
        body = body.get("error", body)
    said = f"{body.get('message', body)} {body.get('param') or ''}" if isinstance(body, dict) else str(body or "")
    reason = _without_key(said, endpoint)
    values = {"name": endpoint.profile.name, "reason": reason[:_LONGEST_REASON], "status": error.status_code}
    match error.status_code:
        case 401:
            return MissingSetup(say("hosted.bad_key", name=endpoint.profile.name, variable=endpoint.key_variable))
        case 402 | 403:
            return Failure(say("hosted.not_allowed", **values))
        case 404:
            return MissingSetup(say("hosted.not_found", url=endpoint.base_url, **values))
        case 408 | 409 | 429:
            return Passing(say("hosted.busy", **values))
        case status if status >= 500 and not _ABOUT_THE_REQUEST.search(reason):
            return Passing(say("hosted.busy", **values))
    return Rejected(say("hosted.rejected", **values), reason, error.status_code)


def _without_key(text: str, endpoint: Endpoint) -> str:
    return " ".join((text.replace(endpoint.key, "[key]") if endpoint.key else text).split())
