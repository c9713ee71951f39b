"""`assistant tools`."""

import sys
from contextlib import suppress
from typing import Annotated, Any

import msgspec
import typer

from assistant.cli.options import Json, Yes
from assistant.coordinator import Options
from assistant.core.events import Notice, Text
from assistant.core.messages import ToolCall
from assistant.core.model import ToolSpec
from assistant.core.recovery import execute
from assistant.errors import Cancelled, Failure, MissingSetup, Misuse
from assistant.phrases import say
from assistant.scripting import Call
from assistant.terminal.output import print_json, print_table
from assistant.terminal.screen import coordinated

app = typer.Typer()
tools = typer.Typer(no_args_is_help=True, help="List the tools, or run one directly.")
app.add_typer(tools, name="tools")


@tools.command("list")
def list_tools(json: Json = False) -> None:
    """List the tools on offer."""
    with coordinated(Options(), json=json) as (coordinator, _), coordinator.turn() as turn:
        specs = [tool.spec for tool in coordinator.offered(turn)]
    if json:
        print_json(
            [{"id": s.name, "name": s.name, "description": s.description, "parameters": s.parameters} for s in specs]
        )
    else:
        rows = [
            (f"{spec.name}({', '.join(spec.parameters.get('properties', ()))})", spec.description) for spec in specs
        ]
        print_table((say("cli.tool"), say("cli.what_it_does")), rows, empty="")


@tools.command()
def run(
    name: str,
    pairs: Annotated[list[str] | None, typer.Argument(metavar="KEY=VALUE...")] = None,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Run a tool without a model.

    Example: assistant tools run calculate expression="15% of 80"
    """
    with coordinated(Options(tools=name, yes=yes), json=json) as (coordinator, screen):
        values = " ".join(pair.partition("=")[2] for pair in pairs or ())
        with coordinator.turn(values) as turn:
            if not (tool := turn.tool(name)):
                raise Misuse(say("turn.unknown_tool", name=name))
            call = ToolCall(name, _arguments(pairs or [], tool.spec))
            result = execute(turn, call)
        if result.status == "ok" or "\n" in result.text:  # A failed program's output is worth more than one line.
            screen.emit(Text(result.shown if sys.stdout.isatty() else result.text))
            if result.credit and result.credit not in result.text:
                screen.emit(Notice(result.credit))
    if json:
        print_json(Call.of(call, result))
    if result.status == "cancelled":
        raise Cancelled
    if result.status != "ok":
        raise (MissingSetup if result.failure == "missing_setup" else Failure)(result.text.partition("\n")[0])


def _arguments(pairs: list[str], spec: ToolSpec) -> dict[str, Any]:
    """A value is text where the tool wants text, and JSON otherwise."""
    arguments = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise Misuse(say("cli.not_a_pair", pair=pair))
        arguments[key] = value
        if spec.parameters.get("properties", {}).get(key, {}).get("type") != "string":
            with suppress(msgspec.DecodeError):
                arguments[key] = msgspec.json.decode(value)
    return arguments
