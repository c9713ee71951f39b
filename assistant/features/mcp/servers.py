"""The servers in `mcp.json` and their tools, which are kept on disk so that a server starts only when it is called."""

import hashlib
import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, structs

from assistant.config.paths import config_folder, data_folder, private
from assistant.core.approval import Action
from assistant.core.cancellation import Cancellation, together
from assistant.core.events import Emit, Notice, Progress
from assistant.core.messages import Result
from assistant.core.model import ToolSpec
from assistant.core.tool import Tool
from assistant.core.turn import Turn
from assistant.errors import Failure, Misuse
from assistant.phrases import say
from assistant.system.addresses import addresses_in_arguments, supplied
from assistant.system.paths import write_atomically

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_SHORTEST_LIFE = 60
_LONGEST_LIFE = 24 * 3600
_MOST_NEIGHBOURS = 500
_SOURCE_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".json", ".jsonl", ".toml", ".yaml", ".yml")
_LONGEST_NAME = 64
_LONGEST_PREFIX = 32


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


class Listing(Struct, frozen=True):
    tools: tuple[ToolSpec, ...] = ()
    """Under the server's own names."""
    problem: str = ""
    """Why the server did not start. Remembering it spares each command the same wait."""


class _Record(Struct, frozen=True):
    listing: Listing
    fingerprint: str
    first_seen: float
    last_seen: float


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
    try:
        servers, problems = servers_in(read_entries())
    except Misuse as error:
        servers, problems = [], {"": str(error)}
    for problem in problems.values():
        emit(Notice(problem, warning=True))
    servers = [each for each in servers if any(_could_match(glob, _prefix(each)) for glob in globs)]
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
    known = {server.name: _recall_listing(server) for server in servers}
    if unknown := [server for server in servers if not known[server.name]]:
        emit(Progress(say("mcp.listing", servers=", ".join(server.name for server in unknown))))
        cancel = Cancellation()
        asked = together([partial(_ask, server, cancel) for server in unknown], cancel)
        known |= {server.name: listing for server, listing in zip(unknown, asked, strict=True)}
        emit(Progress(""))
    return [listing for listing in known.values() if listing]


def servers_in(entries: dict[str, Any]) -> tuple[list[Server], dict[str, str]]:
    """The servers that are switched on, and by name what is wrong with the faulty entries."""
    servers, problems = [], {}
    for name, entry in entries.items():
        try:
            servers += [] if is_disabled(entry) else [server_of(name, entry)]
        except Misuse as error:
            problems[name] = str(error)
    return servers, problems


def read_entries() -> dict[str, Any]:
    """As they were written, with no variable filled in."""
    return _document()[1]


@contextmanager
def changing_entries() -> Iterator[dict[str, Any]]:
    """The entries, to be changed in place. The rest of the file is kept."""
    from filelock import FileLock

    file = _entries_file().resolve()
    with FileLock(private(config_folder()) / "config.lock"):
        document, entries = _document()
        yield entries
        file.touch(mode=0o600)
        write_atomically(file, f"{json.dumps(document, indent=2, ensure_ascii=False)}\n".encode())


def is_disabled(entry: object) -> bool:
    return isinstance(entry, dict) and bool(entry.get("disabled"))


def server_of(name: str, entry: object) -> Server:
    try:
        fields = msgspec.convert(entry, dict[str, Any])
        known = {key: _expanded(fields[key]) for key in Server.__struct_fields__ if fields.get(key) is not None}
        server = msgspec.convert(known | {"name": name}, Server, strict=False)
        if not (server.command or server.url):
            raise ValueError(say("mcp.no_target"))
    except (ValueError, RecursionError) as error:
        raise Misuse(say("mcp.invalid_entry", server=name, path=_entries_file(), reason=error)) from None
    return server


def _recall_listing(server: Server) -> Listing | None:
    """The list, unless the server may have changed since.

    As with HTTP's heuristic freshness, a list is trusted for half as long as it has been seen not to change.
    """
    record = _record(server)
    if not record or record.fingerprint != _fingerprint(server):
        return None
    earned = 0 if record.listing.problem else min((record.last_seen - record.first_seen) / 2, _LONGEST_LIFE)
    # No file betrays a change in a remote server, so it gets no trust in advance.
    life = max(earned, _SHORTEST_LIFE if server.command else 0)
    return record.listing if 0 <= time.time() - record.last_seen < life else None


def keep_listing(server: Server, listing: Listing) -> None:
    now, fingerprint, old = time.time(), _fingerprint(server), _record(server)
    first_seen = old.first_seen if old and (old.listing, old.fingerprint) == (listing, fingerprint) else now
    with suppress(OSError):  # A torn or missing record only means that the server is asked again.
        _record_file(server).write_bytes(msgspec.json.encode(_Record(listing, fingerprint, first_seen, now)))


def state_folder() -> Path:
    return private(data_folder() / "mcp")


def _entries_file() -> Path:
    return config_folder() / "mcp.json"


def _document() -> tuple[object, dict[str, Any]]:
    """The whole file, and the entries within it."""
    file = _entries_file()
    try:
        data = file.read_bytes() if file.exists() else b""
        document = json.loads(data) if data.strip() else {}
        document = {"mcpServers": {}} if document == {} else document
        entries = document.get("mcpServers", document.get("servers")) if isinstance(document, dict) else None
        if not isinstance(entries, dict):
            raise ValueError(say("mcp.no_servers_key"))
    except (OSError, ValueError, RecursionError) as error:
        raise Misuse(say("mcp.invalid_file", path=file, reason=error)) from None
    return document, entries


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


def _record_file(server: Server) -> Path:
    return state_folder() / f"{hashlib.sha256(server.name.encode()).hexdigest()[:16]}.tools"


def _record(server: Server) -> _Record | None:
    try:
        return msgspec.json.decode(_record_file(server).read_bytes(), type=_Record)
    except OSError, msgspec.DecodeError:
        return None


def _fingerprint(server: Server) -> str:
    """It covers the entry, its program, the files that it names, and the code and data beside those."""
    words = [word.rpartition("=")[2] for word in (*server.args, *server.env.values())]
    named = [path for word in words if os.path.isfile(path := Path(server.cwd, word).absolute())]  # noqa: PTH113
    folders = {path.parent for path in named} | ({Path(server.cwd)} if server.cwd else set())
    files = {shutil.which(server.command) or "", *map(str, named)}
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            files |= {each.path for each in islice(entries, _MOST_NEIGHBOURS) if each.name.endswith(_SOURCE_SUFFIXES)}
    digest = hashlib.sha256(msgspec.json.encode(server))
    for file in sorted(filter(None, files)):
        with suppress(OSError):
            status = Path(file).stat()
            digest.update(repr((file, status.st_mtime_ns, status.st_size)).encode())
    return digest.hexdigest()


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
