"""`assistant trust`."""

from pathlib import Path
from typing import Annotated

import typer

from assistant.cli.options import Json
from assistant.errors import Misuse
from assistant.features.projects.project import Project, decide, decisions
from assistant.phrases import say
from assistant.terminal.output import print_json, print_table, print_text

app = typer.Typer()


@app.command()
def trust(
    folder: Annotated[Path, typer.Argument(help="Any folder of the project.")] = Path(),
    remove: Annotated[bool, typer.Option("--remove", help="Stop using them, even with --yes.")] = False,
    listing: Annotated[bool, typer.Option("--list", help="Show the folders that you have decided on.")] = False,
    json: Json = False,
) -> None:
    """Let a project's AGENTS.md files and skills be used.

    Example: assistant trust ~/code/shop
    """
    if listing and json:
        return print_json([{"folder": root, "trusted": trusted} for root, trusted in decisions().items()])
    if listing:
        rows = [(root, say("projects.yes" if trusted else "projects.no")) for root, trusted in decisions().items()]
        return print_table((say("projects.folder"), say("projects.is_trusted")), rows, empty=say("projects.none"))
    if not (remove or folder.is_dir()):
        raise Misuse(say("projects.no_folder", path=folder))
    decide(root := Project(folder).root, not remove)
    if json:
        return print_json({"folder": str(root), "trusted": not remove})
    return print_text(say("projects.distrusted" if remove else "projects.trusted", path=root))
