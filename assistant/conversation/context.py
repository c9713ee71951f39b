"""What a model is given for a turn, beside the conversation itself."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import structs

from assistant.core.hooks import Context
from assistant.core.messages import Message
from assistant.core.model import Profile, ToolSpec
from assistant.core.tool import FunctionTool, Tool
from assistant.core.turn import Turn
from assistant.prompts import prompt

_MOST_SERVER_TOOLS = 12


def instructions(profile: Profile, now: datetime, further: str) -> str:
    """The same bytes from turn to turn, so that they stay cached."""
    return f"{prompt('system')}\n\n{further}".strip()


def briefing(turn: Turn, contexts: Sequence[Context]) -> str:
    now = prompt("now", now=f"{turn.now():%a %Y-%m-%d %H:%M %z}")
    return "\n".join(filter(None, (now, *(each.briefing for each in contexts))))


def offered(tools: Sequence[Tool], messages: Sequence[Message], profile: Profile) -> tuple[ToolSpec, ...]:
    """Every tool, except that of many servers' tools only those that fit the request, or were just used, are kept."""
    specs = [_terse(tool) for tool in tools]
    from_servers = [spec for spec in specs if "__" in spec.name]
    if len(from_servers) <= _MOST_SERVER_TOOLS:
        return tuple(specs)
    from assistant.conversation.shortlist import shortlist

    asked = " ".join([message.text for message in messages if message.role == "user"][-2:])
    kept = {spec.name for spec in shortlist(from_servers, asked, _MOST_SERVER_TOOLS)}
    kept |= {call.name for message in messages[-8:] for call in message.calls}
    return tuple(spec for spec in specs if "__" not in spec.name or spec.name in kept)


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
