"""What a model is given for a turn, beside the conversation itself."""

import re
from collections.abc import Sequence

from msgspec import structs

from assistant.core.budget import fixed_tokens
from assistant.core.hooks import Context
from assistant.core.messages import Message
from assistant.core.model import Profile, Request, ToolSpec
from assistant.core.tool import FunctionTool, Tool
from assistant.core.turn import Turn
from assistant.prompts import prompt

_WORD_BREAK = re.compile(r"[_.-]+|(?<=[a-z])(?=[A-Z])")
_MOST_CHOSEN = 12
_WINDOW_PER_TOOL = 600


def instructions(further: str) -> str:
    """The same bytes from turn to turn, so that they stay cached."""
    return f"{prompt('system')}\n\n{further}".strip()


def briefing(turn: Turn, contexts: Sequence[Context]) -> str:
    now = prompt("now", now=f"{turn.now():%a %Y-%m-%d %H:%M %z}")
    return "\n".join(filter(None, (now, *(each.briefing for each in contexts))))


def offered(tools: Sequence[Tool], messages: Sequence[Message], profile: Profile) -> tuple[ToolSpec, ...]:
    """Every tool, unless servers have many or the window is small: then those that fit, or were just used."""
    specs = tuple(map(_terse, tools))
    crowded = fixed_tokens(Request("", [], specs), reads_schemas=profile.reads_schemas) > profile.window // 3
    optional = [spec for spec in specs if crowded or "__" in spec.name]
    limit = min(_MOST_CHOSEN, profile.window // _WINDOW_PER_TOOL) if crowded else _MOST_CHOSEN
    if len(optional) <= limit:
        return specs
    asked = " ".join([message.text for message in messages if message.role == "user"][-2:])
    kept = {spec.name for spec in shortlist(optional, asked, limit)}
    kept |= {call.name for message in messages[-8:] for call in message.calls}
    left_out = {spec.name for spec in optional} - kept
    return tuple(spec for spec in specs if spec.name not in left_out)


def _terse(tool: Tool) -> ToolSpec:
    """A built-in tool describes its required parameters so that the user can be asked for them. A large model needs
    only their names, and is sent every schema with every request."""
    if not (isinstance(tool, FunctionTool) and tool.function.__module__.startswith("assistant.")):
        return tool.spec
    schema = tool.spec.parameters
    properties = {
        name: {key: each[key] for key in each if key != "description" or name not in schema.get("required", ())}
        for name, each in schema["properties"].items()
    }
    return structs.replace(tool.spec, parameters=schema | {"properties": properties})


def shortlist(specs: Sequence[ToolSpec], request: str, limit: int) -> tuple[ToolSpec, ...]:
    """At most `limit` of the tools, in their own order so that the same choice gives the same prompt."""
    if len(specs) <= limit:
        return tuple(specs)
    from assistant.models.relevance import best_first

    named = [at for at, spec in enumerate(specs) if "_" in spec.name and spec.name in request]
    ranked = best_first(_WORD_BREAK.sub(" ", request), [_described(spec) for spec in specs])
    return tuple(specs[at] for at in sorted(list(dict.fromkeys((*named, *ranked)))[:limit]))


def _described(spec: ToolSpec) -> str:
    parameters = [
        f"{name} {schema.get('description', '') if isinstance(schema, dict) else ''}"
        for name, schema in spec.parameters.get("properties", {}).items()
    ]
    return _WORD_BREAK.sub(" ", f"{spec.name}: {spec.description} {', '.join(parameters)}")
