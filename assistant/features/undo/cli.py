"""`assistant undo`."""

from typing import Annotated

import typer

from assistant.core.events import ignore
from assistant.features.undo.slash import take_back
from assistant.terminal.output import print_text

app = typer.Typer()


@app.command()
def undo(
    redo: Annotated[bool, typer.Option("--redo", help="Bring back what the last undo took away.")] = False,
    keep_edits: Annotated[
        bool, typer.Option("--keep-edits", help="Leave files that were edited since, and restore the rest.")
    ] = False,
) -> None:
    """Restore the files that the last action made, changed or deleted. Repeat it to go further back.

    Example: assistant undo
    """
    print_text(take_back(ignore, keep_edits=keep_edits, redo=redo))
