"""What a tool call, or a step of work, looks like in one line."""

import re

import msgspec
from msgspec import Struct

from assistant.core.events import Event, ItemState, Progress, Text, ToolFinished, ToolStarted
from assistant.core.messages import Result, Status, ToolCall
from assistant.terminal.safety import one_line

_MARKS: dict[Status, str] = {"ok": "✓", "error": "✗", "denied": "✗", "cancelled": "–", "planned": "·"}
ITEM_MARKS: dict[ItemState, str] = {"waiting": "○", "running": "●", "done": "✓", "failed": "✗", "skipped": "–"}

_LONGEST = 400
_MARKDOWN = re.compile(r"^(?:```.*|#+ |[-|: ]{3,}$)|`([^`\n]+)`|\\([!-/:-@\[-`{-~])|\*\*", re.MULTILINE)


def mark_of(result: Result) -> str:
    """A call that goes back to the model to be put right is not yet a failure."""
    if result.exit_status:
        return "!"
    return "↻" if result.invites_another_try else _MARKS[result.status]


def arguments_of(call: ToolCall) -> str:
    given = (each for each in call.arguments.values() if each not in ("", None))
    values = (each if isinstance(each, str) else msgspec.json.encode(each).decode() for each in given)
    return one_line(", ".join(values), _LONGEST)


def outcome_of(result: Result) -> str:
    """The start of the tool's own words, so that its figures are on screen whatever the model makes of them."""
    shown = _MARKDOWN.sub(r"\1\2", result.display[: _LONGEST * 10]) if result.display else result.text
    return one_line(shown, _LONGEST)


class ToolLine(Struct, frozen=True):
    mark: str
    name: str
    arguments: str
    outcome: str


class ToolLines:
    """Gives each call its line and each source its credit, without what the answer itself says word for word."""

    def __init__(self) -> None:
        self._held: list[ToolFinished] = []
        self._credits: dict[str, None] = {}
        self._said: list[str] = []

    @property
    def held(self) -> list[ToolLine]:
        """Those whose result reads as an answer, and so waits to see whether it is given as one."""
        return self._lines("")

    def before(self, event: Event | None) -> list[ToolLine]:
        """The lines that are due before the event, or at the end."""
        match event:
            case ToolFinished(_, result):
                self._held.append(event)
                if result.credit:
                    self._credits[result.credit] = None
                if result.final:
                    return []
            case Text(text) if self._credits:
                self._said.append(text)
            case Progress() | ToolStarted():
                return []
        lines, self._held = self._lines(event.text if isinstance(event, Text) else ""), []
        return lines

    def credits(self) -> list[str]:
        """Each is given once."""
        owed, said = self._credits, "".join(self._said)
        self._credits, self._said = {}, []
        return [credit for credit in owed if credit not in said]

    def _lines(self, answer: str) -> list[ToolLine]:
        return [
            ToolLine(
                mark_of(each.result),
                one_line(each.call.name, 80),
                arguments_of(each.call),
                "" if each.result.shown.strip() in answer else outcome_of(each.result),
            )
            for each in self._held
        ]
