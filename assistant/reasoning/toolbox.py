"""The tools on offer: built in, the user's own, and those of MCP servers."""

import importlib
import importlib.util
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from types import ModuleType

from assistant.config.paths import config_folder
from assistant.core.events import Emit, Notice
from assistant.core.tool import FunctionTool, Tool
from assistant.errors import Misuse
from assistant.phrases import say
from assistant.tools.mcp import mcp_tools

_BUILT_IN_PACKAGES = ("assistant.tools", "assistant.reasoning.tools")


def load_tools(patterns: str, emit: Emit) -> tuple[Tool, ...]:
    """The tools whose names match any of the comma-separated globs; all for "", and none for "none"."""
    if patterns == "none":
        return ()
    by_name = {tool.spec.name: tool for tool in (*_built_in(), *_users_own(emit), *mcp_tools(emit, patterns))}
    globs = [glob.strip() for glob in patterns.split(",") if glob.strip()] or ["*"]
    chosen = tuple(tool for name, tool in by_name.items() if any(fnmatchcase(name, glob) for glob in globs))
    if not chosen:
        raise Misuse(say("cli.no_tool_matches", patterns=patterns))
    return chosen


def _built_in() -> Iterator[Tool]:
    for package in _BUILT_IN_PACKAGES:
        for file in _python_files(Path(importlib.import_module(package).__path__[0])):
            yield from _tools_in(importlib.import_module(f"{package}.{file.stem}"))


def _users_own(emit: Emit) -> Iterator[Tool]:
    for file in _python_files(config_folder() / "tools"):
        try:
            yield from [tool for tool in _tools_in(_import_file(file)) if tool.spec]
        except (Exception, SystemExit) as error:
            emit(
                Notice(say("cli.broken_tool_file", path=file, reason=f"{type(error).__name__}: {error}"), warning=True)
            )


def _python_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!_.]*.py"))


def _import_file(file: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"assistant_user_tools_{file.stem}", file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _tools_in(module: ModuleType) -> list[FunctionTool]:
    return [value for value in vars(module).values() if isinstance(value, FunctionTool)]
