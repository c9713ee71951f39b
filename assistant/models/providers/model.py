"""A model behind a server. When a request is refused, it is sent again in a form that the server may take."""

import codecs
import re
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from typing import Any

import httpx2
from msgspec import Struct, structs

from assistant.core.budget import fit, fixed_tokens, request_tokens
from assistant.core.cancellation import Cancellation
from assistant.core.model import Reply, Request, Usage
from assistant.errors import Failure, ImagesRefused
from assistant.models.endpoint import Endpoint, Quirk
from assistant.models.providers import chat_api, responses_api
from assistant.models.providers.connection import Rejected, objects_in, open_stream, translated_errors
from assistant.models.providers.shaping import sent_name, shaped, without_pictures
from assistant.phrases import say

_MOST_ATTEMPTS = 12
_ONE_TOOL = re.compile(r"\b(?:tools\[0\]\.function_declarations|tools)[.\[](\d+)|for function '([^']+)'")
_ABOUT_LENGTH = re.compile(r"context[ _](length|size|window)|too (long|many tokens)|maximum.{0,30}tokens", re.I)
_ABOUT_PICTURES = re.compile(r"image|vision|multi-?modal|mmproj", re.I)
_ABOUT_THE_SCHEMA = re.compile(r"\bschema\b|response_schema|grammar", re.I)
_UNSUPPORTED = re.compile(
    r"unsupported|(not|n't|no endpoints found that) support|not (allowed|permitted|available)|unavailable|deprecated"
    r"|unknown|unrecognized|unexpected|validation error|requires --",
    re.I,
)
# What an error names as unsupported, and what to try then, in order.
_REMEDIES = {
    r"max_tokens": (Quirk.MAX_COMPLETION_TOKENS,),
    r"temperature": (Quirk.NO_TEMPERATURE,),
    r"stream_options": (Quirk.NO_STREAM_OPTIONS,),
    r"response_format|json_schema": (Quirk.SCHEMA_IN_JSON_OBJECT, Quirk.JSON_OBJECT_ONLY, Quirk.NO_RESPONSE_FORMAT),
    r"reasoning(_content|_details)?\b": (Quirk.NO_REASONING_BACK,),
    r"tools with reasoning_effort": (Quirk.NO_REASONING_WITH_TOOLS,),
    r"'user' after role 'tool'": (Quirk.WANTS_REPLY_AFTER_RESULTS,),
    r"\btools\b(?![.\[]\d)|tool (use|calling|choice)|function calling": (Quirk.NO_TOOLS,),
}
_WANTS_REASONING = re.compile(r"reasoning_content.{0,40}(passed back|missing)|missing.{0,5}reasoning_content", re.I)


class _Concessions(Struct, frozen=True):
    """How requests to one model must differ from what its provider's row says."""

    quirks: frozenset[Quirk] = frozenset()
    refused_tools: frozenset[str] = frozenset()


# By origin. Only what made a refused request succeed is kept, until the process ends.
_learnt: defaultdict[str, _Concessions] = defaultdict(_Concessions)
_seen_cutting: set[str] = set()


class HostedModel:
    def __init__(self, endpoint: Endpoint) -> None:
        self.profile = endpoint.profile
        self._endpoint = endpoint
        self._api = responses_api if endpoint.api == "responses" else chat_api

    def respond(self, request: Request, cancel: Cancellation) -> Iterator[str | Reply]:
        if self._endpoint.priced_as:  # The price table loads while the server thinks.
            threading.Thread(target=_priced, args=(Usage(1), self._endpoint), daemon=True).start()
        known = _learnt[self._endpoint.origin]
        sent, made, response = self._open(shaped(request, self._endpoint), known, cancel)
        _learnt[self._endpoint.origin] = made
        notices = self._notices(request, made, known)
        # A server that counts in UTF-16 may end a piece in the middle of an emoji.
        decoder = codecs.getincrementaldecoder("utf-16-le")("replace")
        try:
            with cancel.calling(response.close), translated_errors(self._endpoint):
                for piece in self._api.read(self._endpoint, sent, objects_in(self._endpoint, response)):
                    cancel.check()
                    last = isinstance(piece, Reply)
                    units = piece.encode("utf-16-le", "surrogatepass") if isinstance(piece, str) else b""
                    if text := decoder.decode(units, last):
                        yield text
                    if isinstance(piece, Reply):
                        yield self._finished(piece, request, sent, notices)
        except Failure:
            cancel.check()
            raise
        finally:
            with suppress(httpx2.HTTPError):
                response.close()

    def _open(
        self, request: Request, made: _Concessions, cancel: Cancellation
    ) -> tuple[Request, _Concessions, httpx2.Response]:
        attempts = 0
        while True:
            cancel.check()
            body = self._body(request, made)
            try:
                return request, made, open_stream(self._endpoint, self._api.PATH, body, cancel)
            except Rejected as rejection:
                attempts += 1
                changes = (each for each in self._changes(request, made, rejection) if self._body(*each) != body)
                if attempts == _MOST_ATTEMPTS or not (change := next(changes, None)):
                    raise
                request, made = change

    def _body(self, request: Request, made: _Concessions) -> dict[str, Any]:
        endpoint = structs.replace(self._endpoint, quirks=self._endpoint.quirks | made.quirks)
        tools = tuple(tool for tool in request.tools if tool.name not in made.refused_tools)
        fields = self._api.body(
            endpoint, structs.replace(request, tools=() if Quirk.NO_TOOLS in made.quirks else tools)
        )
        return {name: value for name, value in fields.items() if value is not None}

    def _changes(
        self, request: Request, made: _Concessions, rejection: Rejected
    ) -> Iterator[tuple[Request, _Concessions]]:
        """What might answer the complaint, likeliest first. A changed request is for this once, and is not learnt."""
        reason = rejection.reason
        names = [tool.name for tool in request.tools if tool.name not in made.refused_tools]
        if found := _ONE_TOOL.search(reason):
            named = names[int(found[1]) :][:1] if found[1] else [found[2]]
            yield request, structs.replace(made, refused_tools=made.refused_tools.union(named))
            return
        if rejection.status == 413 or _ABOUT_PICTURES.search(reason):
            unanswered = takewhile(lambda message: message.role != "assistant", reversed(request.messages))
            newest = sum(len(each.image) for message in unanswered for each in message.pictures)
            yield without_pictures(request, keep=newest), made
            if newest:
                raise ImagesRefused(str(rejection))
        if _ABOUT_LENGTH.search(reason):
            yield fit(request, max(request_tokens(request) * 3 // 4, fixed_tokens(request) * 3 // 2)), made
        if _ABOUT_THE_SCHEMA.search(reason) and Quirk.SCHEMA_IN_JSON_OBJECT not in made.quirks:
            yield structs.replace(request, schema=None), made  # It has been told in words.
        quirks = [Quirk.WANTS_REASONING_BACK] if _WANTS_REASONING.search(reason) else []
        if _UNSUPPORTED.search(reason) and not quirks:
            quirks = [quirk for name, each in _REMEDIES.items() if re.search(name, reason, re.I) for quirk in each]
        for quirk in quirks:
            yield request, structs.replace(made, quirks=made.quirks | {quirk})

    def _notices(self, request: Request, made: _Concessions, known: _Concessions) -> list[str]:
        """Missing tools are named when that is learnt, and again at the start of each conversation."""
        name, told = self.profile.name, known if len(request.messages) > 1 else _Concessions()
        refused = made.refused_tools - told.refused_tools
        notices = []
        if missing := [tool.name for tool in request.tools if sent_name(tool.name) in refused]:
            notices.append(say("hosted.dropped_tool", name=name, tools=", ".join(missing)))
        if Quirk.NO_TOOLS in made.quirks - told.quirks and request.tools:
            notices.append(say("hosted.dropped_tools", name=name))
        if Quirk.NO_TEMPERATURE in made.quirks - known.quirks:
            notices.append(say("hosted.dropped_temperature", name=name))
        return notices

    def _finished(self, reply: Reply, request: Request, sent: Request, notices: list[str]) -> Reply:
        names = {sent_name(tool.name): tool.name for tool in request.tools}
        calls = tuple(structs.replace(call, name=names.get(call.name, call.name)) for call in reply.message.calls)
        size, counted, origin = request_tokens(sent), reply.usage.input_tokens, self._endpoint.origin
        # The estimate runs up to 1.6 times too high. A wider gap means that the server dropped part of the prompt.
        if self.profile.local and size > 5000 and 1000 < counted < size / 2.5 and origin not in _seen_cutting:
            _seen_cutting.add(origin)
            notices.append(say("hosted.silently_cut", counted=counted))
        return structs.replace(
            reply,
            message=structs.replace(reply.message, calls=calls),
            usage=_priced(reply.usage, self._endpoint),
            notices=(*notices, *reply.notices),
        )


def _priced(usage: Usage, endpoint: Endpoint) -> Usage:
    """Prices change with the hour and the size of the prompt, so each request is priced by itself."""
    if usage.cost is not None or not (endpoint.priced_as and usage.input_tokens):
        return usage
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens, cache_read_tokens=usage.cached_tokens, output_tokens=usage.output_tokens
    )
    try:
        price = genai_prices.calc_price(counts, endpoint.model, provider_api_url=endpoint.priced_as)
    except LookupError, ValueError:
        return usage
    return structs.replace(usage, cost=float(price.total_price))
