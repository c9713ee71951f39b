"""The Responses format, which OpenAI's reasoning models need for tools."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from assistant.core.messages import Message, Replay
from assistant.core.model import Reply, Request, Usage
from assistant.errors import Failure, Passing
from assistant.models.endpoint import Endpoint, Quirk
from assistant.models.providers.shaping import data_url, is_plain_object, mended, own_parts, parsed_call
from assistant.phrases import say

PATH = "/responses"


def body(endpoint: Endpoint, request: Request) -> dict[str, Any]:
    """Fields that are None are not to be sent."""
    tools = [
        {"type": "function", "name": t.name, "description": t.description, "parameters": t.parameters, "strict": False}
        for t in request.tools
    ]
    held = request.schema and is_plain_object(request.schema) and Quirk.NO_RESPONSE_FORMAT not in endpoint.quirks
    form = {"type": "json_schema", "name": "answer", "schema": request.schema, "strict": False}
    return {
        "model": endpoint.model,
        "instructions": request.system,
        "input": [item for message in request.messages for item in _items(message, endpoint)],
        "tools": tools or None,
        "stream": True,
        "store": False,  # The default keeps the conversation on OpenAI's side for a month or more.
        "temperature": None if Quirk.NO_TEMPERATURE in endpoint.quirks else endpoint.temperature,
        "max_output_tokens": request.max_tokens,
        "text": {"format": form} if held else None,
    }


def read(endpoint: Endpoint, request: Request, events: Iterable[Any]) -> Iterator[str | Reply]:
    said, items = [], []
    for event in events:
        match event.get("type"):
            case "response.output_text.delta" | "response.refusal.delta":
                said.append(event["delta"])
                yield event["delta"]
            case "response.output_item.done":
                items.append(event["item"])
            case "response.failed" | "error":
                reason = ((event.get("response") or {}).get("error") or event).get("message", "")
                raise Failure(say("hosted.failed", name=endpoint.profile.name, reason=reason))
            case "response.completed" | "response.incomplete":
                response = event["response"]
                yield _reply(endpoint, mended("".join(said)), items or response.get("output") or [], response)
                return
    raise Passing(say("turn.ended_early"))


def _reply(endpoint: Endpoint, text: str, items: list[Any], response: dict[str, Any]) -> Reply:
    calls = tuple(
        parsed_call(item.get("name", ""), item.get("arguments") or "", item.get("call_id", ""))
        for item in items
        if item["type"] == "function_call"
    )
    # Text and arguments are rebuilt from the message, so that what is forgotten there is gone from here too.
    parts = {
        "reasoning": [item for item in items if item["type"] == "reasoning" and item.get("encrypted_content")],
        "phase": next((item.get("phase") for item in reversed(items) if item["type"] == "message"), None),
    }
    replay = Replay(endpoint.origin, mended(parts)) if any(parts.values()) else None
    counted = response.get("usage") or {}
    cached = (counted.get("input_tokens_details") or {}).get("cached_tokens")
    cut_by = (response.get("incomplete_details") or {}).get("reason")
    return Reply(
        Message("assistant", text, "model", calls=calls, replay=replay),
        Usage(counted.get("input_tokens") or 0, counted.get("output_tokens") or 0, cached or 0),
        truncated=cut_by == "max_output_tokens",
        notices=(say("hosted.filtered"),) if cut_by == "content_filter" else (),
    )


def _items(message: Message, endpoint: Endpoint) -> Iterator[dict[str, Any]]:
    if message.role == "tool":
        yield {"type": "function_call_output", "call_id": message.call_id, "output": _content(message)}
    elif message.role == "user":
        yield {"role": "user", "content": _content(message)}
    else:
        parts = own_parts(message, endpoint)
        yield from parts.get("reasoning", ())
        if message.text:
            phase = {"phase": parts["phase"]} if parts.get("phase") else {}
            yield {"role": "assistant", "content": message.text, **phase}
        for call in message.calls:
            arguments = msgspec.json.encode(call.arguments).decode()
            yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}


def _content(message: Message) -> str | list[dict[str, Any]]:
    images = [{"type": "input_image", "image_url": data_url(each), "detail": "auto"} for each in message.pictures]
    return [{"type": "input_text", "text": message.for_model()}, *images] if images else message.for_model()
