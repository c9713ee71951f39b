"""`assistant mcp`."""

import re
import shlex
import threading
from contextlib import suppress
from os.path import lexists
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import typer
from msgspec import Struct

from assistant.cli.options import Json
from assistant.core.events import ignore
from assistant.errors import Misuse
from assistant.features.mcp.servers import changing_entries, is_disabled, listings, read_entries, server_of, servers_in
from assistant.phrases import say
from assistant.terminal.output import print_json, print_notice, print_table, print_text

app = typer.Typer()
mcp = typer.Typer(no_args_is_help=True, help="Add, list and sign in to MCP servers.")
app.add_typer(mcp, name="mcp")


class _Row(Struct):
    name: str
    target: str
    disabled: bool
    tools: list[str] = []
    problem: str = ""

    @property
    def state(self) -> str:
        return self.problem or (say("mcp.disabled") if self.disabled else say("mcp.tool_count", count=len(self.tools)))


@mcp.command(context_settings={"ignore_unknown_options": True})
def add(
    name: str,
    target: Annotated[list[str], typer.Argument(metavar="URL | -- COMMAND [ARGUMENT]...")],
    env: Annotated[list[str] | None, typer.Option("--env", metavar="NAME=VALUE", help="For a command.")] = None,
    header: Annotated[list[str] | None, typer.Option("--header", metavar="'NAME: VALUE'", help="For a URL.")] = None,
    sse: Annotated[bool, typer.Option("--sse", help="The URL uses the older transport.")] = False,
) -> None:
    """Add a server, and try it.

    \b
    Examples:
      assistant mcp add time -- uvx mcp-server-time
      assistant mcp add docs https://example.org/mcp
    """
    if not re.fullmatch(r"\w[\w-]*", name):
        raise Misuse(say("mcp.bad_name"))
    first, *arguments = target
    remote = first.lower().startswith(("http://", "https://"))
    if (arguments or env) if remote else (header or sse or first.startswith("-")):
        raise Misuse(say("mcp.mixed"))
    entry: dict[str, object]
    if remote:
        entry = {"type": "sse" if sse else "http", "url": first, "headers": _pairs(header, ":", "--header")}
    else:
        # Relative paths must still lead there when the assistant is started in another folder.
        relative = any(not Path(word).is_absolute() and lexists(word) for word in target)
        folder = str(Path.cwd()) if relative else ""
        entry = {"command": first, "args": arguments, "env": _pairs(env, "=", "--env"), "cwd": folder}
    with changing_entries() as entries:
        if name in entries:
            raise Misuse(say("mcp.taken", server=name))
        entries[name] = {key: value for key, value in entry.items() if value}
    print_text(f"{say('mcp.added', server=name)} {_rows({name: entries[name]})[0].state}")


@mcp.command("list")
def list_servers(json: Json = False) -> None:
    """List the servers, with how many tools each has or why it has none."""
    rows = _rows(read_entries())
    if json:
        print_json(rows)
    else:
        cells = [(row.name, row.target, row.state) for row in rows]
        print_table(say("mcp.headings").split("|"), cells, empty=say("mcp.none"))


@mcp.command()
def remove(name: str) -> None:
    """Remove a server, and sign out of it."""
    with changing_entries() as entries:
        entry = _entry(name, entries)
        del entries[name]
    with suppress(Misuse):  # A faulty entry can be removed too.
        if (server := server_of(name, entry)).url:
            from assistant.features.mcp.connection import sign_out

            sign_out(server)
    print_text(say("mcp.removed", server=name))


@mcp.command()
def login(name: str) -> None:
    """Sign in to a remote server in your browser."""
    import webbrowser

    from assistant.features.mcp.connection import sign_in

    def show(url: str) -> None:
        print_notice(say("mcp.open_address", url=url))
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()  # Some browsers block.

    sign_in(server_of(name, _entry(name, read_entries())), show)
    print_text(say("mcp.signed_in", server=name))


def _entry(name: str, entries: dict[str, Any]) -> object:
    if name not in entries:
        raise Misuse(say("mcp.unknown", server=name))
    return entries[name]


def _pairs(given: list[str] | None, mark: str, option: str) -> dict[str, str]:
    parts = [each.partition(mark) for each in given or ()]
    if not all(name.strip() and found for name, found, _ in parts):
        raise Misuse(say("mcp.bad_pair", option=option, form=f"NAME{mark}VALUE"))
    return {name.strip(): value.strip() for name, _, value in parts}


def _rows(entries: dict[str, Any]) -> list[_Row]:
    servers, problems = servers_in(entries)
    rows = {name: _Row(name, _target(entry), is_disabled(entry)) for name, entry in entries.items()}
    for name, problem in problems.items():
        rows[name].problem = problem
    for server, listing in zip(servers, listings(servers, ignore), strict=True):
        rows[server.name].tools, rows[server.name].problem = [tool.name for tool in listing.tools], listing.problem
    return list(rows.values())


def _target(entry: object) -> str:
    """An address is cut to its host, since some hold a key."""
    match entry:
        case {"command": str(command), "args": list(arguments)}:
            return shlex.join(map(str, [command, *arguments]))
        case {"command": str(command)}:
            return command
        case {"url": str(url)}:
            with suppress(ValueError):
                return urlsplit(url).netloc.rpartition("@")[2]
    return ""
