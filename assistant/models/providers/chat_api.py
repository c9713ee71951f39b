"""The Chat Completions format, and putting a reply together from the streams of servers that only roughly follow it."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import Any

import msgspec
from msgspec import Struct

from assistant.core.messages import Attachment, Message, Replay, ToolCall
from assistant.core.model import Reply, Request, Schema, Usage
from assistant.errors import Passing
from assistant.models.endpoint import Endpoint, Quirk
from assistant.models.providers.shaping import data_url, mended, own_parts, parsed_arguments, parsed_call
from assistant.phrases import say

PATH = "/chat/completions"

_REASONING_TEXTS = ("reasoning_content", "reasoning")
_FOREIGN_SIGNATURE = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_WRAPPER = re.compile(r"\A(?:```\w*|<tool_call>)\s*|\s*(?:```|</tool_call>)\Z")
_CALL_STARTS = ("{", "[{", "```", "<tool_call>")
_OPEN, _CLOSE = "<think>", "</think>"
_CONTINUED = ("text", "summary")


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
    splitter, assembler = _ThinkingSplitter(), _CallAssembler()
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
                _add_reasoning_details(reasoning.setdefault("reasoning_details", []), details)
            for fragment in delta.get("tool_calls") or ():
                assembler.feed(fragment)
            shown = splitter.feed(_text(delta.get("content") or delta.get("refusal") or ""))
            if held is not None:
                held += shown
                shown, held = ("", held) if not held or (request.tools and _may_be_calls(held)) else (held, None)
            if shown:
                yield shown
    if finish in (None, "error"):
        raise Passing(say("turn.ended_early"))
    text, (calls, extras) = mended(splitter.answer()), assembler.finish()
    if held is not None:
        if not calls and (calls := _calls_in_text(text, {tool.name for tool in request.tools})):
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


class _Draft(Struct):
    id: str
    name: str = ""
    arguments: list[str] = []
    extra: Any = None


class _CallAssembler:
    def __init__(self) -> None:
        self._drafts: list[_Draft] = []
        self._by_index: dict[int, _Draft] = {}

    def feed(self, fragment: dict[str, Any]) -> None:
        """Servers leave out indexes and ids, or reuse them, so both count: a new one of either opens a call."""
        index, call_id, function = fragment.get("index"), fragment.get("id") or "", fragment.get("function") or {}
        draft = self._by_index.get(index) if index is not None else next(reversed(self._drafts), None)
        if draft is None or self._opens_another(draft, call_id, function):
            known = [each for each in self._drafts if call_id and each.id == call_id and index is None]
            draft = known[0] if known else _Draft(call_id)
            self._drafts += [] if known else [draft]
        if index is not None:
            self._by_index[index] = draft
        draft.id = draft.id or call_id
        if (name := function.get("name") or "") != draft.name:
            draft.name += name
        if arguments := function.get("arguments"):
            draft.arguments.append(_as_text(arguments))
        draft.extra = fragment.get("extra_content") or draft.extra

    def finish(self) -> tuple[tuple[ToolCall, ...], dict[str, Any]]:
        """The calls, and the opaque content that came with each, by id."""
        calls: dict[str, ToolCall] = {}
        extras = {}
        for draft in self._drafts:
            call = parsed_call(draft.name, "".join(draft.arguments), "" if draft.id in calls else draft.id)
            calls[call.id] = call
            if draft.extra:
                extras[call.id] = draft.extra
        return tuple(calls.values()), extras

    @staticmethod
    def _opens_another(draft: _Draft, call_id: str, function: dict[str, Any]) -> bool:
        if call_id and draft.id:
            return call_id != draft.id
        return bool(function.get("name") and draft.arguments and parsed_arguments("".join(draft.arguments)) is not None)


class _ThinkingSplitter:
    """Only a passage at the very start is reasoning: later on, the tag is something that the answer talks about."""

    def __init__(self) -> None:
        self._all: list[str] = []
        self._held = ""
        self._thinking = False
        self._answering = False

    def feed(self, piece: str) -> str:
        """The part that may be shown now."""
        self._all.append(piece)
        if self._answering:
            return piece
        self._held = (self._held + piece).lstrip()
        while True:
            if self._thinking:
                _, closed, rest = self._held.partition(_CLOSE)
                if not closed:
                    self._held = self._held[-len(_CLOSE) :]
                    return ""
                self._held, self._thinking = rest.lstrip(), False
            if not self._held.startswith(_OPEN):
                break
            self._held, self._thinking = self._held.removeprefix(_OPEN), True
        if _OPEN.startswith(self._held):
            return ""
        self._answering = True
        return self._held

    def answer(self) -> str:
        """The whole answer. Reasoning that came with a closing tag alone has been shown, but is not kept."""
        text = "".join(self._all).lstrip()
        while text.startswith(_OPEN):
            text = text.partition(_CLOSE)[2].lstrip()
        before, closed, after = text.partition(_CLOSE)
        quoted = _OPEN in before or before.count("`") % 2 or "```" in before
        return after.lstrip() if closed and not quoted else text


def _add_reasoning_details(blocks: list[dict[str, Any]], fragments: list[dict[str, Any]]) -> None:
    """OpenRouter streams a block in pieces, and then its signature, which holds only for the whole text."""
    for fragment in fragments:
        last = blocks[-1] if blocks else {}
        same = all(last.get(name) == fragment.get(name) for name in ("type", "index"))
        if not (blocks and same) or "data" in fragment or (last.get("signature") and fragment.get("text")):
            blocks.append(dict(fragment))
            continue
        for name, value in fragment.items():
            if value:
                last[name] = (last.get(name) or "") + value if name in _CONTINUED else value


def _may_be_calls(start: str) -> bool:
    """Whether an answer that starts so should be held back until it is known to be text."""
    compact = "".join(start[:40].split())
    if compact.startswith("```"):
        fenced = re.sub(r"\A```(json|jso|js|j)?", "", compact)
        return "[{".startswith(fenced[:2]) or fenced.startswith("{")
    return any(compact.startswith(each) or each.startswith(compact) for each in _CALL_STARTS)


def _calls_in_text(text: str, offered: Collection[str]) -> tuple[ToolCall, ...]:
    """The calls, if the text holds nothing else. One quoted within prose is an example, and never runs."""
    calls = []
    for part in re.split(r"(?<=</tool_call>)\s*(?=<tool_call>)", text.strip()):
        try:
            value = json.loads(_WRAPPER.sub("", part))
        except ValueError, RecursionError:
            return ()
        for item in value if isinstance(value, list) else [value]:
            if not isinstance(item, dict) or not isinstance(item.get("name"), str) or item["name"] not in offered:
                return ()
            if item.keys() - {"name", "arguments", "parameters", "id", "type"}:
                return ()
            arguments = item.get("arguments", item.get("parameters", {}))
            calls.append(parsed_call(item["name"], _as_text(arguments)))
    return tuple(calls)


def _as_text(arguments: object) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments)
