"""What a small model is taught about the built-in tools."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from assistant import prompts
from assistant.core.messages import ToolCall
from assistant.core.model import Example, ToolSpec

REPLY = "reply"
FOLLOW_UP = "follow_up"

_FOLDER = Path(prompts.__file__).with_name("routes")


class Route(Struct, frozen=True, forbid_unknown_fields=True):
    """`prompts/routes/calls.toml` explains the fields."""

    examples: list[list[Any]] = field(default_factory=list)
    always: bool = False
    copied: tuple[str, ...] = ()
    figures: tuple[str, ...] = ()
    whole: tuple[str, ...] = ()
    written: dict[str, str] = field(default_factory=dict)
    carried: tuple[str, ...] = ()
    beside: tuple[str, str, str] | None = None
    dated: str = ""
    reads: bool = False


@cache
def routes() -> dict[str, Route]:
    return msgspec.toml.decode((_FOLDER / "calls.toml").read_bytes(), type=dict[str, Route])


@cache
def labelled_requests() -> dict[str, list[str]]:
    return tomllib.loads((_FOLDER / "requests.toml").read_text(encoding="utf-8"))


@cache
def unfamiliar_examples() -> list[tuple[list[ToolSpec], Example]]:
    """Made-up tools, with requests for them, that teach how to call one from its description."""
    return msgspec.json.decode((_FOLDER / "unfamiliar.json").read_bytes(), type=list[tuple[list[ToolSpec], Example]])


def route_of(name: str) -> Route:
    return routes().get(name) or Route()


def narrowed(spec: ToolSpec) -> ToolSpec:
    """The tool with only the parameters that the model fills in as it chooses, and what it must copy marked."""
    route, required = route_of(spec.name), spec.parameters.get("required", ())
    copied = (*spec.stated, *route.copied)
    chosen = [name for name in spec.parameters["properties"] if name not in (*route.whole, *route.written)]
    shown = max(len(example) - 1 for example in route.examples)
    properties = {name: spec.parameters["properties"][name] for name in chosen[:shown]}
    parameters = {
        "type": "object",
        "properties": properties,
        "required": [each for each in required if each in properties],
    }
    return ToolSpec(spec.name, spec.description, parameters, copied)


def examples_of(spec: ToolSpec | None) -> list[Example]:
    """For a narrowed tool; for None, the examples of a plain reply."""
    if spec is None:
        return [Example(text) for (text,) in route_of(REPLY).examples]
    return [
        Example(text, (ToolCall(spec.name, dict(zip(spec.parameters["properties"], values, strict=False))),))
        for text, *values in route_of(spec.name).examples
    ]
