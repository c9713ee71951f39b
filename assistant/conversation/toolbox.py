"""The tools on offer: built in, the user's own, and those of MCP servers."""

import importlib.util
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from types import ModuleType

from assistant.config.paths import config_folder
from assistant.core.events import Emit, Notice
from assistant.core.hooks import every_hook
from assistant.core.tool import FunctionTool, Tool
from assistant.errors import Misuse
from assistant.feature_table import parts
from assistant.phrases import say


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
