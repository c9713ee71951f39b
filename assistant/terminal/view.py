"""What each event looks like: lines that are printed once, and below them the few that still change."""

import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from rich.cells import cell_len
from rich.color import Color
from rich.console import Console, ConsoleOptions, RenderableType
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from assistant.core import events
from assistant.core.messages import ToolCall
from assistant.errors import Failure
from assistant.terminal.layout import fold, hanging, paint, wrap
from assistant.terminal.markdown import MarkdownStream
from assistant.terminal.output import (
    ITEM_MARKS,
    ToolLine,
    ToolLines,
    arguments_of,
    one_line,
    printable,
    split_lines,
    split_unsettled,
)

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_WIDEST_BAR = 24
_OUTPUT_ROWS = 8
_MARK_STYLES = {"●": "cyan", "✓": "green", "!": "yellow", "✗": "red"}
_MOST_COLUMNS = 48
_MOST_ROWS = 12


class View:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._answer: MarkdownStream | None = None
        self._running: dict[str, ToolCall] = {}
        self._output: deque[str] = deque(maxlen=_OUTPUT_ROWS)
        self._open_line = ""
        self._progress = events.Progress("")
        self._checklist = events.Checklist(())
        self._calls = ToolLines()

    def show(self, event: events.Event) -> str:
        """What the event makes final."""
        return self._tool_lines(event) + self._show(event)

    def settle(self) -> str:
        """All that has been held back, so that something else can be printed."""
        return self._tool_lines(None) + self._end_answer()

    def finish(self) -> str:
        """The rest of the answer, then its sources. Nothing is live afterwards."""
        credits = [line for credit in self._calls.credits() for line in _notice(credit, False, self._console.width)]
        self._running = {}
        self._clear_output()
        self._progress, self._checklist = events.Progress(""), events.Checklist(())
        return self.settle() + paint(self._console, credits)

    def live(self, waited: float) -> str:
        """Rows that may still change: always fewer than the window has, and none wider than it."""
        width, height = self._console.size
        room = max(height - 2, 1)
        spinner = Text.assemble((_SPINNER[int(time.monotonic() * 10) % len(_SPINNER)], "cyan"), " ")
        status = _checklist(self._checklist, max(room - 3, 1))
        status += [_tool_line(line, width) for line in self._calls.held]
        status += [
            spinner + Text(f"{one_line(call.name, 80)} {arguments_of(call)}", "dim") for call in self._running.values()
        ]
        output = [*self._output, *filter(None, split_lines(f"{split_unsettled(self._open_line)[0]}\n")[0])]
        status += [Text(f"  {line.expandtabs(4)}", "dim") for line in output[-_OUTPUT_ROWS:]]
        if self._progress.label:
            status.append(spinner + _progress(self._progress, width - 2))
        rows = [row for line in self._answer.preview()[-room:] for row in fold(line, width)] if self._answer else []
        if waited and not (status or rows):
            status.append(spinner + Text(f"{waited:.0f} s" if waited >= 3 else "", "dim"))
        return paint(self._console, (rows + [_cropped(line, width) for line in status])[-room:])

    def _show(self, event: events.Event) -> str:
        width = self._console.width
        match event:
            case events.Text(text):
                self._answer = self._answer or MarkdownStream(width)
                self._answer.width = width
                return paint(self._console, self._answer.feed(text))
            case events.Progress():
                self._progress = event
            case events.Checklist():
                self._checklist = event
            case events.ToolStarted(call):
                self._running[call.id] = call
                return self._end_answer()
            case events.Output(text):
                lines, self._open_line = split_lines(self._open_line + text)
                self._output += lines
            case events.ToolFinished(call):
                self._clear_output()
                self._running.pop(call.id, None)
            case events.Notice(text, warning):
                return self._end_answer() + paint(self._console, _notice(text, warning, width))
            case events.Picture(image):
                with self._console.capture() as captured:
                    self._console.print(preview(image, width))
                return self._end_answer() + captured.get()
        return ""

    def _tool_lines(self, before: events.Event | None) -> str:
        lines = [_tool_line(line, self._console.width) for line in self._calls.before(before)]
        return self._end_answer() + paint(self._console, lines) if lines else ""

    def _end_answer(self) -> str:
        answer, self._answer = self._answer, None
        return paint(self._console, answer.close()) if answer else ""

    def _clear_output(self) -> None:
        self._output.clear()
        self._open_line = ""


def _notice(text: str, warning: bool, width: int) -> list[Text]:
    lines = [Text(line.expandtabs(4), "yellow" if warning else "dim") for line in printable(text).split("\n")]
    if warning:
        return [row for line in lines for row in hanging(Text("! ", "yellow"), line, width)]
    return [row for line in lines for row in wrap(line, width)]


def _tool_line(call: ToolLine, width: int) -> Text:
    """Where room is short, the arguments give way to the outcome."""
    arguments, outcome = call.arguments, call.outcome
    line = Text(style="dim").append(call.mark, _MARK_STYLES.get(call.mark)).append(f" {call.name}")
    room = width - line.cell_len
    if arguments and not outcome.startswith(arguments):
        line.append(_cropped(Text(f" {arguments}"), max(room - cell_len(outcome) - 3, room // 4) if outcome else room))
    if outcome:
        line.append(f" → {outcome}")
    return _cropped(line, width)


def _progress(progress: events.Progress, width: int) -> Text:
    label = Text(one_line(progress.label, 200), "dim")
    if progress.total <= 0:
        return label
    share = min(max(progress.done / progress.total, 0), 1)
    cells = min(_WIDEST_BAR, width // 3)
    filled = round(share * cells)
    bar = Text.assemble(" ", ("━" * filled, "cyan"), ("─" * (cells - filled), "dim"), (f" {share:4.0%}", "dim"))
    return Text.assemble(_cropped(label, width - bar.cell_len), bar)


def _checklist(checklist: events.Checklist, room: int) -> list[Text]:
    """A list too long for the window is shown from its first unfinished item."""
    items = checklist.items
    unfinished = next((at for at, (_, state) in enumerate(items) if state in ("running", "waiting")), len(items))
    start = max(min(unfinished, len(items) - room), 0)
    return [
        Text.assemble((ITEM_MARKS[state], _MARK_STYLES.get(ITEM_MARKS[state], "dim")), " ", one_line(name, 200))
        for name, state in items[start : start + room]
    ]


def _cropped(line: Text, width: int) -> Text:
    line.truncate(max(width, 1), overflow="ellipsis")
    return line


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
        except OSError, Failure:
            return
        picture.thumbnail((min(self._width, options.max_width), 2 * _MOST_ROWS))
        rgb = picture.tobytes()
        colours = [Color.from_rgb(*rgb[start : start + 3]) for start in range(0, len(rgb), 3)]
        rows = [colours[start : start + picture.width] for start in range(0, len(colours), picture.width)]
        for upper, lower in zip(rows[::2], [*rows[1::2], rows[-1]], strict=False):
            for top, bottom in zip(upper, lower, strict=True):
                yield Segment("▀", Style(color=top, bgcolor=bottom))
            yield Segment.line()
