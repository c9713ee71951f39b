"""Putting a streamed reply together: its calls, its reasoning, and its text without `<think>` passages."""

import json
import re
from collections.abc import Collection
from typing import Any

import msgspec
from msgspec import Struct

from assistant.core.messages import ToolCall

_WRAPPER = re.compile(r"\A(?:```\w*|<tool_call>)\s*|\s*(?:```|</tool_call>)\Z")
_CALL_STARTS = ("{", "[{", "```", "<tool_call>")
_OPEN, _CLOSE = "<think>", "</think>"
_CONTINUED = ("text", "summary")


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
        return bool(function.get("name") and draft.arguments and _object("".join(draft.arguments)) is not None)


class ThinkingSplitter:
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


def add_reasoning_details(blocks: list[dict[str, Any]], fragments: list[dict[str, Any]]) -> None:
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


def mended(value: Any) -> Any:
    """A JSON value with its surrogates paired up, and any that is alone replaced: nothing can store or send one."""
    text = json.dumps(value, ensure_ascii=False)
    return json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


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
            value = json.loads(_WRAPPER.sub("", part))
        except (ValueError, RecursionError):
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


def _object(arguments: str) -> dict[str, Any] | None:
    try:
        return msgspec.convert(mended(json.loads(arguments.strip() or "{}")), dict[str, Any] | None) or {}
    except (ValueError, RecursionError):
        return None
