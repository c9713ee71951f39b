"""Reading `mcp.json`."""

import json
import os
import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from assistant.core.events import Emit, Notice
from assistant.phrases import say

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


class Server(Struct, frozen=True):
    name: str
    command: str = ""
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    cwd: str = ""
    type: str = ""
    url: str = ""
    headers: dict[str, str] = {}
    timeout: Annotated[float, Meta(gt=0, le=10**6)] | None = None
    """Seconds allowed for starting, and for each call."""


def read_servers(file: Path, emit: Emit) -> list[Server]:
    """The servers that are switched on. A faulty entry is reported, and does not affect the others."""
    try:
        entries = _entries(file)
    except (OSError, ValueError, RecursionError) as error:
        emit(Notice(say("mcp.invalid_file", path=file, reason=error), warning=True))
        return []
    servers = []
    for name, entry in entries.items():
        try:
            fields = msgspec.convert(entry, dict[str, Any])
            if not fields.get("disabled"):
                servers.append(_server(name, fields))
        except (ValueError, RecursionError) as error:
            emit(Notice(say("mcp.invalid_entry", server=name, path=file, reason=error), warning=True))
    return servers


def _entries(file: Path) -> dict[str, object]:
    data = file.read_bytes()
    document = json.loads(data) if data.strip() else {}
    if document == {}:
        return {}
    entries = document.get("mcpServers", document.get("servers")) if isinstance(document, dict) else None
    if not isinstance(entries, dict):
        raise ValueError(say("mcp.no_servers_key"))
    return entries


def _server(name: str, fields: dict[str, Any]) -> Server:
    known = {key: _expanded(fields[key]) for key in Server.__struct_fields__ if fields.get(key) is not None}
    server = msgspec.convert(known | {"name": name}, Server, strict=False)
    if not (server.command or server.url):
        raise ValueError(say("mcp.no_target"))
    return server


def _expanded(value: object) -> object:
    """The value with `${NAME}`, `${NAME:-default}` and `~` filled in. People write ports as numbers, so those pass."""
    match value:
        case dict():
            return {key: _expanded(each) for key, each in value.items()}
        case list():
            return [_expanded(each) for each in value]
        case str():
            text = _VARIABLE.sub(_variable, value)
            return f"{Path.home()}{text[1:]}" if text.startswith("~/") else text
    return json.dumps(value)


def _variable(found: re.Match[str]) -> str:
    name, default = found.groups()
    value = os.environ.get(name) if default is None else os.environ.get(name) or default
    if value is None:
        raise ValueError(say("mcp.unset_variable", name=name))
    return value
