"""Tool calls from a stream's fragments, or from an answer that is nothing but a call."""

import re
from collections.abc import Collection
from typing import Any

import msgspec
from msgspec import Struct

from assistant.core.messages import ToolCall

_WRAPPER = re.compile(r"\A(?:```\w*|<tool_call>)\s*|\s*(?:```|</tool_call>)\Z")
_CALL_STARTS = ("{", "[{", "```", "<tool_call>")


class _Draft(Struct):
    id: str
    name: str = ""
    arguments: list[str] = []
    extra: Any = None


class CallAssembler:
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
            draft.arguments.append(arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode())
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
        return bool(function.get("name") and draft.arguments and _object("".join(draft.arguments)) is not None)


def parsed_call(name: str, arguments: str, call_id: str = "") -> ToolCall:
    values = _object(arguments)
    call = ToolCall(name or "unnamed", values or {}, malformed=values is None)
    return msgspec.structs.replace(call, id=call_id) if call_id else call


def may_be_calls(start: str) -> bool:
    """Whether an answer that starts so should be held back until it is known to be text."""
    compact = "".join(start[:40].split())
    if compact.startswith("```"):
        fenced = re.sub(r"\A```(json|jso|js|j)?", "", compact)
        return "[{".startswith(fenced[:2]) or fenced.startswith("{")
    return any(compact.startswith(each) or each.startswith(compact) for each in _CALL_STARTS)


def calls_in_text(text: str, offered: Collection[str]) -> tuple[ToolCall, ...]:
    """The calls, if the text holds nothing else. One quoted within prose is an example, and never runs."""
    calls = []
    for part in re.split(r"(?<=</tool_call>)\s*(?=<tool_call>)", text.strip()):
        try:
            value = msgspec.json.decode(_WRAPPER.sub("", part))
        except (msgspec.DecodeError, RecursionError):
            return ()
        for item in value if isinstance(value, list) else [value]:
            if not isinstance(item, dict) or not isinstance(item.get("name"), str) or item["name"] not in offered:
                return ()
            if item.keys() - {"name", "arguments", "parameters", "id", "type"}:
                return ()
            arguments = item.get("arguments", item.get("parameters", {}))
            encoded = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
            calls.append(parsed_call(item["name"], encoded))
    return tuple(calls)


def _object(arguments: str) -> dict[str, Any] | None:
    try:
        return msgspec.json.decode(arguments.strip() or "{}", type=dict[str, Any] | None) or {}
    except (msgspec.DecodeError, RecursionError):
        return None
