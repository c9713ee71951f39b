"""The embedded model as a `Model`. It knows text and grammars; guided calling gives it tools."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from jinja2 import Template
from jinja2.sandbox import ImmutableSandboxedEnvironment

from assistant.core.budget import reply_room
from assistant.core.cancellation import Cancellation
from assistant.core.messages import from_model
from assistant.core.model import Reply, Request, Schema
from assistant.models.embedded.engine import Finished, Job, engine_for
from assistant.models.endpoint import Endpoint

_MARK = "\ue000"
_CHAT_TEMPERATURE = 0.2


class EmbeddedModel:
    def __init__(self, endpoint: Endpoint) -> None:
        self.profile = endpoint.profile
        self._endpoint = endpoint
        self._engine = engine_for(Path(endpoint.model))

    def respond(self, request: Request, cancel: Cancellation) -> Iterator[str | Reply]:
        said: list[str] = []
        for piece in self._engine.generate(self._job(request), cancel):
            if isinstance(piece, Finished):
                if request.opening and not said:
                    said.append(request.opening)
                    yield request.opening
                yield Reply(from_model("".join(said)), piece.usage, piece.truncated)
            else:
                if request.opening and not said:  # The engine drops the space before its first word.
                    piece = request.opening + " " * (request.opening.isascii() and piece[0].isalnum()) + piece
                said.append(piece)
                yield piece

    def _job(self, request: Request) -> Job:
        turns = [("system", request.system), *((each.role, each.for_model()) for each in request.messages)]
        reusable = self._render([*turns[: len(turns) - 1 - 2 * request.passing_exchanges], ("user", _MARK)])
        chosen = self._endpoint.temperature
        temperature = (_CHAT_TEMPERATURE if chosen is None else chosen) if request.purpose == "chat" else 0
        limit = self._endpoint.max_output_tokens or reply_room(self.profile.window)
        return Job(
            self._render(turns) + request.opening,
            reusable.rpartition(_MARK)[0],
            max_tokens=limit if request.max_tokens is None else request.max_tokens,
            grammar=_json_grammar(request.schema) if request.schema else request.grammar,
            temperature=temperature,
            closed=request.schema is not None or request.closed,
            pinned=request.purpose == "routing",
        )

    def _render(self, turns: list[tuple[str, str]]) -> str:
        manifest = self._engine.manifest
        # Text must not be able to end its own turn and speak as someone else.
        messages = [{"role": role, "content": text.replace("<|", "<\u200b|")} for role, text in turns]
        return _template(manifest.template).render(
            messages=messages,
            add_generation_prompt=True,
            enable_thinking=False,
            bos_token=manifest.start_token,
            eos_token=manifest.end_token,
        )


@cache
def _template(source: str) -> Template:
    return ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True).from_string(source)


def _json_grammar(schema: Schema) -> str:
    """Every token costs time, so there is no room for indentation or for keys that nobody asked for."""
    compact = _closed(schema) | {"x-guidance": {"whitespace_flexible": False, "lenient": True}}
    return f"start: json\njson: %json {msgspec.json.encode(compact).decode()}"


def _closed(node: Any) -> Any:
    if isinstance(node, list):
        return [_closed(each) for each in node]
    if not isinstance(node, dict):
        return node
    shut = {"additionalProperties": False} if node.get("type") == "object" and "properties" in node else {}
    return shut | {name: _closed(value) for name, value in node.items()}
