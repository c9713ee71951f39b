"""The Chat Completions format."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from assistant.core.messages import Message, Replay
from assistant.core.model import Reply, Request, Usage
from assistant.errors import Passing
from assistant.models.endpoint import Endpoint
from assistant.models.providers.calls import CallAssembler, calls_in_text, may_be_calls
from assistant.models.providers.content import data_url, origin_of, own_parts
from assistant.models.providers.thinking import ThinkingSplitter
from assistant.phrases import say

PATH = "/chat/completions"
REASONING_FIELDS = ("reasoning_content", "reasoning", "reasoning_details")

_FOREIGN_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def body(endpoint: Endpoint, request: Request, refused: set[str]) -> dict[str, Any]:
    messages = [_message(each, endpoint, refused) for each in request.messages]
    fields: dict[str, Any] = {
        "model": endpoint.model,
        "messages": [{"role": "system", "content": request.system}, *messages],
        "stream": True,
        "stream_options": {"include_usage": True},
        "temperature": 0 if endpoint.profile.small and request.schema else endpoint.temperature,
        "max_completion_tokens" if "max_tokens" in refused else "max_tokens": request.max_tokens
        or endpoint.max_output_tokens,
    }
    if request.tools:
        fields["tools"] = [
            {"type": "function", "function": {"name": t.name, "description": t.description, "parameters": t.parameters}}
            for t in request.tools
        ]
    if request.schema and "json_schema" in refused:
        fields["response_format"] = {"type": "json_object", "schema": request.schema}
    elif request.schema:
        fields["response_format"] = {"type": "json_schema", "json_schema": {"name": "answer", "schema": request.schema}}
    return fields


def read(endpoint: Endpoint, request: Request, chunks: Iterable[Any]) -> Iterator[str | Reply]:
    splitter, assembler = ThinkingSplitter(), CallAssembler()
    reasoning: dict[str, Any] = {}
    usage, finish = Usage(), None
    held: str | None = ""
    for chunk in chunks:
        if counted := chunk.get("usage"):
            usage = Usage(counted.get("prompt_tokens") or 0, counted.get("completion_tokens") or 0)
        for choice in (chunk.get("choices") or [])[:1]:
            finish = choice.get("finish_reason") or finish
            delta = choice.get("delta") or choice.get("message") or {}
            for name in REASONING_FIELDS:
                if piece := delta.get(name):
                    reasoning[name] = reasoning[name] + piece if name in reasoning else piece
            for fragment in delta.get("tool_calls") or ():
                assembler.feed(fragment)
            shown = splitter.feed(delta.get("content") or delta.get("refusal") or "")
            if held is not None:
                held += shown
                shown, held = ("", held) if not held or (request.tools and may_be_calls(held)) else (held, None)
            if shown:
                yield shown
    if finish in (None, "error"):
        raise Passing(say("turn.ended_early"))
    text, (calls, extras) = splitter.answer(), assembler.finish()
    if held is not None:
        if not calls and (calls := calls_in_text(text, {tool.name for tool in request.tools})):
            text = ""
        elif text:
            yield text
    parts = reasoning | ({"extra_content": extras} if extras else {})
    replay = Replay(origin_of(endpoint), parts) if parts else None
    message = Message("assistant", text, "model", calls=calls, replay=replay)
    notices = (say("hosted.filtered"),) if finish == "content_filter" else ()
    yield Reply(message, usage, truncated=finish == "length", notices=notices)


def _message(message: Message, endpoint: Endpoint, refused: set[str]) -> dict[str, Any]:
    if message.role == "tool":
        return {"role": "tool", "tool_call_id": message.call_id, "content": message.text}
    if message.role == "user":
        images = [{"type": "image_url", "image_url": {"url": data_url(a)}} for a in message.attachments if a.image]
        text = message.for_model()
        return {"role": "user", "content": [{"type": "text", "text": text}, *images] if images else text}
    parts = own_parts(message, endpoint)
    fields: dict[str, Any] = {"role": "assistant", "content": message.text}
    fields |= {name: parts[name] for name in REASONING_FIELDS if name in parts and name not in refused}
    for call in message.calls:
        function = {"name": call.name, "arguments": msgspec.json.encode(call.arguments).decode()}
        sent: dict[str, Any] = {"id": call.id, "type": "function", "function": function}
        if extra := parts.get("extra_content", {}).get(call.id):
            sent["extra_content"] = extra
        elif not parts and endpoint.key_variable == "GEMINI_API_KEY":
            sent["extra_content"] = _FOREIGN_SIGNATURE
        fields.setdefault("tool_calls", []).append(sent)
    return fields
