"""`assistant agents`."""

import typer
from msgspec import structs

from assistant.cli.options import Json
from assistant.features.specialists.team import load_specialists, print_specialists
from assistant.terminal.output import print_json
from assistant.terminal.screen import open_screen

app = typer.Typer()
agents = typer.Typer(no_args_is_help=True, help="The specialists.")
app.add_typer(agents, name="agents")


@agents.command("list")
def list_agents(json: Json = False) -> None:
    """List the specialists, yours included.

    Example: assistant agents list --json
    """
    with open_screen(json=json) as (screen, _):
        roster = load_specialists(screen.emit)
    if json:
        print_json(
            [{"id": name, **structs.asdict(each), "capabilities": each.summary} for name, each in roster.items()]
        )
    else:
        print_specialists(roster.values())
