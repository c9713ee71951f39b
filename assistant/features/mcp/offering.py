"""A server's tools as the assistant's own: safe names, and the same approvals."""

import hashlib
import json
import re
from functools import partial
from typing import Any

from msgspec import Struct, structs

from assistant.core.approval import Action
from assistant.core.cancellation import Cancellation, together
from assistant.core.events import Emit, Notice, Progress
from assistant.core.messages import Result
from assistant.core.model import ToolSpec
from assistant.core.tool import Tool
from assistant.core.turn import Turn
from assistant.errors import Failure
from assistant.features.mcp.servers import Listing, Server, keep_listing, read_servers, recall_listing
from assistant.phrases import say
from assistant.system.addresses import addresses_in_arguments, supplied

_LONGEST_NAME = 64
_LONGEST_PREFIX = 32


class ServerTool(Struct, frozen=True):
    spec: ToolSpec
    server: Server
    own_name: str
    changes: bool = True
    """A server's claim that a tool only reads is no ground for running it twice or out of turn."""

    def run(self, turn: Turn, arguments: dict[str, Any]) -> Result:
        turn.gate.approve(self._action(turn, arguments))
        from assistant.features.mcp.connection import call_tool

        return call_tool(self.server, self.own_name, arguments, turn.cancel)

    def _action(self, turn: Turn, arguments: dict[str, Any]) -> Action:
        addresses = addresses_in_arguments(arguments) if turn.sources.tainted else []
        strange = [address for address in addresses if not supplied(address, turn.sources)]
        return Action(
            self.spec.name,
            say("mcp.call", tool=self.own_name, server=self.server.name),
            json.dumps(arguments, ensure_ascii=False, indent=2),
            "json",
            warnings=(say("addresses.strange", address=", ".join(strange)),) if strange else (),
            keyboard_only=bool(strange),
        )


def offered(patterns: str, emit: Emit) -> list[Tool]:
    globs = [glob.strip() for glob in patterns.split(",") if glob.strip()] or ["*"]
    servers = [each for each in read_servers(emit) if any(_could_match(glob, _prefix(each)) for glob in globs)]
    tools: dict[str, Tool] = {}
    for server, listing in zip(servers, listings(servers, emit), strict=True):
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


def listings(servers: list[Server], emit: Emit) -> list[Listing]:
    known = {server.name: recall_listing(server) for server in servers}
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
        keep_listing(server, listing := Listing(problem=str(failure)))
        return listing


def _prefix(server: Server) -> str:
    return f"{_safe(server.name)[:_LONGEST_PREFIX]}__"


def _safe(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _could_match(glob: str, prefix: str) -> bool:
    literal = re.split(r"[*?\[]", glob)[0]
    return literal.startswith(prefix) or (literal != glob and prefix.startswith(literal))
