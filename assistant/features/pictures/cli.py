"""`assistant draw`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from assistant.coordinator import Options
from assistant.core.events import Picture
from assistant.features.pictures.drawing import draw_picture
from assistant.terminal.device import is_capable
from assistant.terminal.output import print_text
from assistant.terminal.screen import coordinated

app = typer.Typer()


@app.command()
def draw(
    prompt: Annotated[list[str], typer.Argument(metavar="PROMPT", help="What the picture should show.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="A .png, .jpg or .webp file, or a folder.")
    ] = None,
) -> None:
    """Make a picture with an image service, and print its path. No file is overwritten.

    \b
    Example:
      assistant draw "a lighthouse at dusk, in watercolour" -o lighthouse.png
    """
    description = " ".join(prompt)
    with coordinated(Options(tools="none")) as (coordinator, screen), coordinator.turn(description) as turn:
        path = draw_picture(turn, description, output)
        if is_capable(sys.stdout):
            screen.emit(Picture(path))
    print_text(str(path))
