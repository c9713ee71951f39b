"""A model behind a server. It learns what each server refuses, and asks again without."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import httpx2
import msgspec
import openai
from msgspec import structs

from assistant.core.budget import fit, fixed_tokens, message_tokens
from assistant.core.cancellation import Cancellation
from assistant.core.messages import Message
from assistant.core.model import Reply, Request
from assistant.errors import Failure, ImagesRefused
from assistant.models.endpoint import Endpoint
from assistant.models.providers import chat_api, responses_api
from assistant.models.providers.connection import Rejected, client_for, translated_errors
from assistant.models.providers.content import origin_of
from assistant.phrases import say
from assistant.prompts import prompt

_OPTIONAL_FIELDS = ("max_tokens", "temperature", "stream_options", "response_format", "tools")
_ABOUT_LENGTH = re.compile(r"context[ _](length|size|window)|too (long|many tokens)|maximum.{0,30}tokens", re.I)
_ABOUT_IMAGES = re.compile(r"image|vision|multi-?modal|mmproj", re.I)
_MOST_ADJUSTMENTS = 6
_IMAGE_BYTES = 3_000_000

_refused: defaultdict[str, set[str]] = defaultdict(set)


class HostedModel:
    def __init__(self, endpoint: Endpoint) -> None:
        self.profile = endpoint.profile
        self._endpoint = endpoint
        self._api = responses_api if endpoint.api == "responses" else chat_api
        self._refused = _refused[origin_of(endpoint)]
        self._notices: list[str] = []

    def respond(self, request: Request, cancel: Cancellation) -> Iterator[str | Reply]:
        request, response = self._open(self._prepared(request), cancel)
        try:
            with cancel.calling(response.close), translated_errors(self._endpoint):
                for piece in self._api.read(self._endpoint, request, self._chunks(response)):
                    cancel.check()
                    yield self._annotated(piece, request) if isinstance(piece, Reply) else piece
        except Failure:
            cancel.check()
            raise
        finally:
            with suppress(httpx2.HTTPError):
                response.close()

    def _prepared(self, request: Request) -> Request:
        """Several servers accept a schema and ignore it, so a model that can read one is told it in words too."""
        if request.schema and not self.profile.small:
            told = prompt("schema", schema=msgspec.json.encode(request.schema).decode())
            request = structs.replace(request, system=f"{request.system}\n\n{told}")
        return _without_images(request, keep=_IMAGE_BYTES if self.profile.sees else 0)

    def _open(self, request: Request, cancel: Cancellation) -> tuple[Request, httpx2.Response]:
        adjustments = 0
        while True:
            cancel.check()
            fields = self._api.body(self._endpoint, request, self._refused)
            body = {name: value for name, value in fields.items() if value is not None and name not in self._refused}
            try:
                with translated_errors(self._endpoint):
                    client = client_for(self._endpoint)
                    return request, client.post(self._api.PATH, body=body, cast_to=httpx2.Response, stream=True)
            except Rejected as rejection:
                adjustments += 1
                if adjustments > _MOST_ADJUSTMENTS:
                    raise
                request = self._adjusted(request, body, rejection)

    def _adjusted(self, request: Request, body: dict[str, Any], rejection: Rejected) -> Request:
        reason = rejection.reason.lower()
        if _has_images(request.messages) and (rejection.status == 413 or _ABOUT_IMAGES.search(reason)):
            if not _has_images(request.messages[:-1]):
                raise ImagesRefused(str(rejection))
            return _without_images(request, keep=sum(len(each.image) for each in request.messages[-1].attachments))
        if _ABOUT_LENGTH.search(reason):
            return fit(request, max(_size(request) * 3 // 4, fixed_tokens(request) * 3 // 2))
        sent = [name for name in _OPTIONAL_FIELDS if name in body]
        sent += [name for name in chat_api.REASONING_FIELDS if any(name in each for each in body.get("messages", ()))]
        named = [name for name in sent if name in reason and (name != "tools" or "support" in reason)]
        if not named:
            raise rejection
        has_plainer_form = named[0] == "response_format" and "json_schema" not in self._refused
        self._refused.add("json_schema" if has_plainer_form else named[0])
        if named[0] in ("temperature", "tools"):
            self._notices.append(say(f"hosted.dropped_{named[0]}", name=self.profile.name))
        return request

    def _chunks(self, response: httpx2.Response) -> Iterator[Any]:
        """Raw objects rather than the SDK's models, which fail on the gaps that compatible servers leave."""
        if response.headers.get("content-type", "").startswith("application/json"):
            whole = msgspec.json.decode(response.read(), type=dict[str, Any])
            if error := whole.get("error"):
                reason = error.get("message", error) if isinstance(error, dict) else error
                raise Failure(say("hosted.failed", name=self.profile.name, reason=reason))
            yield whole
        elif "html" in response.headers.get("content-type", ""):
            raise Failure(say("hosted.not_the_api", url=self._endpoint.base_url))
        else:
            yield from openai.Stream(cast_to=object, response=response, client=client_for(self._endpoint))

    def _annotated(self, reply: Reply, request: Request) -> Reply:
        sent, counted = _size(request), reply.usage.input_tokens
        # The estimate runs up to 1.6 times too high. A wider gap means that the server dropped part of the prompt.
        if self.profile.local and sent > 5000 and 1000 < counted < sent / 2.5 and "window" not in self._refused:
            self._refused.add("window")
            self._notices.append(say("hosted.silently_cut", counted=counted))
        return structs.replace(reply, notices=(*self._notices, *reply.notices))


def _size(request: Request) -> int:
    return fixed_tokens(request) + sum(map(message_tokens, request.messages))


def _has_images(messages: list[Message]) -> bool:
    return any(each.image for message in messages for each in message.attachments)


def _without_images(request: Request, *, keep: int) -> Request:
    """The request with a placeholder for each picture beyond the newest `keep` bytes of them."""
    messages = []
    for message in reversed(request.messages):
        attachments = []
        for each in message.attachments:
            keep -= len(each.image)
            dropped = each.image and keep < 0
            attachments.append(structs.replace(each, image=b"", text=each.text or "[picture]") if dropped else each)
        messages.append(structs.replace(message, attachments=tuple(attachments)))
    return structs.replace(request, messages=messages[::-1])
