"""Lines of Rich text as what a terminal is sent."""

from collections.abc import Iterable

from rich.console import Console
from rich.segment import Segment, Segments
from rich.text import Text


def paint(console: Console, lines: Iterable[Text]) -> str:
    """Nothing is wrapped or cropped here: a long line of code is left to the terminal, and so copies as one line."""
    segments: list[Segment] = []
    for line in lines:
        segments += Text.assemble(line).render(console, end="\n")
    with console.capture() as captured:
        console.print(Segments(segments), crop=False)
    return captured.get()
