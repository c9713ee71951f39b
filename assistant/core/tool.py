"""A tool is a typed function with a docstring."""

import inspect
from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, get_args, get_origin, get_type_hints, overload

import msgspec

from assistant.core.messages import Result
from assistant.core.model import ToolSpec
from assistant.core.structured import schema_of
from assistant.core.turn import Tool, Turn
from assistant.errors import BadArguments
from assistant.phrases import say

__all__ = ["FunctionTool", "Result", "Stated", "Tool", "Turn", "tool"]


class Stated(str):
    """Describes a parameter that states a fact, such as a place, time, amount or path, which may not be invented.

    Write `Annotated[str, Stated("city")]`. A plain string describes a parameter that the model composes.
    """

    # `Annotated` caches by equality, and would otherwise hand back a plain string with the same text.
    __hash__ = object.__hash__


class FunctionTool:
    def __init__(self, function: Callable[..., object], *, changes: bool = False) -> None:
        self.function = function
        self.changes = changes
        self._parameters = dict(inspect.signature(function).parameters)
        self._wants_turn = self._parameters.pop("turn", None) is not None

    @cached_property
    def spec(self) -> ToolSpec:
        schema = schema_of(self._arguments)
        del schema["additionalProperties"]
        if not schema["required"]:
            del schema["required"]
        stated = []
        for name, described in schema["properties"].items():
            described.pop("default", None)
            if description := self._description(name):
                described["description"] = str(description)
            if isinstance(description, Stated):
                stated.append(name)
        summary = " ".join((inspect.getdoc(self.function) or "").split("\n\n")[0].split())
        return ToolSpec(self.function.__name__, summary, schema, tuple(stated))

    def run(self, turn: Turn, arguments: dict[str, Any]) -> Result:
        # Models send null for "not given", and numbers where text is wanted.
        given = {
            name: str(value) if self._types.get(name) is str and isinstance(value, int | float) else value
            for name, value in arguments.items()
            if value is not None
        }
        try:
            values = msgspec.structs.asdict(msgspec.convert(given, self._arguments, strict=False))
        except msgspec.ValidationError as error:
            names = ", ".join(self._parameters) or "-"
            raise BadArguments(say("turn.bad_arguments", tool=self.spec.name, problem=error, names=names)) from None
        outcome = self.function(turn=turn, **values) if self._wants_turn else self.function(**values)
        if inspect.iscoroutine(outcome):
            import asyncio

            outcome = asyncio.run(outcome)
        if isinstance(outcome, Result):
            return outcome
        return Result(outcome if isinstance(outcome, str) else msgspec.json.encode(outcome, enc_hook=str).decode())

    @cached_property
    def _types(self) -> dict[str, Any]:
        return get_type_hints(self.function)

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)

    @cached_property
    def _arguments(self) -> type[msgspec.Struct]:
        fields: list[Any] = [
            (name, self._hints.get(name, str), msgspec.NODEFAULT if each.default is each.empty else each.default)
            for name, each in self._parameters.items()
        ]
        return msgspec.defstruct("Arguments", fields, kw_only=True, forbid_unknown_fields=True)

    def _description(self, name: str) -> str:
        hint = self._hints.get(name)
        notes = get_args(hint)[1:] if get_origin(hint) is Annotated else ()
        return next((note for note in notes if isinstance(note, str)), "")


@overload
def tool(function: Callable[..., object], /) -> FunctionTool: ...
@overload
def tool(*, changes: bool) -> Callable[[Callable[..., object]], FunctionTool]: ...
def tool(function: Callable[..., object] | None = None, /, *, changes: bool = False) -> object:
    """Make a tool of a function. The docstring's first paragraph is what the model reads.

    A parameter named `turn` receives the `Turn`. The function returns a `Result`, text, or anything JSON can hold.
    """
    return FunctionTool(function) if function else lambda function: FunctionTool(function, changes=changes)
