"""The embedded model as a `Model`. It knows text and grammars; guided calling gives it tools."""

import re
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path
from time import strftime
from typing import Any

import msgspec
from jinja2 import Template
from jinja2.sandbox import ImmutableSandboxedEnvironment

from assistant.core.budget import reply_room, tokens
from assistant.core.cancellation import Cancellation
from assistant.core.messages import from_model
from assistant.core.model import Piece, Reply, Request, Schema, Usage
from assistant.models.embedded.catalogue import read_manifest
from assistant.models.embedded.engine import Finished, Job, Slot, engine_for
from assistant.models.endpoint import Endpoint
from assistant.phrases import say

_MARK = "\ue000"
_CHAT_TEMPERATURE = 0.2
_LAYOUT = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "lenient": True}
_LOOP_CHARACTERS = 48
_FEW_KINDS = 4  # Of characters, as in a rule or a table's padding.
_MOST_REPEATS = 4
_SLOTS = {"chat": Slot.CHAT, "routing": Slot.ROUTING}
# SmolLM3's template would otherwise open with the date, and no saved state would outlast the day.
_OWN_SYSTEM_PROMPT = "/system_override"


class EmbeddedModel:
    def __init__(self, endpoint: Endpoint) -> None:
        folder = Path(endpoint.model)
        self.profile = endpoint.profile
        self._endpoint = endpoint
        self._manifest = read_manifest(folder)
        self._engine = engine_for(folder / self._manifest.gguf, self.profile.window, folder / "states")

    def respond(self, request: Request, cancel: Cancellation) -> Iterator[Piece]:
        said, job = "", self._job(request)
        with closing(self._engine.generate(job, cancel)) as pieces:
            for piece in pieces:
                if isinstance(piece, Finished):
                    yield Reply(from_model(said), piece.usage, piece.truncated)
                    continue
                yield piece
                said += piece if isinstance(piece, str) else ""
                if "grammar" not in job.options and is_looping(said):
                    usage = Usage(tokens(job.prompt), tokens(said))
                    yield Reply(from_model(said), usage, notices=(say("embedded.looping"),))
                    return

    def _job(self, request: Request) -> Job:
        turns = [("system", request.system), *((each.role, each.for_model()) for each in request.messages)]
        lesson = self._render([*turns[: 1 + request.taught], ("user", _MARK)]) if request.taught else ""
        chosen = self._endpoint.temperature
        temperature = (_CHAT_TEMPERATURE if chosen is None else chosen) if request.purpose == "chat" else 0
        options: dict[str, Any] = {"temperature": temperature, "top_k": 40, "top_p": 0.9}
        if grammar := _json_grammar(request.schema) if request.schema else request.grammar:
            options["grammar"] = f"%llguidance {{}}\n{grammar}"
        limit = request.max_tokens or self._endpoint.max_output_tokens or reply_room(self.profile.window)
        slot = _SLOTS.get(request.purpose, Slot.OTHER)
        return Job(self._render(turns), slot, limit, lesson.partition(_MARK)[0], options)

    def _render(self, turns: list[tuple[str, str]]) -> str:
        manifest = self._manifest
        # Text must not be able to end its own turn and speak as someone else, or switch thinking on.
        messages = [
            {"role": role, "content": re.sub(r"<(?=\|)|/(?=think)", "\\g<0>\u200b", text)} for role, text in turns
        ]
        if _OWN_SYSTEM_PROMPT in manifest.template:
            messages[0]["content"] += _OWN_SYSTEM_PROMPT
        return _template(manifest.template).render(
            messages=messages,
            add_generation_prompt=True,
            enable_thinking=False,
            bos_token="",  # The engine adds it, for a model that wants one.
            eos_token=manifest.end_token,
            strftime_now=strftime,
        )


def is_looping(text: str) -> bool:
    """Left alone, a small model may repeat itself until its budget is gone. A penalty would also spoil its copying."""
    tail = text[-_LOOP_CHARACTERS:]
    if len(set(tail)) > _FEW_KINDS and len(tail) == _LOOP_CHARACTERS and text.count(tail) >= _MOST_REPEATS:
        return True
    lines = [line for line in (each.lstrip("0123456789.-* ") for each in text.split("\n")[:-1]) if len(line) > 1]
    return len(lines) - len(set(lines)) > max(_MOST_REPEATS, len(lines) // 3)


@cache
def _template(source: str) -> Template:
    without_training_marks = re.sub(r"\{%-? *(?:end)?generation *-?%\}", "{% if false %}{% endif %}", source)
    return ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True).from_string(without_training_marks)


def _json_grammar(schema: Schema) -> str:
    """Every token costs time, so there is no room for indentation or for keys that nobody asked for."""
    compact = _closed(schema) | {"x-guidance": _LAYOUT}
    return f"start: %json {msgspec.json.encode(compact).decode()}"


def _closed(node: Any) -> Any:
    if isinstance(node, list):
        return [_closed(each) for each in node]
    if not isinstance(node, dict):
        return node
    shut = {"additionalProperties": False} if node.get("type") == "object" and "properties" in node else {}
    return shut | {name: _closed(value) for name, value in node.items()}
