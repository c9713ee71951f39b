"""How calls are written for a small model, and read back. All notations give the same `ToolCall`."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Protocol

from msgspec import Struct, structs

from assistant.core.messages import ToolCall
from assistant.core.model import Request, ToolSpec
from assistant.models.guided import grammar
from assistant.models.guided.routes import REPLY
from assistant.models.guided.tracing import Evidence

_SEPARATOR = "; "
_DECLINING = f"{REPLY}()"


class Menu(Struct, frozen=True):
    """What the model may answer."""

    specs: Sequence[ToolSpec]
    may_decline: bool
    most_calls: int
    """Under a Lark grammar it writes this many, unless it is stopped."""
    evidence: Evidence


class Notation(Protocol):
    def write(self, calls: Sequence[ToolCall]) -> str: ...

    def constrain(self, request: Request, menu: Menu) -> Request: ...

    def read(self, text: str, menu: Menu) -> list[ToolCall]:
        """The calls that are complete so far."""


class Compact:
    """`weather("Oslo")`, or with keywords `area(base=10)`: the fewest tokens. It needs a Lark grammar."""

    def __init__(self, *, keywords: bool) -> None:
        self._keywords = keywords

    def write(self, calls: Sequence[ToolCall]) -> str:
        return _SEPARATOR.join(f"{call.name}({self._arguments(call)})" for call in calls) or _DECLINING

    def constrain(self, request: Request, menu: Menu) -> Request:
        """With a single choice, its name is written for the model: reading is much quicker than writing."""
        opening = menu.specs[0].name if len(menu.specs) == 1 and not menu.may_decline else ""
        rules = [f'arguments_{n}: "(" {self._rule(spec, menu)} ")"' for n, spec in enumerate(menu.specs)]
        call = " | ".join(f"{grammar.literal(spec.name)} arguments_{n}" for n, spec in enumerate(menu.specs))
        start = ("arguments_0" if opening else "call") + f' "{_SEPARATOR}" call' * (menu.most_calls - 1)
        start += f' | "{_DECLINING}"' * menu.may_decline
        return structs.replace(
            request,
            grammar="\n".join([f"start: {start}", f"call: {call}", *rules, grammar.terminals(menu.evidence)]),
        )

    def read(self, text: str, menu: Menu) -> list[ToolCall]:
        rest, calls = text, []
        with suppress(ValueError):
            while True:
                name, _, rest = rest.removeprefix(_SEPARATOR).partition("(")
                positions = iter(_named(name, menu).parameters.get("properties", ()))
                arguments = {}
                while not rest.startswith(")"):
                    rest = rest.removeprefix(", ")
                    key, _, rest = rest.partition("=") if self._keywords else (next(positions, ""), "", rest)
                    arguments[key], end = json.JSONDecoder().raw_decode(rest)
                    rest = rest[end:]
                calls.append(ToolCall(name, arguments))
                rest = rest[1:]
        return calls

    def _rule(self, spec: ToolSpec, menu: Menu) -> str:
        return grammar.keyword_arguments(spec) if self._keywords else grammar.positional_arguments(spec, menu.evidence)

    def _arguments(self, call: ToolCall) -> str:
        return ", ".join(
            f"{name}=" * self._keywords + json.dumps(value, ensure_ascii=False)
            for name, value in call.arguments.items()
        )


class Json:
    """For a model behind a server, where a JSON schema is the only grammar to be had."""

    def write(self, calls: Sequence[ToolCall]) -> str:
        written = [{"name": call.name, "arguments": call.arguments} for call in calls]
        return json.dumps({"calls": written}, ensure_ascii=False)

    def constrain(self, request: Request, menu: Menu) -> Request:
        choices = [_object(name={"const": spec.name}, arguments=spec.parameters) for spec in menu.specs]
        calls = {
            "type": "array",
            "items": {"anyOf": choices},
            "minItems": int(not menu.may_decline),
            "maxItems": menu.most_calls,
        }
        definitions = {name: each for spec in menu.specs for name, each in spec.parameters.get("$defs", {}).items()}
        return structs.replace(request, schema=_object(calls=calls) | ({"$defs": definitions} if definitions else {}))

    def read(self, text: str, menu: Menu) -> list[ToolCall]:
        try:
            calls = json.loads(re.sub(r"\A[^{]*|[^}]*\Z", "", text))["calls"]
            return [ToolCall(_named(each["name"], menu).name, dict(each["arguments"])) for each in calls]
        except (KeyError, TypeError, ValueError):
            return []


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _named(name: str, menu: Menu) -> ToolSpec:
    for spec in menu.specs:
        if spec.name == name:
            return spec
    raise ValueError(name)
