"""The tools on offer (built in, the user's own, and those of MCP servers), and how a model is told of them."""

import importlib.util
import re
import sys
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from types import ModuleType

from msgspec import structs

from assistant.config.paths import config_folder
from assistant.core.budget import fixed_tokens
from assistant.core.events import Emit, Notice
from assistant.core.hooks import every_hook
from assistant.core.messages import Message
from assistant.core.model import Profile, Request, ToolSpec
from assistant.core.tool import FunctionTool, Tool
from assistant.errors import Misuse
from assistant.feature_table import parts
from assistant.phrases import say

_WORD_BREAK = re.compile(r"[_.-]+|(?<=[a-z])(?=[A-Z])")
_MOST_CHOSEN = 12
_WINDOW_PER_TOOL = 600


def load_tools(patterns: str, emit: Emit) -> tuple[Tool, ...]:
    """The tools that match any of the comma-separated globs and no `!glob`; all for "", and none for "none"."""
    if patterns == "none":
        return ()
    globs = [glob.strip() for glob in patterns.split(",") if glob.strip()]
    wanted = [glob for glob in globs if not glob.startswith("!")]
    unwanted = [glob[1:] for glob in globs if glob.startswith("!")]
    built_in = [tool for module in parts("tools") for tool in _tools_in(module)]
    found = [tool for hooks in every_hook() for tool in hooks.tools(emit, ",".join(wanted))]
    by_name = {tool.spec.name: tool for tool in (*built_in, *_users_own(emit), *found)}
    chosen = [name for name in by_name if _matches(name, wanted or ["*"]) and not _matches(name, unwanted)]
    if not chosen:
        raise Misuse(say("cli.no_tool_matches", patterns=patterns))
    return tuple(by_name[name] for name in chosen)


def _matches(name: str, globs: list[str]) -> bool:
    return any(fnmatchcase(name, glob) for glob in globs)


def _users_own(emit: Emit) -> Iterator[Tool]:
    for file in sorted((config_folder() / "tools").glob("[!_.]*.py")):
        try:
            yield from [tool for tool in _tools_in(_import_file(file)) if tool.spec]
        except (Exception, SystemExit) as error:
            emit(
                Notice(say("cli.broken_tool_file", path=file, reason=f"{type(error).__name__}: {error}"), warning=True)
            )


def _import_file(file: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"assistant_user_tools_{file.stem}", file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _tools_in(module: ModuleType) -> list[FunctionTool]:
    return [value for value in vars(module).values() if isinstance(value, FunctionTool)]


def specs_for(tools: Sequence[Tool], messages: Sequence[Message], profile: Profile) -> tuple[ToolSpec, ...]:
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
