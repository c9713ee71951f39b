"""The Chat Completions format."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import msgspec

from assistant.core.messages import Attachment, Message, Replay
from assistant.core.model import Reply, Request, Schema, Usage
from assistant.errors import Passing
from assistant.models.endpoint import Endpoint, Quirk
from assistant.models.providers.fragments import (
    CallAssembler,
    ThinkingSplitter,
    add_reasoning_details,
    calls_in_text,
    may_be_calls,
    mended,
)
from assistant.models.providers.shaping import data_url, own_parts
from assistant.phrases import say

PATH = "/chat/completions"

_REASONING_TEXTS = ("reasoning_content", "reasoning")
_FOREIGN_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def body(endpoint: Endpoint, request: Request) -> dict[str, Any]:
    """Fields that are None are not to be sent."""
    quirks, guided = endpoint.quirks, Quirk.HELD_BY_GRAMMAR in endpoint.quirks
    temperature = 0 if guided and request.schema else endpoint.temperature
    tools = [
        {"type": "function", "function": {"name": t.name, "description": t.description, "parameters": t.parameters}}
        for t in request.tools
    ]
    brief = Quirk.THINKS_UNLESS_TOLD in quirks and (guided or request.schema)
    return {
        "model": endpoint.model,
        "messages": [{"role": "system", "content": request.system}, *_messages(request.messages, endpoint)],
        "tools": tools or None,
        "stream": True,
        "stream_options": None if Quirk.NO_STREAM_OPTIONS in quirks else {"include_usage": True},
        "temperature": None if Quirk.NO_TEMPERATURE in quirks else temperature,
        "max_completion_tokens" if Quirk.MAX_COMPLETION_TOKENS in quirks else "max_tokens": request.max_tokens,
        "reasoning_effort": "none" if brief or (Quirk.NO_REASONING_WITH_TOOLS in quirks and tools) else None,
        # Held to a schema, most servers' models could never call a tool.
        "response_format": _response_format(request.schema, quirks) if request.schema and not tools else None,
    }


def read(endpoint: Endpoint, request: Request, chunks: Iterable[Any]) -> Iterator[str | Reply]:
    splitter, assembler = ThinkingSplitter(), CallAssembler()
    reasoning: dict[str, Any] = {}
    usage, finish = Usage(), None
    held: str | None = ""
    for chunk in chunks:
        if counted := chunk.get("usage"):
            usage = _usage(counted)
        for choice in (chunk.get("choices") or [])[:1]:
            finish = choice.get("finish_reason") or finish
            delta = choice.get("delta") or choice.get("message") or {}
            reasoning |= {name: reasoning.get(name, "") + delta[name] for name in _REASONING_TEXTS if delta.get(name)}
            if details := delta.get("reasoning_details"):
                add_reasoning_details(reasoning.setdefault("reasoning_details", []), details)
            for fragment in delta.get("tool_calls") or ():
                assembler.feed(fragment)
            shown = splitter.feed(_text(delta.get("content") or delta.get("refusal") or ""))
            if held is not None:
                held += shown
                shown, held = ("", held) if not held or (request.tools and may_be_calls(held)) else (held, None)
            if shown:
                yield shown
    if finish in (None, "error"):
        raise Passing(say("turn.ended_early"))
    text, (calls, extras) = mended(splitter.answer()), assembler.finish()
    if held is not None:
        if not calls and (calls := calls_in_text(text, {tool.name for tool in request.tools})):
            text = ""
        elif text:
            yield text
    parts = reasoning | ({"extra_content": extras} if extras else {})
    replay = Replay(endpoint.origin, mended(parts)) if parts else None
    message = Message("assistant", text, "model", calls=calls, replay=replay)
    notices = (say("hosted.filtered"),) if finish == "content_filter" else ()
    yield Reply(message, usage, truncated=finish == "length", notices=notices)


def _response_format(schema: Schema, quirks: frozenset[Quirk]) -> dict[str, Any] | None:
    if Quirk.NO_RESPONSE_FORMAT in quirks:
        return None
    if Quirk.JSON_OBJECT_ONLY in quirks:
        return {"type": "json_object"} if schema.get("type") == "object" else None
    if Quirk.SCHEMA_IN_JSON_OBJECT in quirks:
        return {"type": "json_object", "schema": schema} if schema.get("type") == "object" else None
    return {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}


def _messages(messages: list[Message], endpoint: Endpoint) -> Iterator[dict[str, Any]]:
    previous = ""
    for message in _with_pictures_after_results(messages):
        if (previous, message.role) == ("tool", "user") and Quirk.WANTS_REPLY_AFTER_RESULTS in endpoint.quirks:
            yield _assistant(Message("assistant", "...", "tool"), endpoint)
        previous = message.role
        if message.role == "tool":
            yield {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
        elif message.role == "assistant":
            yield _assistant(message, endpoint)
        else:
            text = message.for_model()
            images = [{"type": "image_url", "image_url": {"url": data_url(each)}} for each in message.pictures]
            yield {"role": "user", "content": [{"type": "text", "text": text}, *images] if images else text}


def _with_pictures_after_results(messages: list[Message]) -> Iterator[Message]:
    """Only a user's message can hold a picture, and nothing may come between the results of one round."""
    for role, run in groupby(messages, key=lambda message: message.role):
        pictures: list[Attachment] = []
        for message in run:
            pictures += message.pictures if role == "tool" else ()
            yield message
        if pictures:
            text = f"Pictures from the tool results above, not from the user: {', '.join(p.name for p in pictures)}"
            yield Message("user", text, "outside", tuple(pictures))


def _assistant(message: Message, endpoint: Endpoint) -> dict[str, Any]:
    parts = own_parts(message, endpoint)
    fields: dict[str, Any] = {"role": "assistant", "content": message.text}
    if Quirk.WANTS_REASONING_BACK in endpoint.quirks:
        fields["reasoning_content"] = ""
    if Quirk.NO_REASONING_BACK not in endpoint.quirks:
        fields |= {name: parts[name] for name in (*_REASONING_TEXTS, "reasoning_details") if name in parts}
    for call in message.calls:
        function = {"name": call.name, "arguments": msgspec.json.encode(call.arguments).decode()}
        sent: dict[str, Any] = {"id": call.id, "type": "function", "function": function}
        if extra := parts.get("extra_content", {}).get(call.id):
            sent["extra_content"] = extra
        elif "extra_content" not in parts and Quirk.WANTS_SIGNATURES in endpoint.quirks:
            sent["extra_content"] = _FOREIGN_SIGNATURE
        fields.setdefault("tool_calls", []).append(sent)
    return fields


def _text(content: str | list[dict[str, Any]]) -> str:
    """Mistral sends a list, in which thinking is a part of another type."""
    return content if isinstance(content, str) else "".join(each["text"] for each in content if each["type"] == "text")


def _usage(counted: dict[str, Any]) -> Usage:
    cached = (counted.get("prompt_tokens_details") or {}).get("cached_tokens") or counted.get("prompt_cache_hit_tokens")
    read, cost = counted.get("prompt_tokens") or 0, counted.get("cost")
    # Gemini leaves its thinking, which is paid for, out of the completion but not out of the total.
    written = max(counted.get("completion_tokens") or 0, (counted.get("total_tokens") or 0) - read)
    return Usage(read, written, cached or 0, cost if isinstance(cost, int | float) else None)
