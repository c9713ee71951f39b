"""A small picture in the terminal, drawn with half blocks: two pixels to a cell."""

from collections.abc import Iterator
from pathlib import Path

from rich.color import Color
from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment
from rich.style import Style

from assistant.errors import Failure

_MOST_COLUMNS = 48
_MOST_ROWS = 12


def preview(image: Path | bytes, width: int) -> RenderableType:
    """It shows nothing where the terminal has too few colours, or the picture cannot be read."""
    return _Preview(image, max(1, min(width, _MOST_COLUMNS)))


class _Preview:
    def __init__(self, image: Path | bytes, width: int) -> None:
        self._image = image
        self._width = width

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        if console.no_color or options.ascii_only or console.color_system not in ("256", "truecolor"):
            return
        from assistant.text.pixels import upright

        try:
            data = self._image.read_bytes() if isinstance(self._image, Path) else self._image
            picture = upright(data, "-", pixels=256 * 256)
        except (OSError, Failure):
            return
        picture.thumbnail((min(self._width, options.max_width), 2 * _MOST_ROWS))
        rgb = picture.tobytes()
        colours = [Color.from_rgb(*rgb[start : start + 3]) for start in range(0, len(rgb), 3)]
        rows = [colours[start : start + picture.width] for start in range(0, len(colours), picture.width)]
        for upper, lower in zip(rows[::2], [*rows[1::2], rows[-1]], strict=False):
            for top, bottom in zip(upper, lower, strict=True):
                yield Segment("▀", Style(color=top, bgcolor=bottom))
            yield Segment.line()
