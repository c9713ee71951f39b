"""A server's tools as the assistant's own: safe names, and the same approvals."""

import hashlib
import json
import re
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, structs

from assistant.core.approval import Action
from assistant.core.cancellation import Cancellation, together
from assistant.core.events import Emit, Notice, Progress
from assistant.core.messages import Result
from assistant.core.model import ToolSpec
from assistant.core.tool import Tool
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.mcp import listings
from assistant.features.mcp.listings import Listing
from assistant.features.mcp.servers import Server, read_servers
from assistant.features.web.addresses import addresses_in_arguments, supplied
from assistant.models.in_use import profile_in_use
from assistant.phrases import say
from assistant.text.markdown import fenced

_LONGEST_NAME = 64
_LONGEST_PREFIX = 32
_MOST_SHOWN_LINES = 40


class ServerTool(Struct, frozen=True):
    spec: ToolSpec
    server: Server
    own_name: str
    changes: bool = True
    """A server's claim that a tool only reads is no ground for running it twice or out of turn."""

    def run(self, turn: Turn, arguments: dict[str, Any]) -> Result:
        turn.gate.approve(self._action(turn, arguments))
        from assistant.features.mcp.connection import connected

        result = connected(self.server, turn.cancel).call(self.own_name, arguments, turn.cancel)
        profile = profile_in_use(turn.model)
        return _laid_out(result) if profile and profile.small else result

    def _action(self, turn: Turn, arguments: dict[str, Any]) -> Action:
        addresses = addresses_in_arguments(arguments) if turn.sources.tainted else []
        strange = [address for address in addresses if not supplied(address, turn.sources)]
        return Action(
            self.spec.name,
            say("mcp.call", tool=self.own_name, server=self.server.name),
            json.dumps(arguments, ensure_ascii=False, indent=2),
            "json",
            warnings=(say("web.strange_address", address=", ".join(strange)),) if strange else (),
            keyboard_only=bool(strange),
        )


def offered(file: Path, patterns: str, emit: Emit) -> list[Tool]:
    globs = [glob.strip() for glob in patterns.split(",") if glob.strip()] or ["*"]
    servers = [each for each in read_servers(file, emit) if any(_could_match(glob, _prefix(each)) for glob in globs)]
    tools: dict[str, Tool] = {}
    for server, listing in zip(servers, _listings(servers, emit), strict=True):
        if listing.problem:
            emit(Notice(listing.problem, warning=True))
        # A name that is safe as it stands comes first, so that no cleaned name takes its place.
        for spec in sorted(listing.tools, key=lambda spec: _safe(spec.name) != spec.name):
            name = _prefix(server) + _safe(spec.name)
            if len(name) > _LONGEST_NAME or name in tools:
                mark = hashlib.sha256(f"{server.name}/{spec.name}".encode()).hexdigest()[:8]
                name = f"{name[: _LONGEST_NAME - len(mark) - 1]}_{mark}"
            tools[name] = ServerTool(structs.replace(spec, name=name), server, spec.name)
    return list(tools.values())


def _listings(servers: list[Server], emit: Emit) -> list[Listing]:
    known = {server.name: listings.recall(server) for server in servers}
    if unknown := [server for server in servers if not known[server.name]]:
        emit(Progress(say("mcp.listing", servers=", ".join(server.name for server in unknown))))
        cancel = Cancellation()
        asked = together([partial(_ask, server, cancel) for server in unknown], cancel)
        known |= {server.name: listing for server, listing in zip(unknown, asked, strict=True)}
        emit(Progress(""))
    return [listing for listing in known.values() if listing]


def _ask(server: Server, cancel: Cancellation) -> Listing:
    from assistant.features.mcp.connection import connected

    try:
        return connected(server, cancel).listing
    except Failure as failure:
        listings.keep(server, listing := Listing(problem=str(failure)))
        return listing


def _laid_out(result: Result) -> Result:
    """A small model misquotes JSON, so a short piece of it is shown as it is."""
    try:
        laid_out = msgspec.json.format(result.text)
    except (msgspec.DecodeError, RecursionError):
        return result
    if laid_out.count("\n") >= _MOST_SHOWN_LINES or not laid_out.startswith(("{", "[")):
        return result
    return structs.replace(result, display=fenced(laid_out, "json"), final=True)


def _prefix(server: Server) -> str:
    return f"{_safe(server.name)[:_LONGEST_PREFIX]}__"


def _safe(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _could_match(glob: str, prefix: str) -> bool:
    literal = re.split(r"[*?\[]", glob)[0]
    return literal.startswith(prefix) or (literal != glob and prefix.startswith(literal))
